import type { Database } from '../engine/database.ts';
import { EMPTY_COLUMN } from '../model/column.ts';
import { InputError, quote } from '../model/errors.ts';
import type { Range } from '../model/range.ts';
import { approximateMicros } from '../time/duration.ts';
import { unionOfTimes } from './align.ts';
import { seriesOf } from './batches.ts';
import { bucketLength, checkBucketCount, partialBuckets } from './buckets.ts';
import { Caveats } from './caveats.ts';
import { pickCells, pickNumbers, sliceCells } from './cells.ts';
import { hasRowConditions } from './conditions.ts';
import { evaluate, resultType, suitsText, type TypedColumn } from './evaluate.ts';
import { extentOf, moveInward, noteExpiredPoints } from './extent.ts';
import { Filler } from './fill.ts';
import { fieldType, measurementNamed } from './lookup.ts';
import type { Answer, Chunk, Group, Query, Scan } from './model.ts';
import { fractionOf, SHORTEST_DAY } from './quantile-aggregates.ts';
import { readGroupRows } from './rows.ts';
import { selectGroups } from './select.ts';
import { CellState, type Sheet } from './sheet.ts';
import { slicesOf } from './slices.ts';
import { bucketSpans, pointSpans, type Spans, wholeSpan } from './spans.ts';

/** Rows times columns, in a slice that is stretched to suit its windows. */
const CELLS_PER_LONG_SLICE = 2 ** 19;

/** A query with its names looked up. */
interface Job {
  readonly scan: Scan;
  readonly query: Query;
  readonly columns: readonly TypedColumn[];
  readonly fields: readonly string[];
  readonly groups: readonly Group[];
}

export function hasPercentiles({ columns }: Query): boolean {
  return columns.some(({ aggregate }) => fractionOf(aggregate) !== undefined);
}

/** Whether the answer has a row at each point, not for each bucket. */
export function isPerPoint({ columns, window, grid }: Query): boolean {
  return columns[0]?.aggregate === undefined || (window !== undefined && grid === undefined);
}

function prepare(db: Database, query: Query, signal: AbortSignal | undefined): Job {
  const measurement = measurementNamed(db, query.measurement);
  const columns = query.columns.map(({ field, aggregate, name }) => {
    const type = fieldType(measurement, field);
    if (type === 'string' && !suitsText(aggregate)) {
      const cause = `The field ${quote(field)} holds text, which has no ${quote(aggregate)}`;
      throw new InputError('text_field', `${cause}. Ask for its count, first or last.`);
    }
    return { field, aggregate, name, type: resultType(aggregate, type) };
  });
  const { filter, groupBy = [] } = query;
  return {
    scan: { db, filter, signal, caveats: new Caveats() },
    query,
    columns,
    fields: [...new Set(columns.map(({ field }) => field))],
    groups: query.groups ?? selectGroups(db, measurement, filter, columns[0]?.aggregate ? groupBy : ['*', ...groupBy]),
  };
}

/** Moves edges out of the summaries that they cut, and closes open sides around the data, on whole buckets. */
async function coveredRange({ scan, query, fields, groups }: Job): Promise<Range | undefined> {
  const series = seriesOf(groups);
  const { grid } = query;
  let { range } = query;
  if (isPerPoint(query)) {
    await noteExpiredPoints(scan, series, fields, range);
  } else if (!hasRowConditions(query.filter)) {
    range = await moveInward(scan, series, fields, range);
    const needsDigests = hasPercentiles(query) && (!grid || bucketLength(grid, 0) >= SHORTEST_DAY);
    if (needsDigests) range = await moveInward(scan, series, fields, range, 'digests');
  }
  const closed = await extentOf(scan, series, fields, range);
  // The one row is due even if it starts after all data: a held value or a fill may answer.
  if (!closed && !grid && !isPerPoint(query) && Number.isFinite(range.start)) return { ...range, end: range.start + 1 };
  if (!closed || !grid) return closed;
  return {
    start: range.start === -Infinity ? grid.floor(closed.start) : closed.start,
    end: range.end === Infinity ? grid.next(grid.floor(closed.end - 1)) : closed.end,
  };
}

async function* pointChunks({ scan, query, columns, fields, groups }: Job, range: Range): AsyncGenerator<Chunk[]> {
  const places = columns.map(({ field }) => fields.indexOf(field));
  for await (const slices of readGroupRows(scan, groups, fields, range, query)) {
    yield slices.map(({ group, times, columns: read }) => ({ group, times, columns: places.map((n) => read[n]!) }));
  }
}

/**
 * How long a slice should be at least, unless it gets more `rows` than these. For percentiles each slice ranks all points
 * of its windows anew, so slices much shorter than a window would cost by the square of the points.
 */
