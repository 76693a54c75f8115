import type { Series } from '../engine/catalog.ts';
import type { Reader } from '../engine/read/reader.ts';
import { lowerBound } from '../model/column.ts';
import type { Range } from '../model/range.ts';
import { Stat, Summaries } from '../rollup/summaries.ts';
import { EvenGrid, type Grid } from '../time/grid.ts';
import { readEach, seriesOf } from './batches.ts';
import { bucketEdges, ListGrid } from './buckets.ts';
import { countFields, hasRowConditions, pointReader, rowConditions } from './conditions.ts';
import type { Group, Scan } from './model.ts';
import { pace } from './pace.ts';
import { POINTS_PER_SLICE, seriesPerRead } from './slices.ts';
import { addLeadingSteps } from './steps.ts';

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

/** Drops all but the first `done` groups. */
function truncate({ table, bounds, cuts }: GroupRows, done: number): void {
  bounds.length = done + 1;
  table.length = bounds[done]!;
  for (const group of cuts.keys()) if (group >= done) cuts.delete(group);
}

/** Makes each field's rows hold `done` groups as before, then each series as a group of its own. */
function readAtOnce(
  scan: Scan,
  batch: readonly Series[],
  fields: readonly string[],
  range: Range,
  grid: Grid | undefined,
  targets: readonly GroupRows[],
  done: number,
): Promise<void> {
  return scan.db.read((stored) => {
    const reader = pointReader(scan, stored);
    for (const [n, rows] of targets.entries()) {
      const { table, bounds, cuts } = rows;
      // The read may be run again.
      truncate(rows, done);
      const options = { cut: (period: Range) => addCuts(cuts, bounds.length - 1, [period]) };
      for (const series of batch) {
        reader.summarize(series, fields[n]!, range, grid, table, options);
        bounds.push(table.length);
      }
    }
  });
}

/** Adds a series' later rows to the group that is still open; the first may go on with its last bucket. */
function appendPiece({ table, bounds, cuts }: GroupRows, piece: GroupRows, range: Range, grid: Grid | undefined): void {
  for (let row = 0; row < piece.table.length; row++) {
    const start = grid ? piece.table.get(row, Stat.Start) : range.start;
    const goesOn = table.length > bounds.at(-1)! && table.get(table.length - 1, Stat.Start) === start;
    if (!goesOn) table.addRow(start, grid ? piece.table.get(row, Stat.End) : range.end);
    table.append(table.length - 1, piece.table, row);
  }
  if (piece.cuts.has(0)) addCuts(cuts, bounds.length - 1, piece.cuts.get(0)!);
}

/** The same as `readAtOnce` for a scan with conditions, which reads every point: many of them go piece by piece. */
const readInPieces: typeof readAtOnce = async (scan, batch, fields, range, grid, targets, done) => {
  const counts = await readEach(scan, batch, (reader, series) => countFields(reader, series, fields, range));
  if (counts.reduce((a, b) => a + b) <= POINTS_PER_SLICE) {
    return readAtOnce(scan, batch, fields, range, grid, targets, done);
  }
  for (const rows of targets) truncate(rows, done);
  const pieces = fields.map(emptyRows);
  for (const series of batch) {
    for (let { start } = range, end; start < range.end; start = end) {
      await pace(scan);
      end = await scan.db.read((reader) => endOfPiece(scan, reader, series, fields, { start, end: range.end }));
      await readAtOnce(scan, [series], fields, { start, end }, grid, pieces, 0);
      targets.forEach((rows, n) => appendPiece(rows, pieces[n]!, range, grid));
    }
    for (const { table, bounds } of targets) bounds.push(table.length);
  }
  release(pieces);
};

/** How far into the range a series' conditions can be tested in one read. */
function endOfPiece(scan: Scan, reader: Reader, series: Series, fields: readonly string[], range: Range): number {
  if (!rowConditions(scan, series)) return range.end;
  const limit = Math.ceil(POINTS_PER_SLICE / fields.length);
  return Math.min(
    ...fields.map((field) => reader.points(series, field, range, { limit: limit + 1 }).times[limit] ?? range.end),
  );
}

function addCuts(cuts: Map<number, Range[]>, group: number, periods: readonly Range[]): void {
  const known = cuts.getOrInsert(group, []);
  for (const period of periods) known.push(period);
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

/**
 * For each field, the groups' pooled summaries, bucket by bucket. Keep a call to one of `slicesOf`'s slices. The increases
 * of `counters` also count the step into each bucket.
 */
export async function summarizeGroups(
  scan: Scan,
  groups: readonly Group[],
  fields: readonly string[],
  range: Range,
  grid: Grid | undefined,
  counters?: ReadonlySet<string>,
): Promise<GroupRows[]> {
  const series = seriesOf(groups);
  const perRead = series.length > 1 ? seriesPerRead(scan, fields.length, range, grid) : 1;
  const edges = grid && series.length > 1 ? bucketEdges(grid, range) : undefined;
  // A calendar's edges are worked out once, not for each series.
  const readGrid = edges && !(grid instanceof EvenGrid || grid instanceof ListGrid) ? new ListGrid(edges) : grid;
  const poolers =
    series.length > groups.length
      ? fields.map(() => new Pooler(groups, edges ?? Float64Array.of(range.start, range.end)))
      : undefined;
  const results = poolers?.map(({ pooled }) => pooled) ?? fields.map(emptyRows);
  const read = hasRowConditions(scan.filter) ? readInPieces : readAtOnce;
  const targets = poolers?.map(({ batch }) => batch) ?? results;
  for (let from = 0; from < series.length; from += perRead) {
    await pace(scan);
    const batch = series.slice(from, from + perRead);
    const done = poolers ? 0 : from;
    await read(scan, batch, fields, range, readGrid, targets, done);
    for (const [n, field] of fields.entries()) {
      if (counters?.has(field)) await addLeadingSteps(scan, batch, field, targets[n]!, done);
    }
    for (const pooler of poolers ?? []) pooler.takeBatch();
  }
  if (poolers) release(targets);
  for (const { cuts } of results) for (const periods of cuts.values()) noteCuts(scan, periods);
  return results;
}

export function noteCuts({ caveats, filter }: Scan, periods: readonly Range[]): void {
  const reason = hasRowConditions(filter) ? 'points' : 'cut';
  for (const period of periods) caveats.add(reason, period);
}
