import { clipColumn, type Column, concatColumns, EMPTY_COLUMN, joinFloats } from '../model/column.ts';
import { overlaps, type Range } from '../model/range.ts';

/**
 * A stretch of a leaf's points, from its first time to just past its last. New points become a run of their own, so
 * a fold copies the earlier ones without decoding them.
 */
export interface Run extends Range {
  /** Distinct times. */
  readonly rowCount: number;
  /** Roughly its bytes when decoded. */
  readonly weight: number;
  readonly fieldCount: number;
  /** May decode on each call. */
  column(field: number): Column;
  /** Its packed form, if it came from one. */
  readonly packed?: Uint8Array;
}

export function sameTimes(a: Float64Array, b: Float64Array): boolean {
  if (a.length !== b.length) return false;
  if (a.buffer === b.buffer && a.byteOffset === b.byteOffset) return true;
  for (let i = 0; i < a.length; i++) if (a[i] !== b[i]) return false;
  return true;
}

/** Every time that any of the columns has. */
export function allTimes(columns: readonly Column[]): Float64Array {
  const lists = columns.map((column) => column.times).filter((times) => times.length > 0);
  const [first = EMPTY_COLUMN.times] = lists;
  if (lists.every((times) => sameTimes(times, first))) return first;
  return joinFloats(lists)
    .toSorted()
    .filter((time, n, sorted) => n === 0 || time !== sorted[n - 1]);
}

/** One run, or none if the columns are empty. */
export function runsOf(columns: readonly Column[]): Run[] {
  const times = allTimes(columns);
  if (times.length === 0) return [];
  let weight = 0;
  for (const { values } of columns) {
    weight += 8 * values.length;
    if (!(values instanceof Float64Array)) for (const text of values) weight += 2 * text.length;
  }
  const column = (field: number): Column => columns[field] ?? EMPTY_COLUMN;
  return [
    { start: times[0]!, end: times.at(-1)! + 1, rowCount: times.length, weight, fieldCount: columns.length, column },
  ];
}

export function columnOfRuns(runs: readonly Run[], field: number, range: Range): Column {
  return concatColumns(runs.filter((run) => overlaps(run, range)).map((run) => clipColumn(run.column(field), range)));
}

export function columnsOfRuns(runs: readonly Run[], range: Range): Column[] {
  const fieldCount = runs.reduce((most, run) => Math.max(most, run.fieldCount), 0);
  return Array.from({ length: fieldCount }, (_, field) => columnOfRuns(runs, field, range));
}
