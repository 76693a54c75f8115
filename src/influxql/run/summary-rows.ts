import type { PooledAggregate } from '../../query/model.ts';
import { READINGS } from '../../query/summary-aggregates.ts';
import { Stat, type Summaries } from '../../rollup/summaries.ts';
import type { Grid } from '../../time/grid.ts';
import type { Computation } from '../plan/calls.ts';
import type { Rows } from '../table.ts';

/** How a reduction's rows get their times. */
export interface Labels {
  readonly grid: Grid | undefined;
  /** Of the one row that there is without a grid. */
  readonly start: number;
  /** A lone selector without a grid keeps its point's time. */
  readonly keepsTime: boolean;
}

const TIMES: Partial<Record<Computation['reduction'], Stat>> = {
  min: Stat.MinTime,
  max: Stat.MaxTime,
  first: Stat.FirstTime,
  last: Stat.LastTime,
};

export function isSummarized({ reduction }: Computation): boolean {
  // An increase also needs the point before its bucket.
  return (reduction in READINGS && reduction !== 'increase') || reduction === 'integral';
}

/** The area under the line through the points, cut at the buckets' edges. Buckets between points get their share. */
function integrals(table: Summaries, from: number, to: number, grid: Grid, unit: number): Rows {
  const times: number[] = [];
  const areas: number[] = [];
  let carried = 0;
  for (let row = from; row < to; row++) {
    let start = table.get(row, Stat.Start);
    let area = carried + table.get(row, Stat.LinearIntegral);
    const [lastTime, last] = [table.get(row, Stat.LastTime), table.get(row, Stat.Last)];
    if (row === to - 1) {
      // A last point on its bucket's edge has closed the bucket before, and has no area in its own.
      if (lastTime === start) break;
      times.push(start);
      areas.push(area / unit);
      break;
    }
    const nextTime = table.get(row + 1, Stat.FirstTime);
    const slope = (table.get(row + 1, Stat.First) - last) / (nextTime - lastTime);
    const under = (a: number, b: number): number => (last + (slope * (a - lastTime + (b - lastTime))) / 2) * (b - a);
    for (; start < table.get(row + 1, Stat.Start); area = 0) {
      const end = grid.next(start);
      times.push(start);
      areas.push((area + under(Math.max(start, lastTime), end)) / unit);
      start = end;
    }
    carried = under(start, nextTime);
  }
  return { times, columns: [areas] };
}

/** A reduction's rows, from rows `from` to `to` of a table of summaries. */
export function summaryRows(
  computation: Computation,
  table: Summaries,
  from: number,
  to: number,
  labels: Labels,
): Rows {
  const { reduction, parameter } = computation;
  if (reduction === 'integral') {
    if (labels.grid) return integrals(table, from, to, labels.grid, parameter);
    const found = from < to;
    return { times: found ? [0] : [], columns: [found ? [table.get(from, Stat.LinearIntegral) / parameter] : []] };
  }
  const read = READINGS[reduction as PooledAggregate];
  const timeStat = labels.grid ? Stat.Start : labels.keepsTime ? TIMES[reduction] : undefined;
  const times = [];
  const values = [];
  for (let row = from; row < to; row++) {
    times.push(timeStat === undefined ? labels.start : table.get(row, timeStat));
    values.push(read(table, row));
  }
  return { times, columns: [values] };
}
