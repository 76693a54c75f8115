import type { Leaf, Sketch } from '../../documents/document.ts';
import { columnsOfRuns } from '../../documents/run.ts';
import { removeNoise } from '../../documents/short-forms.ts';
import { decoded, periodOf, rowsOf, type Table, tableOf, type TableRow } from '../../documents/table.ts';
import { clipColumn, type Column } from '../../model/column.ts';
import { covers, type Range } from '../../model/range.ts';
import { digestOf, medianOf, mergeDigests } from '../../rollup/digest.ts';
import { isFiner, type Level, LEVELS, type Period, type SummaryLevel } from '../../time/calendar.ts';
import type { Edit } from '../log/entry.ts';
import type { FoldContext } from './job.ts';
import { periodsWithPoints, withoutPoints } from './leaves.ts';
import { combine, inTimeOrder, summarizePoints } from './totals.ts';

export type Expiry = Extract<Edit, { kind: 'expire' }>;

/** The finest level that is left when `level` expires. Nothing outlives the years. */
export function survivorOf(level: Level): SummaryLevel | undefined {
  return LEVELS[LEVELS.indexOf(level) + 1] as SummaryLevel | undefined;
}

/** The period that is summary-only as a whole where `survivor` is the finest level left. */
export function unitOf(survivor: SummaryLevel): 'day' | 'month' | 'year' {
  return survivor === 'hour' ? 'day' : survivor;
}

function sortedNumbers(column: Column, range: Range): Float64Array | undefined {
  const { values } = clipColumn(column, range);
  return values instanceof Float64Array && values.length > 0 ? values.toSorted() : undefined;
}

function sealHours(context: FoldContext, columns: readonly Column[], hours: readonly Period[]): Table {
  const table = summarizePoints(context, columns, hours);
  const stats = columns.map((_, field) => table.stats(field));
  for (const summaries of stats)
    if (summaries && !summaries.texts) hours.forEach((_, row) => removeNoise(summaries, row));
  const medians = columns.map((column) => {
    if (!(column.values instanceof Float64Array) || column.values.length === 0) return undefined;
    return Float64Array.from(hours, (hour) => medianOf(sortedNumbers(column, hour) ?? Float64Array.of(0)));
  });
  return tableOf(hours, stats, table.views, medians);
}

function sketchDay(columns: readonly Column[], day: Period, { archives }: Expiry): Sketch {
  const digests = columns.map((column) => sortedNumbers(column, day)).map((sorted) => sorted && digestOf(sorted));
  const file = archives?.[day.start];
  return { ...day, digests, archives: file === undefined ? {} : { [day.start]: file } };
}

function mergeSketches(period: Period, sketches: readonly Sketch[]): Sketch {
  const digests = Array.from({ length: Math.max(...sketches.map((sketch) => sketch.digests.length)) }, (_, field) => {
    const parts = sketches.flatMap((sketch) => sketch.digests[field] ?? []);
    return parts.length > 0 ? mergeDigests(parts) : undefined;
  });
  return {
    ...period,
    digests,
    archives: Object.fromEntries(sketches.flatMap((sketch) => Object.entries(sketch.archives))),
  };
}

/** Groups items in time order by the period that each has once those in `range` are widened to `scale`. */
function widen<T>(
  context: FoldContext,
  items: readonly T[],
  periodOfItem: (item: T) => Period,
  range: Range,
  scale: SummaryLevel,
): { period: Period; rows: T[] }[] {
  const groups: { period: Period; rows: T[] }[] = [];
  for (const item of items) {
    const own = periodOfItem(item);
    const period = covers(range, own) && isFiner(own.scale, scale) ? context.calendar.periodAt(scale, own.start) : own;
    if (groups.at(-1)?.period.start !== period.start)
      groups.push({ period: { scale: period.scale, start: period.start, end: period.end }, rows: [] });
    groups.at(-1)!.rows.push(item);
  }
  return groups;
}

/** Replaces the points in an expiry's range by summaries, and summaries finer than what survives by coarser ones. */
export function seal(context: FoldContext, leaf: Leaf, expiry: Expiry): Leaf {
  const survivor = survivorOf(expiry.level)!;
  const columns = columnsOfRuns(leaf.runs, expiry);
  const hours = sealHours(context, columns, periodsWithPoints(context.calendar, 'hour', columns));
  const rows: TableRow[] = inTimeOrder([...rowsOf(decoded(leaf.sealed)), ...rowsOf(hours)]);
  const days = periodsWithPoints(context.calendar, 'day', columns).map((day) => sketchDay(columns, day, expiry));
  const sketches = [...leaf.sketches, ...days].toSorted((a, b) => a.start - b.start);
  return {
    type: 'leaf',
    damaged: leaf.damaged,
    runs: withoutPoints(leaf.runs, expiry),
    sealed: combine(context, widen(context, rows, periodOf, expiry, survivor), 'all views'),
    sketches: widen(context, sketches, (sketch) => sketch, expiry, unitOf(survivor)).map((group) =>
      mergeSketches(group.period, group.rows),
    ),
  };
}
