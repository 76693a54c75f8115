import { lowerBound } from '../../model/column.ts';
import type { Range } from '../../model/range.ts';
import { type HeadContents, type PlacedEdit, SEGMENT_BITS, WORD_MASK } from './segment.ts';

const NO_EDITS: readonly PlacedEdit[] = [];

/** The first `count` items of each array. */
export interface Rows {
  readonly count: number;
  /** From the head's base. */
  readonly offsets: Int32Array;
  readonly times: Float64Array;
}

let offsets = new Int32Array(1024);
let times = new Float64Array(1024);
let spareOffsets = new Int32Array(1024);
let spareTimes = new Float64Array(1024);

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
  [spareOffsets, spareTimes] = [new Int32Array(offsets.length), new Float64Array(times.length)];
}

/** Follows a series' links backwards, newest row first. Its own function, so that the loop compiles by itself. */
function collectRows(head: HeadContents, series: number, { start, end }: Range): number {
  const { segments, base } = head;
  const deletes = deletesOf(head, series);
  const firstOffset = (head.start - base) | 0;
  let count = 0;
  for (let offset = (head.lastRows[series]! - base) | 0; offset >= firstOffset;) {
    const { floats: words, integers } = segments[offset >>> SEGMENT_BITS]!;
    const word = offset & WORD_MASK;
    const time = words[word]!;
    if (time < start && integers[2 * word + 3]! & 1) break;
    if (time >= start && time < end && (deletes.length === 0 || !isDeleted(deletes, base + offset, time))) {
      if (count === offsets.length) grow();
      offsets[count] = offset;
      times[count++] = time;
    }
    const distance = integers[2 * word + 2]!;
    if (distance === 0) break;
    offset -= distance;
  }
  return count;
}

function reverseRows(count: number): void {
  for (let low = 0, high = count - 1; low < high; low++, high--) {
    const offset = offsets[low]!;
    const time = times[low]!;
    offsets[low] = offsets[high]!;
    times[low] = times[high]!;
    offsets[high] = offset;
    times[high] = time;
  }
}

/** The end of the stretch from `from` on in which times do not fall. */
function stretchEnd(from: number, count: number): number {
  let end = from + 1;
  while (end < count && times[end - 1]! <= times[end]!) end++;
  return end;
}

/** Merges two neighbouring stretches in place; of equal times, the first stretch's stay first. */
function mergeStretches(from: number, middle: number, end: number): void {
  // Only where they overlap does anything move.
  const first = lowerBound(times, times[middle]!, from, middle);
  for (let n = first; n < middle; n++) {
    spareOffsets[n] = offsets[n]!;
    spareTimes[n] = times[n]!;
  }
  for (let left = first, right = middle, to = first; left < middle; to++) {
    const takesRight = right < end && times[right]! < spareTimes[left]!;
    offsets[to] = takesRight ? offsets[right]! : spareOffsets[left]!;
    times[to] = takesRight ? times[right++]! : spareTimes[left++]!;
  }
}

/** A stable merge sort that starts from the ordered stretches, since rows arrive as few of those. */
function sortRows(count: number): void {
  while (stretchEnd(0, count) < count) {
    for (let from = 0, middle = stretchEnd(0, count); middle < count; middle = stretchEnd(from, count)) {
      const end = stretchEnd(middle, count);
      mergeStretches(from, middle, end);
      from = end;
    }
  }
}

/** A time that the field's last point in the range is not before, found without walking past it. */
export function lastTimeBound(head: HeadContents, series: number, field: number, { start, end }: Range): number {
  const { segments, base } = head;
  const deletes = deletesOf(head, series);
  for (let address = head.lastRows[series] ?? 0; address >= head.start;) {
    const { floats: words, integers, slots } = segments[(address - base) >>> SEGMENT_BITS]!;
    const word = (address - base) & WORD_MASK;
    const [time, distance, mark] = [words[word]!, integers[2 * word + 2]!, integers[2 * word + 3]!];
    if (time < start && mark & 1) break;
    const isThere = time >= start && time < end && slots[mark >>> 1]!.fields.includes(field);
    if (isThere && !isDeleted(deletes, address, time)) return time;
    address = distance === 0 ? 0 : address - distance;
  }
  return start;
}

/** A series' living rows in a range, in time order and then log order. The next call overwrites them. */
export function findRows(head: HeadContents, series: number, range: Range): Rows | undefined {
  if (series >= head.lastRows.length || head.lastRows[series]! < head.start) return undefined;
  if (head.startsAfter?.(series, range.end)) return undefined;
  const count = collectRows(head, series, range);
  reverseRows(count);
  sortRows(count);
  return count > 0 ? { count, offsets, times } : undefined;
}