function leastSlice(query: Query): { length: number; rows: number } {
  const { window, columns, limit = Infinity } = query;
  return {
    length: window && hasPercentiles(query) ? approximateMicros(window) : 0,
    rows: Math.min(limit, Math.ceil(CELLS_PER_LONG_SLICE / columns.length)),
  };
}

/** The times at which a group has points, slice by slice in the order of the answer; rising within a slice. */
async function* pointTimes({ scan, query, fields }: Job, group: Group, range: Range): AsyncGenerator<Float64Array> {
  const { descending } = query;
  const least = leastSlice(query);
  let held = EMPTY_COLUMN.times;
  // Series may share times, so the limit cannot be left to the reading.
  for await (const slices of readGroupRows(scan, [group], fields, range, { descending })) {
    for (const { times } of slices) {
      held = unionOfTimes(held, descending ? times.toReversed() : times);
      if (held.length < least.rows && held.at(-1)! - held[0]! < least.length) continue;
      yield held;
      held = EMPTY_COLUMN.times;
    }
  }
  if (held.length > 0) yield held;
}

async function* pointWindowChunks(job: Job, range: Range): AsyncGenerator<Chunk[]> {
  const { scan, query, columns, groups } = job;
  const filler = new Filler(scan, { ...query, fill: 'none' }, columns, range);
  for (const group of groups) {
    let wanted = query.limit ?? Infinity;
    for await (const times of pointTimes(job, group, range)) {
      const spans = pointSpans(query, times);
      const sheets = await evaluate(scan, query, columns, [group], spans);
      await filler.fill([group], spans, sheets);
      const chunk = chunkOf(query, group, 0, spans, sheets, wanted, true);
      wanted -= chunk.times.length;
      yield [chunk];
      if (wanted === 0) break;
    }
  }
}

/** The rows of one group, whose cells start at `base`. Unless `keepsAll`, those of empty buckets are dropped. */
function chunkOf(
  { descending }: Query,
  group: Group,
  base: number,
  { labels }: Spans,
  sheets: readonly Sheet[],
  limit: number,
  keepsAll: boolean,
): Chunk {
  const columns = sheets.map(({ cells }) => sliceCells(cells, base, base + labels.length));
  const rows: number[] = [];
  for (let n = 0; n < labels.length && rows.length < limit; n++) {
    const row = descending ? labels.length - 1 - n : n;
    let isShown = keepsAll;
    for (let s = 0; !isShown && s < sheets.length; s++) isShown = sheets[s]!.states[base + row]! >= CellState.OffCurve;
    if (isShown) rows.push(row);
  }
  if (rows.length === labels.length && !descending) return { group, times: labels, columns };
  return { group, times: pickNumbers(labels, rows), columns: columns.map((cells) => pickCells(cells, rows)) };
}

async function* bucketChunks({ scan, query, columns, fields, groups }: Job, range: Range): AsyncGenerator<Chunk[]> {
  const { grid, fill = 'none', limit = Infinity, descending } = query;
  const filler = new Filler(scan, query, columns, range);
  const least = leastSlice(query);
  let last: { group: Group; wanted: number } | undefined;
  for (const slice of await slicesOf(scan, groups, fields, range, grid, {
    readsPoints: hasPercentiles(query),
    descending,
    minLength: grid && Math.ceil(Math.min(least.length, least.rows * bucketLength(grid, range.start))),
  })) {
    if (last?.group === slice.groups[0] && last!.wanted === 0) continue;
    const spans = grid ? bucketSpans(query, grid, slice.range) : wholeSpan(range, query.range);
    const sheets = await evaluate(scan, query, columns, slice.groups, spans);
    await filler.fill(slice.groups, spans, sheets);
    const chunks: Chunk[] = [];
    for (const [n, group] of slice.groups.entries()) {
      const wanted = last?.group === group ? last.wanted : limit;
      const chunk = chunkOf(query, group, n * spans.labels.length, spans, sheets, wanted, fill !== 'none');
      last = { group, wanted: wanted - chunk.times.length };
      if (chunk.times.length > 0) chunks.push(chunk);
    }
    if (chunks.length > 0) yield chunks;
  }
}

async function* noChunks(): AsyncGenerator<Chunk[]> {}

/** Checks a query and settles what it covers. The work is done as its chunks are read. */
export async function runQuery(db: Database, query: Query, signal?: AbortSignal): Promise<Answer> {
  const job = prepare(db, query, signal);
  const range = await coveredRange(job);
  const { grid } = query;
  if (grid && range) checkBucketCount(grid, range, job.groups.length);
  const chunksOf = !isPerPoint(query) ? bucketChunks : query.window ? pointWindowChunks : pointChunks;
  return {
    groups: job.groups,
    columns: job.columns,
    range,
    partial: grid && range ? partialBuckets(grid, range) : [],
    chunks: range ? chunksOf(job, range) : noChunks(),
    caveats: job.scan.caveats,
  };
}
