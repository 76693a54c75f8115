import { lowerBound } from '../model/column.ts';
import { InputError } from '../model/errors.ts';
import { LIMITS } from '../model/limits.ts';
import type { Range } from '../model/range.ts';
import { approximateMicros, parseDuration } from '../time/duration.ts';
import type { Grid } from '../time/grid.ts';

const USUAL_BUCKETS = '1ms 10ms 100ms 1s 5s 10s 30s 1m 5m 15m 30m 1h 3h 6h 12h 1d 1w 1mo 1y 10y 1000y'.split(' ');

/** Buckets between given edges, with an endless one on either side. */
export class ListGrid implements Grid {
  /** Buckets are mostly asked for in order, so the edge last given saves a search. */
  private last = 0;

  constructor(readonly edges: Float64Array) {}

  floor(time: number): number {
    return this.edges[(this.last = this.firstAfter(time) - 1)] ?? -Infinity;
  }

  next(start: number): number {
    return (
      this.edges[(this.last = this.edges[this.last] === start ? this.last + 1 : this.firstAfter(start))] ?? Infinity
    );
  }

  private firstAfter(time: number): number {
    const index = lowerBound(this.edges, time);
    return this.edges[index] === time ? index + 1 : index;
  }
}

/** The start of each bucket that overlaps a finite range, and the end of the last. */
export function bucketEdges(grid: Grid, range: Range): Float64Array {
  const edges = [grid.floor(range.start)];
  while (edges.at(-1)! < range.end) edges.push(grid.next(edges.at(-1)!));
  return new Float64Array(edges);
}

/** The usual length of the buckets near `time`: the middle one of three, since a clock change may alter one. */
export function bucketLength(grid: Grid, time: number): number {
  const first = grid.floor(time);
  const second = grid.next(first);
  const third = grid.next(second);
  const [a, b, c] = [second - first, third - second, grid.next(third) - third];
  return Math.max(Math.min(a, b), Math.min(Math.max(a, b), c));
}

export function estimateBuckets(grid: Grid | undefined, range: Range): number {
  if (grid instanceof ListGrid) return grid.edges.length;
  return grid ? Math.max(1, Math.ceil((range.end - range.start) / bucketLength(grid, range.start))) : 1;
}

/** Refuses a question with too many rows before any work is done on it. */
export function checkBucketCount(grid: Grid, range: Range, groupCount: number): void {
  const count = estimateBuckets(grid, range) * groupCount;
  if (count <= LIMITS.buckets) return;
  const enough = USUAL_BUCKETS.find((every) => {
    const buckets = Math.ceil((range.end - range.start) / approximateMicros(parseDuration(every)));
    return buckets * groupCount <= LIMITS.buckets;
  });
  const groups = groupCount > 1 ? ` in ${groupCount} groups` : '';
  throw new InputError(
    'too_many_buckets',
    `The query asks for ${count} buckets${groups}, past the limit of ${LIMITS.buckets}. ` +
      `Use an "every" of ${enough} or longer, a shorter range, or fewer groups.`,
  );
}

/** The starts of the buckets that the range cuts. */
export function partialBuckets(grid: Grid, { start, end }: Range): number[] {
  if (start >= end) return [];
  return [...new Set([start, end].filter((edge) => grid.floor(edge) !== edge).map((edge) => grid.floor(edge)))];
}
