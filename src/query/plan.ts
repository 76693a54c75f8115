import type { Series } from '../engine/catalog.ts';
import { intersect, overlaps, type Range } from '../model/range.ts';
import { type Calendar, type Level, LEVELS, type SummaryLevel } from '../time/calendar.ts';
import type { Grid } from '../time/grid.ts';
import { HOUR } from '../time/units.ts';
import { seriesOf } from './batches.ts';
import { bucketLength } from './buckets.ts';
import { hasRowConditions } from './conditions.ts';
import type { Answer, Query } from './model.ts';
import { hasPercentiles, isPerPoint } from './run.ts';

/** A plan is for reading by people; one of buckets that each cut an hour would be longer than the answer. */
const MAX_STEPS = 1000;

export interface Stretch<L extends Level = Level> extends Range {
  readonly level: L;
}

/** Adds a stretch that starts no earlier than the last, joining the two if they touch and are of one level. */
function append<L extends Level>(stretches: Stretch<L>[], next: Stretch<L>): void {
  const last = stretches.at(-1);
  if (last?.level !== next.level || last.end < next.start) stretches.push(next);
  else stretches[stretches.length - 1] = { ...last, end: Math.max(last.end, next.end) };
}

function planRange(calendar: Calendar, start: number, end: number, depth: number, plan: Stretch[]): void {
  if (start >= end) return;
  const level = LEVELS[depth]!;
  if (level === 'raw') return append(plan, { level, start, end });
  const grid = calendar.grids[level];
  const first = grid.next(grid.floor(start - 1));
  const last = grid.floor(end);
  if (first >= last) return planRange(calendar, start, end, depth - 1, plan);
  planRange(calendar, start, first, depth - 1, plan);
  append(plan, { level, start: first, end: last });
  planRange(calendar, last, end, depth - 1, plan);
}

/** The coarsest level that fits each part of each bucket, in time order, with neighbours of one level joined. */
export function planOf(calendar: Calendar, range: Range, grid?: Grid): Stretch[] {
  if (grid && bucketLength(grid, range.start) < HOUR) return [{ level: 'raw', ...range }];
  const plan: Stretch[] = [];
  for (let { start } = range; start < range.end && plan.length < MAX_STEPS;) {
    const end = grid ? Math.min(range.end, grid.next(grid.floor(start))) : range.end;
    planRange(calendar, start, end, LEVELS.length - 1, plan);
    start = end;
  }
  return plan;
}

/** Where some of the series survive only as summaries, with the finest level left; in time order. */
export function summaryOnly(series: readonly Series[], range: Range): Stretch<SummaryLevel>[] {
  const found = series.flatMap(({ retired }) => retired.filter((stretch) => overlaps(stretch, range)));
  const joined: Stretch<SummaryLevel>[] = [];
  for (const stretch of found.toSorted((a, b) => a.level.localeCompare(b.level) || a.start - b.start)) {
    append(joined, { level: stretch.level, ...intersect(stretch, range) });
  }
  return joined.toSorted((a, b) => a.start - b.start);
}

export function explanationOf(
  calendar: Calendar,
  query: Query,
  { range, groups }: Answer,
): { plan: Stretch[]; summaryOnly: Stretch[] } {
  const readsPoints = isPerPoint(query) || hasPercentiles(query) || hasRowConditions(query.filter);
  return {
    plan: !range ? [] : readsPoints ? [{ level: 'raw', ...range }] : planOf(calendar, range, query.grid),
    summaryOnly: summaryOnly(seriesOf(groups), query.range),
  };
}
