import { statsView, summaryAt } from '../../views/stats.ts';
import type { Series } from '../engine/catalog.ts';
import { intersect, type Range } from '../model/range.ts';
import { ViewError } from '../rollup/run-view.ts';
import { Stat } from '../rollup/summaries.ts';
import type { View, ViewDefinition } from '../rollup/view.ts';
import type { Duration } from '../time/duration.ts';
import { type Grid, gridOf } from '../time/grid.ts';
import { DAY } from '../time/units.ts';
import { UTC, type Zone } from '../time/zone.ts';
import { bucketLength } from './buckets.ts';
import { fieldType, measurementNamed } from './lookup.ts';
import type { Scan } from './model.ts';
import { pace } from './pace.ts';
import { release, summarizeGroups } from './summarize.ts';
import { keyAt, type KeyRange, timesOfWallRange, wallRangeOf } from './view-keys.ts';

/** The length of a row at each group level from 1. */
const LEVEL_UNITS: readonly Duration['unit'][] = ['y', 'mo', 'd', 'h', 'm'];
export const FINEST_GROUP_LEVEL = LEVEL_UNITS.length;
const ROWS_PER_PAGE = 1024;

/** A view of one series. */
export interface ViewSource extends Pick<ViewDefinition, 'reduce' | 'finish'> {
  readonly name: string;
  readonly series: Series;
  /** A summary for each bucket with data, in time order, with any time of that bucket. */
  read(range: Range, grid: Grid | undefined): Promise<{ start: number; summary: unknown }[]>;
}

export interface ViewRow {
  readonly key: number[] | null;
  readonly value: unknown;
}

export function statsSource(scan: Scan, series: Series, field: string): ViewSource {
  return {
    ...(statsView(field, fieldType(measurementNamed(scan.db, series.measurement), field)) as ViewDefinition),
    name: 'stats',
    series,
    async read(range, grid) {
      const [rows] = await summarizeGroups(scan, [{ tags: series.tags, series: [series] }], [field], range, grid);
      const { table } = rows!;
      const summaries = Array.from({ length: table.length }, (_, row) => ({
        start: table.get(row, Stat.FirstTime),
        summary: summaryAt(table, row),
      }));
      release([rows!]);
      return summaries;
    },
  };
}

export function userSource({ db, caveats }: Scan, series: Series, view: View): ViewSource {
  return {
    name: view.name,
    series,
    reduce: (summaries, rereduce) => view.reduce(summaries, rereduce),
    finish: view.finish?.bind(view),
    async read(range, grid) {
      const { rows, cut, missing } = await db.read((reader) => reader.view(series, view, range, grid));
      for (const period of cut) caveats.add('cut', period);
      for (const period of missing) caveats.add('view', period);
      return rows;
    },
  };
}

function valueOf(source: ViewSource, summaries: unknown[]): unknown {
  try {
    const summary = summaries.length > 1 ? source.reduce(summaries, true) : summaries[0];
    return (source.finish ? source.finish(summary) : summary) ?? null;
  } catch (error) {
    throw new ViewError(source.name, error);
  }
}

/** Cuts a range of the wall clock, where the series has data, into pages of whole rows. */
function* pagesOf(wall: Range, extent: Range, grid: Grid | undefined, descending: boolean): Generator<Range> {
  if (!grid) return yield wall;
  const length = ROWS_PER_PAGE * bucketLength(grid, 0);
  // No zone is a day away from UTC.
  const edges = [grid.floor(extent.start - DAY)];
  while (edges.at(-1)! < extent.end + DAY) {
    edges.push(grid.next(grid.floor(Math.min(edges.at(-1)! + length, extent.end + DAY))));
  }
  const pages = edges.slice(1).map((end, n) => intersect(wall, { start: edges[n]!, end }));
  yield* (descending ? pages.toReversed() : pages).filter(({ start, end }) => start < end);
}

/** A view's rows in the order of their keys, page by page. The repeated hour has one key, and so one row. */
export async function* viewRows(
  scan: Scan,
  source: ViewSource,
  zone: Zone,
  level: number,
  keys: KeyRange,
): AsyncGenerator<ViewRow[]> {
  const wall = wallRangeOf(keys);
  const extent = await scan.db.read((reader) => reader.extent(source.series));
  if (!extent) return;
  const every = level > 0 ? { count: 1, unit: LEVEL_UNITS[level - 1]! } : undefined;
  const [grid, wallGrid] = [every && gridOf(every, zone), every && gridOf(every, UTC)];
  for (const page of pagesOf(wall, extent, wallGrid, keys.descending)) {
    await pace(scan);
    const byWall = new Map<number, unknown[]>();
    for (const range of timesOfWallRange(page, zone)) {
      for (const { start, summary } of await source.read(range, grid)) {
        const reading = wallGrid ? wallGrid.floor(start + zone.offsetAt(start)) : 0;
        byWall.getOrInsert(reading, []).push(summary);
      }
    }
    yield [...byWall]
      .toSorted(([a], [b]) => (keys.descending ? b - a : a - b))
      .map(([reading, summaries]) => ({
        key: level > 0 ? keyAt(reading).slice(0, level) : null,
        value: valueOf(source, summaries),
      }));
  }
}
