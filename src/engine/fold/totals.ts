import type { Leaf, Usage } from '../../documents/document.ts';
import { columnsOfRuns, type Run } from '../../documents/run.ts';
import {
  combineRows,
  decoded,
  periodOf,
  type RowGroup,
  rowsOf,
  type Table,
  tableOf,
  type TableRow,
} from '../../documents/table.ts';
import { clipColumn, type Column, lowerBound } from '../../model/column.ts';
import { ALL_TIME, type Range } from '../../model/range.ts';
import { cellOfPoints, mergeCells, UNBUILT, unlessViewFails } from '../../rollup/run-view.ts';
import { Stat, Summaries } from '../../rollup/summaries.ts';
import { LEVELS, type Period, type Scale } from '../../time/calendar.ts';
import type { FoldContext } from './job.ts';

type Viewed = Pick<FoldContext, 'views' | 'series'>;

/** Runs every view over the points of each period. */
export function summarizePoints(context: Viewed, columns: readonly Column[], periods: readonly Period[]): Table {
  const stats = columns.map((column) => {
    if (column.times.length === 0) return undefined;
    const summaries = Summaries.transient(periods.length);
    for (const { start, end } of periods) {
      summaries.addPoints(
        summaries.addRow(start, end),
        column,
        lowerBound(column.times, start),
        lowerBound(column.times, end),
      );
    }
    return summaries;
  });
  const views = context.views.map((view) => {
    const cells = periods.map((period) => {
      const points = columns.map((column) => clipColumn(column, period));
      return unlessViewFails(() => cellOfPoints(view, context.series, points)) ?? UNBUILT;
    });
    return [view.id, cells] as const;
  });
  return tableOf(periods, stats, new Map(views));
}

/** Re-reduces each group to a row. Only the present views are kept, unless the rows are all that is left of their points. */
export function combine(
  context: Viewed,
  groups: readonly RowGroup[],
  keep: 'present views' | 'all views' = 'present views',
): Table {
  const views = new Map(context.views.map((view) => [view.id, view]));
  const ids = new Set(views.keys());
  if (keep === 'all views')
    for (const { rows } of groups) for (const { table } of rows) for (const id of table.views.keys()) ids.add(id);
  return combineRows(groups, ids, (id, cells) => mergeCells(views.get(id), cells));
}

export function totalOf(context: Viewed, period: Period, rows: readonly TableRow[]): TableRow {
  return { table: combine(context, [{ period, rows }]), row: 0 };
}

/** The stretches of `period` between the rows of `sealed`. */
function gapsBetween(period: Period, sealed: readonly Range[]): Period[] {
  const edges = [period.start, ...sealed.flatMap(({ start, end }) => [start, end]), period.end];
  const gaps = Array.from({ length: edges.length / 2 }, (_, n) => ({
    ...period,
    start: edges[2 * n]!,
    end: edges[2 * n + 1]!,
  }));
  return gaps.filter(({ start, end }) => start < end);
}

export function inTimeOrder(rows: readonly TableRow[]): TableRow[] {
  return rows.toSorted((a, b) => periodOf(a).start - periodOf(b).start);
}

export function totalOfLeaf(context: Viewed, period: Period, { runs, sealed }: Leaf): TableRow {
  const living = summarizePoints(context, columnsOfRuns(runs, ALL_TIME), gapsBetween(period, sealed.periods));
  if (sealed.periods.length === 0) return { table: living, row: 0 };
  return totalOf(context, period, inTimeOrder([...rowsOf(living), ...rowsOf(decoded(sealed))]));
}

/** The last time that a row has counted. */
export function lastTimeOf({ table, row }: TableRow): number {
  let last = -Infinity;
  for (let field = 0; field < table.fieldCount; field++) {
    const stats = table.stats(field);
    if (stats?.get(row, Stat.Count)) last = Math.max(last, stats.get(row, Stat.LastTime));
  }
  return last;
}

/** A summary takes about as much space as this many points. */
export const POINTS_PER_SUMMARY = 4;

/** Shares a document's bytes among the levels that it holds. Summaries of less than an hour count with the points. */
export function usageOf(
  bytes: number,
  runs: readonly Pick<Run, 'rowCount'>[],
  periods: readonly { scale: Scale }[],
  below: readonly Usage[] = [],
): Usage {
  const usage = Array.from({ length: 2 * LEVELS.length }, (_, n) => below.reduce((sum, child) => sum + child[n]!, 0));
  const points = runs.reduce((sum, run) => sum + run.rowCount, 0);
  const bytesEach = bytes / (points + POINTS_PER_SUMMARY * periods.length || 1);
  usage[0]! += points;
  usage[1]! += points * bytesEach;
  for (const { scale } of periods) {
    const level = Math.max(0, (LEVELS as readonly string[]).indexOf(scale));
    if (level > 0) usage[2 * level]!++;
    usage[2 * level + 1]! += POINTS_PER_SUMMARY * bytesEach;
  }
  return usage.map(Math.round);
}
