import type { Leaf } from '../../documents/document.ts';
import { columnsOfRuns, type Run, runsOf } from '../../documents/run.ts';
import { decoded, periodOf, rowsOf, type Table, type TableRow } from '../../documents/table.ts';
import { type Column, columnWithout, EMPTY_COLUMN, lowerBound, mergeColumns } from '../../model/column.ts';
import { ALL_TIME, covers, overlaps, type Range } from '../../model/range.ts';
import { type Calendar, finerScale, isFiner, type Period, type Scale } from '../../time/calendar.ts';
import type { FoldContext } from './job.ts';
import { combine, POINTS_PER_SUMMARY } from './totals.ts';

/** Minutes and less hold more rows than the tuning says, since their parts would be tiny. */
const SHORT_PERIOD_FACTOR = 16;

/** The first time at or after `from` in any column. */
export function firstTimeFrom(columns: readonly Column[], from: number): number {
  let first = Infinity;
  for (const { times } of columns) first = Math.min(first, times[lowerBound(times, from)] ?? Infinity);
  return first;
}

export function periodsWithPoints(
  calendar: Calendar,
  scale: Exclude<Scale, 'all'>,
  columns: readonly Column[],
): Period[] {
  const periods = [];
  for (
    let time = firstTimeFrom(columns, -Infinity);
    time < Infinity;
    time = firstTimeFrom(columns, periods.at(-1)!.end)
  ) {
    periods.push(calendar.periodAt(scale, time));
  }
  return periods;
}

export function withoutPoints(runs: readonly Run[], range: Range): Run[] {
  return runs.flatMap((run) => {
    if (!overlaps(run, range)) return [run];
    return covers(range, run)
      ? []
      : runsOf(columnsOfRuns([run], ALL_TIME).map((column) => columnWithout(column, range)));
  });
}

/** Merges in newer points. Runs that end before them stay packed as they are, unless they are short. */
export function withPoints(context: FoldContext, runs: readonly Run[], columns: readonly Column[]): readonly Run[] {
  const first = firstTimeFrom(columns, -Infinity);
  if (first === Infinity) return runs;
  let kept = runs.length;
  while (kept > 0 && (runs[kept - 1]!.end > first || runs[kept - 1]!.rowCount < context.job.tuning.runRows)) kept--;
  const older = columnsOfRuns(runs.slice(kept), ALL_TIME);
  const merged = Array.from({ length: Math.max(older.length, columns.length) }, (_, field) =>
    mergeColumns(older[field] ?? EMPTY_COLUMN, columns[field] ?? EMPTY_COLUMN),
  );
  return [...runs.slice(0, kept), ...runsOf(merged)];
}

function sealedTableOf(context: FoldContext, rows: readonly TableRow[]): Table {
  return combine(
    context,
    rows.map((row) => ({ period: periodOf(row), rows: [row] })),
    'all views',
  );
}

/** A delete never cuts a sealed period: that is refused before it is logged. */
export function withoutRange(context: FoldContext, leaf: Leaf, range: Range): Leaf {
  const rows = rowsOf(decoded(leaf.sealed)).filter((row) => !covers(range, periodOf(row)));
  const sketches = leaf.sketches.filter((sketch) => !covers(range, sketch));
  return {
    type: 'leaf',
    damaged: leaf.damaged,
    runs: withoutPoints(leaf.runs, range),
    sealed: sealedTableOf(context, rows),
    sketches,
  };
}

/** Joins leaves that follow one another in time. */
export function joinLeaves(context: FoldContext, leaves: readonly Leaf[]): Leaf {
  return {
    type: 'leaf',
    damaged: leaves.some((leaf) => leaf.damaged),
    runs: leaves.flatMap((leaf) => leaf.runs),
    sealed: sealedTableOf(
      context,
      leaves.flatMap((leaf) => rowsOf(decoded(leaf.sealed))),
    ),
    sketches: leaves.flatMap((leaf) => leaf.sketches),
  };
}

export function mustSplit({ job: { tuning }, store }: FoldContext, period: Period, leaf: Leaf): boolean {
  const summaries = POINTS_PER_SUMMARY * leaf.sealed.periods.length;
  const rows = leaf.runs.reduce((sum, run) => sum + run.rowCount, summaries);
  // JSON spells out a null for each field that a row lacks.
  const weightOf = (run: Run): number =>
    Math.max(run.weight, store.encoding === 'json' ? 2 * run.rowCount * run.fieldCount : 0);
  const bytes = leaf.runs.reduce((sum, run) => sum + weightOf(run), 8 * summaries * leaf.sealed.fieldCount);
  const maxRows = tuning.leafRows * (isFiner(period.scale, 'hour') ? SHORT_PERIOD_FACTOR : 1);
  if ((rows <= maxRows && bytes <= tuning.leafBytes) || leaf.damaged || !finerScale(period.scale)) return false;
  return leaf.sketches.every((sketch) => isFiner(sketch.scale, period.scale));
}

/** A leaf's contents by the child periods of `period`, in time order. */
export function splitLeaf(context: FoldContext, period: Period, leaf: Leaf): { period: Period; leaf: Leaf }[] {
  const scale = finerScale(period.scale)!;
  const columns = columnsOfRuns(leaf.runs, ALL_TIME);
  const [whole] = runsOf(columns);
  const rows = rowsOf(decoded(leaf.sealed));
  const { sketches } = leaf;
  const sealedPeriods = sketches.map((sketch) => context.calendar.periodAt(scale, sketch.start));
  const children = new Map(
    [...periodsWithPoints(context.calendar, scale, columns), ...sealedPeriods].map((child) => [child.start, child]),
  );
  return [...children.values()]
    .toSorted((a, b) => a.start - b.start)
    .map((child) => {
      const starts = ({ start }: Range): boolean => start >= child.start && start < child.end;
      const runs = runsOf(columnsOfRuns(whole ? [whole] : [], child));
      const sealed = sealedTableOf(
        context,
        rows.filter((row) => starts(periodOf(row))),
      );
      return { period: child, leaf: { type: 'leaf', damaged: false, runs, sealed, sketches: sketches.filter(starts) } };
    });
}
