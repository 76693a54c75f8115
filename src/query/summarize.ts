import type { Series } from '../engine/catalog.ts';
import { lowerBound } from '../model/column.ts';
import type { Range } from '../model/range.ts';
import { Stat, Summaries } from '../rollup/summaries.ts';
import { EvenGrid, type Grid } from '../time/grid.ts';
import { seriesOf } from './batches.ts';
import { bucketEdges, ListGrid } from './buckets.ts';
import { hasRowConditions, type PointReader, pointReader } from './conditions.ts';
import type { Group, Scan } from './model.ts';
import { pace } from './pace.ts';
import { seriesPerRead } from './slices.ts';

/** One field's summaries for several groups: group `g` has the rows from `bounds[g]` to `bounds[g + 1]`. */
export interface GroupRows {
  /** A row for each bucket with data, in time order within a group. */
  readonly table: Summaries;
  readonly bounds: number[];
  /** By group, the surviving summaries that were left out because a bucket or the range cuts them. */
  readonly cuts: Map<number, Range[]>;
}

/** Fresh megabytes cost more in page faults than a whole query does in sums, so a few tables are kept. */
const MAX_SPARE_TABLES = 8;
const MAX_SPARE_ROWS = 32_768;
const spareTables: Summaries[] = [];

function emptyRows(): GroupRows {
  return { table: spareTables.pop() ?? new Summaries(), bounds: [0], cuts: new Map() };
}

/** Hands tables back for the next query. Optional; the caller must not read them afterwards. */
export function release(rows: readonly Pick<GroupRows, 'table'>[]): void {
  for (const { table } of rows) {
    if (spareTables.length === MAX_SPARE_TABLES || table.data.length > MAX_SPARE_ROWS * Stat.Width) continue;
    table.clear();
    spareTables.push(table);
  }
}

/** Makes `rows` hold `done` groups as before, then each series as a group of its own. Safe to repeat. */
function appendSeries(
  reader: PointReader,
  batch: readonly Series[],
  field: string,
  range: Range,
  grid: Grid | undefined,
  { table, bounds, cuts }: GroupRows,
  done: number,
): void {
  bounds.length = done + 1;
  table.length = bounds[done]!;
  for (const group of cuts.keys()) if (group >= done) cuts.delete(group);
  const options = { cut: (period: Range) => addCuts(cuts, bounds.length - 1, [period]) };
  for (const series of batch) {
    reader.summarize(series, field, range, grid, table, options);
    bounds.push(table.length);
  }
}

function addCuts(cuts: Map<number, Range[]>, group: number, periods: readonly Range[]): void {
  if (!cuts.has(group)) cuts.set(group, []);
  for (const period of periods) cuts.get(group)!.push(period);
}

/** Pools series, which come group after group, into a row for each of the group's buckets with data. */
class Pooler {
  readonly pooled = emptyRows();
  readonly batch = emptyRows();
  private seriesSeen = 0;

  constructor(
    private readonly groups: readonly Group[],
    private readonly edges: Float64Array,
  ) {}

  takeBatch(): void {
    const { table, bounds, cuts } = this.pooled;
    const { edges, batch } = this;
    for (let series = 0; series < batch.bounds.length - 1; series++) {
      const group = bounds.length - 1;
      const base = bounds[group]!;
      if (this.seriesSeen === 0) for (let n = 1; n < edges.length; n++) table.addRow(edges[n - 1]!, edges[n]!);
      for (let row = batch.bounds[series]!, bucket = 0; row < batch.bounds[series + 1]!; row++, bucket++) {
        const time = batch.table.get(row, Stat.FirstTime);
        if (time >= edges[bucket + 1]!) bucket = lowerBound(edges, time + 1, bucket) - 1;
        table.pool(base + bucket, batch.table, row);
      }
      if (batch.cuts.has(series)) addCuts(cuts, group, batch.cuts.get(series)!);
      if (++this.seriesSeen === this.groups[group]!.series.length) this.closeGroup(base);
    }
  }

  private closeGroup(base: number): void {
    const { table, bounds } = this.pooled;
    const end = table.length;
    table.length = base;
    for (let row = base; row < end; row++) {
      if (table.get(row, Stat.Count) === 0) continue;
      if (row === table.length) table.length++;
      else table.pool(table.addRow(table.get(row, Stat.Start), table.get(row, Stat.End)), table, row);
    }
    bounds.push(table.length);
    this.seriesSeen = 0;
  }
}

/** For each field, the groups' pooled summaries, bucket by bucket. Keep a call to one of `slicesOf`'s slices. */
export async function summarizeGroups(
  scan: Scan,
  groups: readonly Group[],
  fields: readonly string[],
  range: Range,
  grid: Grid | undefined,
): Promise<GroupRows[]> {
  const series = seriesOf(groups);
  const perRead = series.length > 1 ? seriesPerRead(scan, fields.length, range, grid) : 1;
  const edges = grid && series.length > 1 ? bucketEdges(grid, range) : undefined;
  // A calendar's edges are worked out once, not for each series.
  const readGrid = edges && !(grid instanceof EvenGrid) ? new ListGrid(edges) : grid;
  const poolers =
    series.length > groups.length
      ? fields.map(() => new Pooler(groups, edges ?? Float64Array.of(range.start, range.end)))
      : undefined;
  const results = poolers?.map(({ pooled }) => pooled) ?? fields.map(emptyRows);
  for (let from = 0; from < series.length; from += perRead) {
    await pace(scan);
    const batch = series.slice(from, from + perRead);
    await scan.db.read((stored) => {
      const reader = pointReader(scan, stored);
      fields.forEach((field, n) =>
        appendSeries(reader, batch, field, range, readGrid, poolers?.[n]!.batch ?? results[n]!, poolers ? 0 : from),
      );
    });
    for (const pooler of poolers ?? []) pooler.takeBatch();
  }
  if (poolers) release(poolers.map(({ batch }) => batch));
  for (const { cuts } of results) for (const periods of cuts.values()) noteCuts(scan, periods);
  return results;
}

export function noteCuts({ caveats, filter }: Scan, periods: readonly Range[]): void {
  const reason = hasRowConditions(filter) ? 'points' : 'cut';
  for (const period of periods) caveats.add(reason, period);
}
