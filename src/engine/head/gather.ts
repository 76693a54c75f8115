import { ROW_HEADER } from '../../model/batch.ts';
import { type Column, EMPTY_COLUMN, floats } from '../../model/column.ts';
import type { Range } from '../../model/range.ts';
import type { Slots } from '../series.ts';
import { type HeadContents, type PlacedEdit, SEGMENT_BITS, SEGMENT_WORDS } from './segment.ts';

const WORD_MASK = SEGMENT_WORDS - 1;
const NO_EDITS: readonly PlacedEdit[] = [];

/** The rows that `findRows` found last, as offsets from the head's base, with their times. Reused by every call. */
let offsets = new Int32Array(1024);
let times = new Float64Array(1024);

export function deletesOf(head: HeadContents, series: number): readonly PlacedEdit[] {
  return head.edits.size === 0
    ? NO_EDITS
    : (head.edits.get(series)?.filter((edit) => edit.kind === 'delete') ?? NO_EDITS);
}

function isDeleted(deletes: readonly PlacedEdit[], address: number, time: number): boolean {
  return deletes.some((edit) => edit.address > address && time >= edit.start && time < edit.end);
}

function grow(): void {
  const [oldOffsets, oldTimes] = [offsets, times];
  (offsets = new Int32Array(2 * oldOffsets.length)).set(oldOffsets);
  (times = new Float64Array(2 * oldTimes.length)).set(oldTimes);
}

/** Rows mostly arrive as a few ordered stretches, which the built-in stable sort merges in about linear time. */
function sortRows(count: number): void {
  const [oldOffsets, oldTimes] = [offsets.slice(0, count), times.slice(0, count)];
  const order = [];
  for (let n = 0; n < count; n++) order.push(n);
  order.sort((a, b) => (oldTimes[a]! < oldTimes[b]! ? -1 : oldTimes[a]! > oldTimes[b]! ? 1 : 0));
  for (let n = 0; n < count; n++) {
    offsets[n] = oldOffsets[order[n]!]!;
    times[n] = oldTimes[order[n]!]!;
  }
}

/** Finds a series' living rows in a range, in time order and then log order, and gives their number. */
function findRows(head: HeadContents, series: number, { start, end }: Range): number {
  const { segments, base } = head;
  if (series >= head.lastRows.length || head.lastRows[series]! < head.start) return 0;
  const deletes = deletesOf(head, series);
  const firstOffset = (head.start - base) | 0;
  let count = 0;
  let inOrder = true;
  for (let offset = (head.lastRows[series]! - base) | 0; offset >= firstOffset;) {
    const segment = segments[offset >>> SEGMENT_BITS]!;
    const word = offset & WORD_MASK;
    const time = segment.floats[word]!;
    if (time < start) {
      if (segment.integers[2 * word + 3]! & 1) break;
    } else if (time < end && (deletes.length === 0 || !isDeleted(deletes, base + offset, time))) {
      if (count === offsets.length) grow();
      if (count > 0 && time > times[count - 1]!) inOrder = false;
      offsets[count] = offset;
      times[count++] = time;
    }
    const distance = segment.integers[2 * word + 2]!;
    if (distance === 0) break;
    offset -= distance;
  }
  for (let low = 0, high = count - 1; low < high; low++, high--) {
    const offset = offsets[low]!;
    const time = times[low]!;
    offsets[low] = offsets[high]!;
    times[low] = times[high]!;
    offsets[high] = offset;
    times[high] = time;
  }
  if (!inOrder) sortRows(count);
  return count;
}

/** One field's column under construction. Of points with one time, the last added wins. */
class ColumnBuilder {
  private readonly times: Float64Array;
  private readonly values: Float64Array;
  private readonly texts: string[] | undefined;
  private length = 0;

  constructor(capacity: number, isText: boolean) {
    this.times = floats(capacity);
    this.values = isText ? this.times : floats(capacity);
    this.texts = isText ? [] : undefined;
  }

  add(time: number, value: number, texts: readonly string[]): void {
    const at = this.length > 0 && this.times[this.length - 1] === time ? this.length - 1 : this.length++;
    this.times[at] = time;
    if (this.texts) this.texts[at] = texts[value]!;
    else this.values[at] = value;
  }

  finish(): Column {
    const cut = (array: Float64Array): Float64Array =>
      array.length === this.length ? array : array.subarray(0, this.length);
    return { times: cut(this.times), values: this.texts ?? cut(this.values) };
  }
}

/** One field's points in the head. */
export function gatherField(head: HeadContents, series: number, field: number, range: Range): Column {
  const count = findRows(head, series, range);
  let builder: ColumnBuilder | undefined;
  let lastSlots: Slots | undefined;
  let place = -1;
  for (let n = 0; n < count; n++) {
    const segment = head.segments[offsets[n]! >>> SEGMENT_BITS]!;
    const word = offsets[n]! & WORD_MASK;
    const slots = segment.slots[segment.integers[2 * word + 3]! >>> 1]!;
    if (slots !== lastSlots) place = (lastSlots = slots).fields.indexOf(field);
    if (place < 0) continue;
    builder ??= new ColumnBuilder(count - n, slots.texts.includes(place));
    builder.add(times[n]!, segment.floats[word + ROW_HEADER + place]!, segment.texts);
  }
  return builder?.finish() ?? EMPTY_COLUMN;
}

/** A builder for each field that the found rows have, sized to fit, since wide rows are often sparse. */
function buildersFor(head: HeadContents, count: number): ColumnBuilder[] {
  const uses = new Map<Slots, number>();
  for (let n = 0, from = 0, current: Slots | undefined; n <= count; n++) {
    const segment = n < count ? head.segments[offsets[n]! >>> SEGMENT_BITS] : undefined;
    const slots = segment?.slots[segment.integers[2 * (offsets[n]! & WORD_MASK) + 3]! >>> 1];
    if (slots === current) continue;
    if (current) uses.set(current, (uses.get(current) ?? 0) + n - from);
    [current, from] = [slots, n];
  }
  const fields: { capacity: number; isText: boolean }[] = [];
  for (const [slots, rows] of uses) {
    slots.fields.forEach(
      (field, place) => ((fields[field] ??= { capacity: 0, isText: slots.texts.includes(place) }).capacity += rows),
    );
  }
  return Array.from(fields, (field) => new ColumnBuilder(field?.capacity ?? 0, field?.isText ?? false));
}

/** A series' points in the head, a column a field. */
export function gatherFields(head: HeadContents, series: number, range: Range): Column[] {
  const count = findRows(head, series, range);
  const builders = buildersFor(head, count);
  for (let n = 0; n < count; n++) {
    const { floats: words, integers, slots, texts } = head.segments[offsets[n]! >>> SEGMENT_BITS]!;
    const word = offsets[n]! & WORD_MASK;
    const { fields } = slots[integers[2 * word + 3]! >>> 1]!;
    const time = times[n]!;
    for (let place = 0; place < fields.length; place++)
      builders[fields[place]!]!.add(time, words[word + ROW_HEADER + place]!, texts);
  }
  return builders.map((builder) => builder.finish());
}
