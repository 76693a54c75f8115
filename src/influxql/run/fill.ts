import type { Range } from '../../model/range.ts';
import type { Computation } from '../plan/calls.ts';
import type { Interval } from '../plan/grouping.ts';
import type { Fill } from '../syntax/ast.ts';
import { isNull, isNumeric, type Rows, type Value, type Values, type ValueType } from '../table.ts';

/** What `fill(number)` puts in a column. */
export function fillValue(number: number, type: ValueType): Value {
  if (type === 'integer') return Math.trunc(number);
  return type === 'string' ? '' : type === 'boolean' ? 0 : number;
}

/** What it puts where there is no value at all to take a type from. */
function standInFor(number: number, type: ValueType): Value {
  return type === 'string' ? number : fillValue(number, type);
}

/** Reductions that have one row for each bucket with data, and so can be filled. */
export function isFillable({ reduction }: Computation): boolean {
  return !['points', 'distinct', 'top', 'bottom', 'sample', 'integral'].includes(reduction);
}

/** The fill that a computation's rows need, if any. */
export function fillFor(fill: Fill, computation: Computation): Fill | undefined {
  if (fill.kind === 'none' || !isFillable(computation)) return undefined;
  if (fill.kind === 'null' && computation.reduction.startsWith('count')) return { kind: 'number', value: 0 };
  return fill.kind === 'null' && computation.transforms.length > 0 ? undefined : fill;
}

export function bucketStarts({ grid }: Interval, range: Range): number[] {
  const starts = [];
  for (let start = grid.floor(range.start); start < range.end; start = grid.next(start)) starts.push(start);
  return starts;
}

/** A row for each of `starts`. Rows outside them are left out, but `previous` and `linear` work from them. */
export function fillBuckets(rows: Rows, starts: readonly number[], fill: Fill, type: ValueType, step: number): Rows {
  const { times } = rows;
  const known = rows.columns[0]!;
  if (times.length === starts.length && times[0] === starts[0] && times[times.length - 1] === starts.at(-1))
    return rows;

  const between = (time: number, next: number): Value => {
    if (fill.kind === 'number') return fillValue(fill.value, type);
    if (fill.kind === 'previous' && next > 0) return known[next - 1];
    if (fill.kind !== 'linear' || next === 0 || next === times.length || !isNumeric(type)) return NaN;
    const [from, before] = [times[next - 1]!, known[next - 1] as number];
    const slope = ((known[next] as number) - before) / Math.round((times[next]! - from) / step);
    const value = slope * Math.round((time - from) / step) + before;
    return type === 'integer' ? Math.trunc(value) + 0 : value;
  };
  const columns = rows.columns.map((): Value[] => []);
  let next = 0;
  for (const start of starts) {
    while (next < times.length && times[next]! < start) next++;
    const found = times[next] === start;
    columns[0]!.push(found ? known[next] : between(start, next));
    for (let n = 1; n < columns.length; n++) columns[n]!.push(found ? rows.columns[n]![next] : NaN);
  }
  return { times: starts, columns };
}

/** Fills the nulls in a column of points. It remembers, so the column may come in pages. */
export function nullFiller(fill: Fill, type: ValueType): (values: Values, length: number) => Values {
  if (fill.kind !== 'number' && fill.kind !== 'previous') return (values) => values;
  let standIn = fill.kind === 'number' ? standInFor(fill.value, type) : NaN;
  return (values, length) =>
    Array.from({ length }, (_, row) => {
      const value = values[row];
      if (isNull(value)) return standIn;
      if (fill.kind === 'previous') standIn = value;
      return value;
    });
}

/** Lines up computations by time, a column each. One that has no row at a time is filled there like an empty bucket. */
export function joinByTime(tracks: readonly Rows[], fill: Fill, types: readonly ValueType[], direction = 1): Rows {
  if (tracks.length === 1) return tracks[0]!;
  const times = [];
  const columns = tracks.map((): Value[] => []);
  const cursors = tracks.map(() => 0);
  for (;;) {
    let time = direction * Infinity;
    for (let n = 0; n < tracks.length; n++) {
      const next = tracks[n]!.times[cursors[n]!] ?? time;
      if (direction * next < direction * time) time = next;
    }
    if (!Number.isFinite(time)) return { times, columns };
    times.push(time);
    for (let n = 0; n < tracks.length; n++) {
      const column = columns[n]!;
      if (tracks[n]!.times[cursors[n]!] === time) column.push(tracks[n]!.columns[0]![cursors[n]!++]);
      else if (fill.kind === 'number' && types[n]) column.push(standInFor(fill.value, types[n]));
      else column.push(fill.kind === 'previous' ? column.at(-1) : NaN);
    }
  }
}
