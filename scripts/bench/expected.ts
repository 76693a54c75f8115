import assert from 'node:assert/strict';
import type { Dataset } from './dataset.ts';

/** Rows of a time in epoch milliseconds, then values. */
export type Rows = (number | string | null)[][];

/** The first field of all series, by buckets of a fixed length: what every server can be asked. */
export interface Question {
  readonly aggregate: 'sum' | 'mean' | 'count';
  readonly everyMs: number;
  readonly byRegion?: boolean;
}

/** Sums differ with their order, and VictoriaMetrics keeps about twelve digits. */
const TOLERANCE = 1e-9;

export const sum = (values: number[]): number => values.reduce((a, b) => a + b, 0);
export const mean = (values: number[]): number => sum(values) / values.length;
export const count = (values: number[]): number => values.length;
export const max = (values: number[]): number => values.reduce((a, b) => Math.max(a, b));

export function percentile(values: number[], percent: number): number {
  const sorted = Float64Array.from(values).sort();
  const rank = ((sorted.length - 1) * percent) / 100;
  const below = sorted[Math.floor(rank)]!;
  return below + (sorted[Math.ceil(rank)]! - below) * (rank % 1);
}

export function every(lengthMs: number): (time: number) => number {
  return (time) => time - (time % lengthMs);
}

export function monthOf(time: number): number {
  const date = new Date(time);
  return Date.UTC(date.getUTCFullYear(), date.getUTCMonth());
}

/** The naive answer, from every point of the first field. */
export function bucketRows(
  data: Dataset,
  bucketOf: (time: number) => number,
  aggregate: (values: number[]) => number,
  includes = (_series: number): boolean => true,
): Rows {
  const buckets = new Map<number, number[]>();
  for (let series = 0; series < data.shape.series; series++) {
    if (!includes(series)) continue;
    for (let row = 0; row < data.shape.rows; row++) {
      const start = bucketOf(data.timeOf(series, row));
      buckets.getOrInsertComputed(start, () => []).push(data.valueOf(series, row) as number);
    }
  }
  return [...buckets].sort(([a], [b]) => a - b).map(([start, values]) => [start, aggregate(values)]);
}

/** Groups follow each other, in the order of their names. */
export function answerTo(data: Dataset, { aggregate, everyMs, byRegion }: Question): Rows {
  const groupOf = (series: number): string => (byRegion ? data.tagsOf(series).region : '');
  const groups = new Set(Array.from({ length: data.shape.series }, (_, series) => groupOf(series)));
  const reduce = { sum, mean, count }[aggregate];
  return [...groups].sort().flatMap((group) => bucketRows(data, every(everyMs), reduce, (s) => groupOf(s) === group));
}

export function pointsOf(data: Dataset, series = 0): Rows {
  return Array.from({ length: data.shape.rows }, (_, row) => data.rowOf(series, row));
}

/** Times and texts must be equal; numbers too, with a `tolerance` of 0. */
export function assertRows(actual: Rows, expected: Rows, tolerance = TOLERANCE): void {
  assert.ok(expected.length > 0, 'The check expects nothing');
  assert.equal(actual.length, expected.length, `${actual.length} rows came, not ${expected.length}`);
  for (const [index, wanted] of expected.entries()) {
    const row = actual[index]!;
    const isNear = (value: Rows[0][0], column: number): boolean =>
      column > 0 && typeof value === 'number' && typeof row[column] === 'number'
        ? Math.abs(row[column] - value) <= tolerance * Math.abs(value)
        : row[column] === value;
    if (row.length === wanted.length && wanted.every(isNear)) continue;
    assert.fail(`Row ${index} is ${JSON.stringify(row)}, not ${JSON.stringify(wanted)}`);
  }
}
