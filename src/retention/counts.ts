import type { Series } from '../engine/catalog.ts';
import type { Reader } from '../engine/read/reader.ts';
import type { Range } from '../model/range.ts';
import { Stat, Summaries } from '../rollup/summaries.ts';
import type { Grid } from '../time/grid.ts';

/** How many series one read takes in. */
export const SERIES_PER_SLICE = 256;

const rows = new Summaries();

/** How many values a field has in each bucket with any, by the bucket's start. Expired ones count. */
export function countsOf(reader: Reader, series: Series, field: string, range: Range, grid?: Grid): [number, number][] {
  rows.clear();
  reader.summarize(series, field, range, grid, rows);
  return Array.from({ length: rows.length }, (_, row) => [rows.get(row, Stat.Start), rows.get(row, Stat.Count)]);
}

export function countOf(reader: Reader, series: Series, field: string, range: Range): number {
  return countsOf(reader, series, field, range)[0]?.[1] ?? 0;
}

/** Runs of neighbours that weigh at most `limit` together. A heavier item goes alone. */
export function* slicesOf<T>(items: Iterable<T>, limit: number, weightOf = (_: T): number => 1): Generator<T[]> {
  let slice: T[] = [];
  let weight = 0;
  for (const item of items) {
    if (slice.length > 0 && weight + weightOf(item) > limit) {
      yield slice;
      [slice, weight] = [[], 0];
    }
    slice.push(item);
    weight += weightOf(item);
  }
  if (slice.length > 0) yield slice;
}
