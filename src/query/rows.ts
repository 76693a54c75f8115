import type { Series } from '../engine/catalog.ts';
import type { PointsOptions } from '../engine/read/points.ts';
import type { Reader } from '../engine/read/reader.ts';
import { clipColumn, lowerBound } from '../model/column.ts';
import { intersect, type Range } from '../model/range.ts';
import { alignColumns, mergeRows, pickRows, reverseRows, type Rows, sliceRows } from './align.ts';
import { readEach, SERIES_PER_READ } from './batches.ts';
import { passingRows, rowConditions } from './conditions.ts';
import type { Group, Scan } from './model.ts';
import { pace } from './pace.ts';

export { type Rows, seriesAt } from './align.ts';

/** The values that one slice of rows aims to hold, over all its series and fields. */
const VALUES_PER_SLICE = 65_536;
const MAX_ROWS_PER_SERIES = 16_384;
const MIN_ROWS_PER_SERIES = 32;

export interface RowOptions {
  readonly descending?: boolean | undefined;
  readonly limit?: number | undefined;
}

/** The first rows of a series in the order of reading, rising, and the part of the range that they are all of. */
interface Page {
  readonly rows: Rows;
  readonly covered: Range;
}

function readPage(
  scan: Scan,
  reader: Reader,
  series: Series,
  fields: readonly string[],
  range: Range,
  options: Required<PointsOptions>,
): Page {
  const { limit, fromEnd } = options;
  const columns = fields.map((field) => reader.points(series, field, range, options));
  let covered = range;
  for (const { times } of columns) {
    if (times.length < limit) continue;
    covered = intersect(covered, fromEnd ? { ...range, start: times[0]! } : { ...range, end: times.at(-1)! + 1 });
  }
  const rows = alignColumns(series, covered === range ? columns : columns.map((one) => clipColumn(one, covered)));
  const conditions = rowConditions(scan, series);
  return {
    rows: conditions ? pickRows(rows, passingRows(scan, reader, series, conditions, rows.times)) : rows,
    covered,
  };
}

function restOf(range: Range, done: Range, descending: boolean): Range {
  return descending ? { start: range.start, end: done.start } : { start: done.end, end: range.end };
}

function clipRows(rows: Rows, { start, end }: Range): Rows {
  return sliceRows(rows, lowerBound(rows.times, start), lowerBound(rows.times, end));
}

/** What a page covers, up to its next `count` rows in `rest`. */
function leadingPart({ rows, covered }: Page, rest: Range, count: number, descending: boolean): Range {
  const { times } = clipRows(rows, rest);
  if (times.length <= count) return covered;
  return descending ? { ...covered, start: times.at(-count)! } : { ...covered, end: times[count]! };
}

function rowsPerSeries(seriesCount: number, fieldCount: number): number {
  const share = Math.floor(VALUES_PER_SLICE / seriesCount / fieldCount);
  return Math.max(MIN_ROWS_PER_SERIES, Math.min(MAX_ROWS_PER_SERIES, share));
}

/**
 * The series' living points that meet the scan's conditions, merged by time, in slices. One time is never parted
 * between two slices. `limit` is only a hint of how many rows the caller will take before it stops.
 */
export async function* readRows(
  scan: Scan,
  series: readonly Series[],
  fields: readonly string[],
  range: Range,
  { descending = false, limit = Infinity }: RowOptions = {},
): AsyncGenerator<Rows> {
  const most = rowsPerSeries(series.length, fields.length);
  const pages = new Map<Series, Page>();
  let stale = series;
  for (let rest = range, size = Math.max(1, Math.min(limit, most)); ; size = Math.min(most, size * 4)) {
    await pace(scan);
    const read = await readEach(scan, stale, (reader, one) =>
      readPage(scan, reader, one, fields, rest, { limit: size, fromEnd: descending, isPaging: size === most }),
    );
    stale.forEach((one, n) => pages.set(one, read[n]!));
    let known = rest;
    for (const page of pages.values()) known = intersect(known, leadingPart(page, rest, most, descending));
    const parts = [...pages.values()].map(({ rows }) => clipRows(rows, known)).filter(({ times }) => times.length > 0);
    if (parts.length > 0) yield mergeRows(descending ? parts.map(reverseRows) : parts, descending);
    rest = restOf(rest, known, descending);
    if (rest.start >= rest.end) return;
    // Pages that run low are read again too, or series that are out of step would each cost a round.
    stale = series.filter((one) => {
      const { rows, covered } = pages.get(one)!;
      const isWhole = covered.start <= rest.start && rest.end <= covered.end;
      return !isWhole && clipRows(rows, rest).times.length <= rows.times.length / 2;
    });
  }
}

/** Reads a page of as many leading groups as fit into a slice. It stops before a group of several series. */
function readPages(
  scan: Scan,
  reader: Reader,
  groups: readonly Group[],
  fields: readonly string[],
  range: Range,
  { descending = false, limit = Infinity }: RowOptions,
): Page[] {
  const size = Math.max(1, Math.min(limit, rowsPerSeries(1, fields.length)));
  const pages: Page[] = [];
  let values = 0;
  for (const { series } of groups) {
    if (series.length > 1 || values > VALUES_PER_SLICE) break;
    const page = readPage(scan, reader, series[0]!, fields, range, {
      limit: size,
      fromEnd: descending,
      isPaging: false,
    });
    pages.push(page);
    values += page.rows.times.length * fields.length;
  }
  return pages;
}

/** `readRows` group after group, at most `limit` rows of each. Small groups are read, and come, several at a time. */
export async function* readGroupRows(
  scan: Scan,
  groups: readonly Group[],
  fields: readonly string[],
  range: Range,
  options: RowOptions = {},
): AsyncGenerator<(Rows & { readonly group: Group })[]> {
  const { descending = false, limit = Infinity } = options;
  for (let from = 0, batchSize = 8; from < groups.length && range.start < range.end;) {
    await pace(scan);
    const batch = groups.slice(from, from + batchSize);
    const pages = await scan.db.read((reader) => readPages(scan, reader, batch, fields, range, options));
    const taken = batch.slice(0, Math.max(1, pages.length));
    let ready: (Rows & { group: Group })[] = [];
    for (const [n, group] of taken.entries()) {
      let wanted = limit;
      const take = (rows: Rows): void => {
        const kept = rows.times.length > wanted ? sliceRows(rows, 0, wanted) : rows;
        if (kept.times.length > 0) ready.push({ times: kept.times, columns: kept.columns, series: kept.series, group });
        wanted -= kept.times.length;
      };
      const page = pages[n];
      if (page) take(descending ? reverseRows(page.rows) : page.rows);
      const rest = page ? restOf(range, page.covered, descending) : range;
      if (wanted === 0 || rest.start >= rest.end) continue;
      for await (const rows of readRows(scan, group.series, fields, rest, { descending, limit: wanted })) {
        take(rows);
        yield ready;
        ready = [];
        if (wanted === 0) break;
      }
    }
    if (ready.length > 0) yield ready;
    from += taken.length;
    batchSize = Math.min(SERIES_PER_READ, 2 * taken.length);
  }
}
