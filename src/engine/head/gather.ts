import { ROW_HEADER } from '../../model/batch.ts';
import { type Column, EMPTY_COLUMN, floats } from '../../model/column.ts';
import type { Range } from '../../model/range.ts';
import type { Slots } from '../series.ts';
import { findRows, type Rows } from './find-rows.ts';
import { type HeadContents, type Segment, SEGMENT_BITS, WORD_MASK } from './segment.ts';

function slotsAt(segments: readonly Segment[], offset: number): Slots {
  const segment = segments[offset >>> SEGMENT_BITS]!;
  return segment.slots[segment.integers[2 * (offset & WORD_MASK) + 3]! >>> 1]!;
}

/** The usual case: every row has the same fields, none of them text, and a time of its own. */
function isRegular(segments: readonly Segment[], { count, offsets, times }: Rows, slots: Slots): boolean {
  if (slots.texts.length > 0) return false;
  for (let n = 1; n < count; n++)
    if (times[n] === times[n - 1] || slotsAt(segments, offsets[n]!) !== slots) return false;
  return true;
}

/** Copies the times and `width` values of each row from `place` on into `out`, one column after another. */
function transpose(
  segments: readonly Segment[],
  { count, offsets, times }: Rows,
  place: number,
  width: number,
  out: Float64Array,
): void {
  for (let n = 0; n < count; n++) {
    const words = segments[offsets[n]! >>> SEGMENT_BITS]!.floats;
    const first = (offsets[n]! & WORD_MASK) + ROW_HEADER + place;
    out[n] = times[n]!;
    for (let column = 0; column < width; column++) out[(column + 1) * count + n] = words[first + column]!;
  }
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

/** A builder for each wanted field that the rows have, sized to fit, since wide rows are often sparse. */
function buildersFor(
  segments: readonly Segment[],
  { count, offsets }: Rows,
  only: number | undefined,
): (ColumnBuilder | undefined)[] {
  const uses = new Map<Slots, number>();
  for (let from = 0, to = 0; from < count; from = to) {
    const slots = slotsAt(segments, offsets[from]!);
    while (to < count && slotsAt(segments, offsets[to]!) === slots) to++;
    uses.set(slots, (uses.get(slots) ?? 0) + to - from);
  }
  const fields: ({ capacity: number; isText: boolean } | undefined)[] = [];
  for (const [slots, rows] of uses) {
    slots.fields.forEach((field, place) => {
      if (field === (only ?? field))
        (fields[field] ??= { capacity: 0, isText: slots.texts.includes(place) }).capacity += rows;
    });
  }
  return Array.from(fields, (field) => field && new ColumnBuilder(field.capacity, field.isText));
}

function gatherMixed(segments: readonly Segment[], rows: Rows, only?: number): Column[] {
  const builders = buildersFor(segments, rows, only);
  for (let n = 0; n < rows.count; n++) {
    const offset = rows.offsets[n]!;
    const { floats: words, texts } = segments[offset >>> SEGMENT_BITS]!;
    const { fields } = slotsAt(segments, offset);
    const first = (offset & WORD_MASK) + ROW_HEADER;
    for (let place = 0; place < fields.length; place++)
      builders[fields[place]!]?.add(rows.times[n]!, words[first + place]!, texts);
  }
  return builders.map((builder) => builder?.finish() ?? EMPTY_COLUMN);
}

/** One field's points in the head. */
export function gatherField(head: HeadContents, series: number, field: number, range: Range): Column {
  const rows = findRows(head, series, range);
  if (!rows) return EMPTY_COLUMN;
  const slots = slotsAt(head.segments, rows.offsets[0]!);
  if (!isRegular(head.segments, rows, slots)) return gatherMixed(head.segments, rows, field)[field] ?? EMPTY_COLUMN;
  const place = slots.fields.indexOf(field);
  if (place < 0) return EMPTY_COLUMN;
  const out = floats(2 * rows.count);
  transpose(head.segments, rows, place, 1, out);
  return { times: out.subarray(0, rows.count), values: out.subarray(rows.count) };
}

/** A series' points in the head, a column a field. */
export function gatherFields(head: HeadContents, series: number, range: Range): Column[] {
  const rows = findRows(head, series, range);
  if (!rows) return [];
  const { count } = rows;
  const slots = slotsAt(head.segments, rows.offsets[0]!);
  if (!isRegular(head.segments, rows, slots)) return gatherMixed(head.segments, rows);
  const out = floats((slots.fields.length + 1) * count);
  transpose(head.segments, rows, 0, slots.fields.length, out);
  const times = out.subarray(0, count);
  const columns: Column[] = [];
  slots.fields.forEach((field, place) => {
    while (columns.length < field) columns.push(EMPTY_COLUMN);
    columns[field] = { times, values: out.subarray((place + 1) * count, (place + 2) * count) };
  });
  return columns;
}
