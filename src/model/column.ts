import type { Range } from './range.ts';

/** One field's points, in rising time order with no time twice. Booleans are 0 and 1. Never changed once made. */
export interface Column {
  readonly times: Float64Array;
  readonly values: Float64Array | readonly string[];
}

export const EMPTY_COLUMN: Column = { times: new Float64Array(0), values: new Float64Array(0) };

const SLAB_FLOATS = 16_384;
let slab = new ArrayBuffer(0);
let slabUsed = SLAB_FLOATS;

/** A zeroed array for short-lived work. Small ones share a slab, which costs a tenth of a buffer each. */
export function floats(length: number): Float64Array {
  if (length > SLAB_FLOATS / 4) return new Float64Array(length);
  if (slabUsed + length >= SLAB_FLOATS) {
    slab = new ArrayBuffer(SLAB_FLOATS * 8);
    slabUsed = 0;
  }
  const array = new Float64Array(slab, slabUsed * 8, length);
  slabUsed += length;
  return array;
}

export function joinFloats(arrays: readonly Float64Array[]): Float64Array {
  const joined = floats(arrays.reduce((sum, array) => sum + array.length, 0));
  let at = 0;
  for (const array of arrays) {
    joined.set(array, at);
    at += array.length;
  }
  return joined;
}

/** The index of the first item at or after `time`, in a sorted list. */
export function lowerBound(times: ArrayLike<number>, time: number, from = 0, to = times.length): number {
  while (from < to) {
    const middle = (from + to) >>> 1;
    if (times[middle]! < time) from = middle + 1;
    else to = middle;
  }
  return from;
}

export function sameTimes(a: Float64Array, b: Float64Array): boolean {
  if (a === b) return true;
  if (a.length !== b.length) return false;
  if (a.buffer === b.buffer && a.byteOffset === b.byteOffset) return true;
  for (let n = 0; n < a.length; n++) if (a[n] !== b[n]) return false;
  return true;
}

export function sliceColumn(column: Column, from: number, to: number): Column {
  const { times, values } = column;
  if (from === 0 && to === times.length) return column;
  if (from >= to) return EMPTY_COLUMN;
  return {
    times: times.subarray(from, to),
    values: values instanceof Float64Array ? values.subarray(from, to) : values.slice(from, to),
  };
}

export function clipColumn(column: Column, range: Range): Column {
  return sliceColumn(column, lowerBound(column.times, range.start), lowerBound(column.times, range.end));
}

export function columnWithout(column: Column, range: Range): Column {
  const from = lowerBound(column.times, range.start);
  const to = lowerBound(column.times, range.end);
  if (from >= to) return column;
  return concatColumns([sliceColumn(column, 0, from), sliceColumn(column, to, column.times.length)]);
}

/** Joins columns that follow one another in time. */
export function concatColumns(columns: readonly Column[]): Column {
  const parts = columns.filter((column) => column.times.length > 0);
  if (parts.length <= 1) return parts[0] ?? EMPTY_COLUMN;
  const values = parts.map((part) => part.values);
  return {
    times: joinFloats(parts.map((part) => part.times)),
    values: values[0] instanceof Float64Array ? joinFloats(values as Float64Array[]) : (values as string[][]).flat(),
  };
}

/** Both columns' points; where they share a time, `newer` wins. */
export function mergeColumns(older: Column, newer: Column): Column {
  const olderCount = older.times.length;
  const newerCount = newer.times.length;
  if (!olderCount || !newerCount || older.times[olderCount - 1]! < newer.times[0]!) {
    return concatColumns([older, newer]);
  }
  const times = floats(olderCount + newerCount);
  const values: Record<number, number | string> = newer.values instanceof Float64Array ? floats(times.length) : [];
  let count = 0;
  for (let o = 0, n = 0; o < olderCount || n < newerCount; count++) {
    if (n === newerCount || (o < olderCount && older.times[o]! < newer.times[n]!)) {
      times[count] = older.times[o]!;
      values[count] = older.values[o++]!;
    } else {
      if (o < olderCount && older.times[o] === newer.times[n]) o++;
      times[count] = newer.times[n]!;
      values[count] = newer.values[n++]!;
    }
  }
  return sliceColumn({ times, values: values as Column['values'] }, 0, count);
}
