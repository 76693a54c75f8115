import { type Cell, UNBUILT } from '../rollup/run-view.ts';
import { Stat, Summaries } from '../rollup/summaries.ts';
import type { Period } from '../time/calendar.ts';

/** Summaries of periods in time order: a row a period, for every field and view. */
export interface Table {
  readonly periods: readonly Period[];
  readonly fieldCount: number;
  /** Absent where no row counts anything. May decode on each call, into memory that a cache must not hold. */
  stats(field: number): Summaries | undefined;
  /** Only in sealed tables, and meaningful only in rows of an hour. */
  medians(field: number): Float64Array | undefined;
  /** By the view's id. */
  readonly views: ReadonlyMap<string, readonly Cell[]>;
}

export interface TableRow {
  readonly table: Table;
  readonly row: number;
}

export function tableOf(
  periods: readonly Period[],
  stats: readonly (Summaries | undefined)[],
  views: Table['views'],
  medians: readonly (Float64Array | undefined)[] = [],
): Table {
  return {
    periods,
    fieldCount: stats.length,
    stats: (field) => stats[field],
    medians: (field) => medians[field],
    views,
  };
}

export const EMPTY_TABLE = tableOf([], [], new Map());

export function rowsOf(table: Table): TableRow[] {
  return table.periods.map((_, row) => ({ table, row }));
}

export function periodOf({ table, row }: TableRow): Period {
  return table.periods[row]!;
}

export function cellOf({ table, row }: TableRow, viewId: string): Cell {
  return table.views.get(viewId)?.[row] ?? UNBUILT;
}

/** The same table with every field decoded, for reading it more than once. */
export function decoded(table: Table): Table {
  const fields = Array.from({ length: table.fieldCount }, (_, field) => field);
  return tableOf(
    table.periods,
    fields.map((field) => table.stats(field)),
    table.views,
    fields.map((field) => table.medians(field)),
  );
}

/** Rows that become one, for `period`. */
export interface RowGroup {
  readonly period: Period;
  readonly rows: readonly TableRow[];
}

/** A new table with a row for each group, re-reduced from rows of decoded tables. */
export function combineRows(
  groups: readonly RowGroup[],
  viewIds: Iterable<string>,
  mergeCells: (viewId: string, cells: Cell[]) => Cell,
): Table {
  const stats: (Summaries | undefined)[] = [];
  const medians: (Float64Array | undefined)[] = [];
  const emptyStats = (): Summaries => {
    const summaries = Summaries.transient(groups.length);
    for (const { period } of groups) summaries.addRow(period.start, period.end);
    return summaries;
  };
  groups.forEach(({ period, rows }, target) => {
    for (const { table, row } of rows) {
      for (let field = 0; field < table.fieldCount; field++) {
        const source = table.stats(field);
        if (!source?.get(row, Stat.Count)) continue;
        (stats[field] ??= emptyStats()).append(target, source, row);
        const median = period.scale === 'hour' ? table.medians(field)?.[row] : undefined;
        if (median !== undefined) (medians[field] ??= new Float64Array(groups.length))[target] = median;
      }
    }
  });
  const views = new Map<string, Cell[]>();
  for (const id of viewIds) {
    views.set(
      id,
      groups.map(({ rows }) =>
        mergeCells(
          id,
          rows.map((row) => cellOf(row, id)),
        ),
      ),
    );
  }
  return tableOf(
    groups.map((group) => group.period),
    stats,
    views,
    medians,
  );
}
