import type { Range } from '../model/range.ts';
import type { Grid } from '../time/grid.ts';
import { HOUR } from '../time/units.ts';
import { readEach, SERIES_PER_READ, seriesOf } from './batches.ts';
import { bucketLength, estimateBuckets } from './buckets.ts';
import { countFields, hasRowConditions } from './conditions.ts';
import type { Group, Scan } from './model.ts';

/** Buckets times fields, over all groups of a slice. A summary of one takes 152 bytes. */
const CELLS_PER_SLICE = 16_384;
/** The points that a slice aims to read: of each series when they are summarized at once, else of all. */
export const POINTS_PER_SLICE = 200_000;
/** Below this much time, summed over series, counting the points first would cost more than it could save. */
const UNCOUNTED_TIME = 6 * HOUR;
const SAMPLED_SERIES = 8;
const SERIES_PER_READ_OF_POINTS = 32;

/** Many groups over the whole range, or one group over a piece of it that ends where a bucket does. */
export interface Slice {
  readonly groups: readonly Group[];
  readonly range: Range;
}

/** Whether buckets must be summed up from points, since stored hours do not fit into them. */
function cutsHours({ db, filter }: Scan, grid: Grid | undefined, range: Range): boolean {
  if (hasRowConditions(filter)) return true;
  if (!grid) return false;
  const first = grid.next(grid.floor(range.start));
  const { hour } = db.calendar.grids;
  return [first, grid.next(first)].some((edge) => edge < range.end && hour.floor(edge) !== edge);
}

/** How many series one read may summarize on that grid. */
export function seriesPerRead(scan: Scan, fieldCount: number, range: Range, grid: Grid | undefined): number {
  const most = cutsHours(scan, grid, range) ? SERIES_PER_READ_OF_POINTS : SERIES_PER_READ;
  return Math.min(most, Math.ceil(CELLS_PER_SLICE / fieldCount / estimateBuckets(grid, range)));
}

/** The points of a busy series in the range, from a sample. */
async function pointsPerSeries(
  scan: Scan,
  groups: readonly Group[],
  fields: readonly string[],
  range: Range,
): Promise<number> {
  const series = seriesOf(groups);
  if ((range.end - range.start) * series.length <= UNCOUNTED_TIME) return 0;
  const stride = Math.ceil(series.length / SAMPLED_SERIES);
  const sample = series.filter((_, n) => n % stride === 0);
  const counts = await readEach(scan, sample, (reader, one) => countFields(reader, one, fields, range));
  return Math.max(0, ...counts);
}

function* piecesOf(grid: Grid, range: Range, length: number, descending: boolean): Generator<Range> {
  let { start, end } = range;
  while (start < end) {
    if (descending) {
      const edge = Math.max(start, grid.floor(Math.max(start, end - length)));
      yield { start: edge, end };
      end = edge;
    } else {
      const edge = Math.min(end, grid.next(grid.floor(Math.min(end, start + length) - 1)));
      yield { start, end: edge };
      start = edge;
    }
  }
}

/**
 * Cuts a question into slices of bounded memory and time, in the order of the answer. With a grid, the range must be
 * finite. `readsPoints` says that the caller will hold all points of a slice. No piece is cut shorter than `minLength`.
 */
export async function slicesOf(
  scan: Scan,
  groups: readonly Group[],
  fields: readonly string[],
  range: Range,
  grid: Grid | undefined,
  { readsPoints = false, descending = false, minLength = 0 } = {},
): Promise<Iterable<Slice>> {
  if (range.start >= range.end) return [];
  const cells = estimateBuckets(grid, range) * fields.length;
  const points = readsPoints || cutsHours(scan, grid, range) ? await pointsPerSeries(scan, groups, fields, range) : 0;
  const shareOf = ({ series }: Group): number =>
    Math.max(cells / CELLS_PER_SLICE, (points * (readsPoints ? series.length : 1)) / POINTS_PER_SLICE);

  function* slices(): Generator<Slice> {
    for (let from = 0, to; from < groups.length; from = to) {
      let share = shareOf(groups[from]!);
      to = from + 1;
      if (grid && share > 1) {
        const length = Math.max(
          Math.ceil((range.end - range.start) / share),
          bucketLength(grid, range.start),
          minLength,
        );
        for (const piece of piecesOf(grid, range, length, descending)) yield { groups: [groups[from]!], range: piece };
        continue;
      }
      while (to < groups.length && (share += shareOf(groups[to]!)) <= 1) to++;
      yield { groups: groups.slice(from, to), range };
    }
  }
  return slices();
}
