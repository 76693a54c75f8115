import { LIMITS } from '../../model/limits.ts';
import { intersect, type Range } from '../../model/range.ts';
import type { Group } from '../../query/model.ts';
import { invalid } from '../context.ts';
import { type Computation, isSelector } from '../plan/calls.ts';
import type { Interval } from '../plan/grouping.ts';
import type { Plan } from '../plan/plan.ts';
import { shiftBy } from '../plan/time-range.ts';
import { concatRows, filterRows, isNull, NO_ROWS, reverseRows, type Rows } from '../table.ts';
import type { Feed, Run } from './feed.ts';
import { bucketStarts, fillBuckets, fillFor, joinByTime, nullFiller } from './fill.ts';
import { reduce } from './reduce.ts';
import { transformer } from './transforms.ts';

/** Past this many buckets it pays to look where the data lies before reading. */
const MANY_BUCKETS = 10_000;
/** What one pass holds: of buckets over all its groups, and of groups. */
const ROWS_PER_PASS = 200_000;
const GROUPS_PER_PASS = 2000;

function bucketCount({ start, end }: Range, interval: Interval): number {
  return Math.max(0, Math.ceil((end - start) / interval.micros));
}

/** One series is held whole, so a statement with many columns gets fewer buckets. */
function mostBuckets({ computations, columns }: Plan): number {
  return Math.min(LIMITS.buckets, Math.floor(LIMITS.valuesInMemory / (2 * computations.length + columns.length)));
}

function checkBuckets(plan: Plan, range: Range): void {
  const count = bucketCount(range, plan.interval!);
  const most = mostBuckets(plan);
  if (count <= most) return;
  throw invalid(
    `max-select-buckets limit exceeded: (${count}/${most}); use a longer GROUP BY time() or a shorter time range`,
  );
}

export function keepsTime({ computations, interval }: Plan): boolean {
  return !interval && computations.length === 1 && isSelector(computations[0]!);
}

/**
 * A transform of buckets also reads the one before the range, so that the first bucket has a value, but a subquery's
 * stays `within` what the statement around it reads.
 */
function rangeFor(
  { interval, descending, zone }: Plan,
  { transforms }: Computation,
  range: Range,
  within: Range,
): Range {
  const needing = interval ? transforms.filter(({ name }) => name !== 'cumulative_sum') : [];
  // InfluxDB reads one more for each transform around it, but only as far as the window of a moving average goes.
  const most = Math.max(1, ...needing.map(({ name, parameter }) => (name === 'moving_average' ? parameter : 1)));
  for (let n = 0; n < Math.min(needing.length, most); n++) {
    range = descending
      ? { ...range, end: shiftBy(range.end, interval!.length, 1, zone) }
      : { ...range, start: shiftBy(range.start, interval!.length, -1, zone) };
  }
  return intersect(range, within);
}

/** The stretches before and after the range in which `fill(previous, 24h)` or `fill(linear, 24h)` looks for a value. */
function reaches({ fill, zone }: Plan, { start, end }: Range): [before?: Range, after?: Range] {
  if (!('reach' in fill) || !fill.reach) return [];
  const before = Number.isFinite(start) ? { start: shiftBy(start, fill.reach, -1, zone), end: start } : undefined;
  return [before, fill.kind === 'linear' ? { start: end, end: shiftBy(end, fill.reach, 1, zone) } : undefined];
}

/** All that a plan reads in order to answer for `range`. */
export function widestRange(plan: Plan, range: Range, within: Range): Range {
  let { start, end } = range;
  for (const computation of plan.computations) {
    const own = rangeFor(plan, computation, range, within);
    const [before = own, after = own] = reaches(plan, own);
    [start, end] = [Math.min(start, before.start), Math.max(end, after.end)];
  }
  return { start, end };
}

/** Works out the computations of a plan, for one feed and range. */
export class Aggregation {
  /** Computations that read the same range, by their indexes. */
  private readonly passes: { range: Range; members: number[]; starts?: number[] }[] = [];
  private extent: Promise<Range | undefined> | undefined;

  constructor(
    private readonly plan: Plan,
    private readonly run: Run,
    private readonly feed: Feed,
    private readonly range: Range,
    within: Range,
  ) {
    plan.computations.forEach((computation, n) => {
      const own = rangeFor(plan, computation, range, within);
      const pass = this.passes.find((each) => each.range.start === own.start && each.range.end === own.end);
      if (pass) pass.members.push(n);
      else this.passes.push({ range: own, members: [n] });
    });
  }

  /** How many groups to take at once. */
  get groupsPerPass(): number {
    const { interval, computations, columns } = this.plan;
    if (computations.some(({ reduction }) => ['points', 'distinct', 'top', 'bottom', 'sample'].includes(reduction)))
      return 1;
    const rows = (interval ? bucketCount(this.range, interval) : 1) * Math.max(computations.length, columns.length);
    return Math.max(1, Math.min(GROUPS_PER_PASS, Math.floor(ROWS_PER_PASS / rows)));
  }

  /** For each group, its rows in the statement's direction: a column for each computation, then the carried inputs. */
  async rowsOf(groups: readonly Group[]): Promise<Rows[]> {
    const { plan } = this;
    const tracks: Rows[][] = [];
    for (const pass of this.passes) {
      const computations = pass.members.map((n) => plan.computations[n]!);
      const reduced = await this.reduce(groups, computations, pass.range);
      const [beforeRange, afterRange] = reaches(plan, pass.range);
      const before = beforeRange && (await this.reduce(groups, computations, beforeRange));
      const after = afterRange && (await this.reduce(groups, computations, afterRange));
      computations.forEach((computation, place) => {
        const fill = this.filler(computation, pass);
        tracks[pass.members[place]!] = reduced[place]!.map((own, g) => {
          const rows = fill ? fill(own, before?.[place]![g], after?.[place]![g]) : own;
          return computation.transforms.length > 0 ? this.transformed(computation, rows) : rows;
        });
      });
    }
    const types = plan.computations.map(({ type }) => type);
    if (tracks.length === 1 && !plan.carriesInputs && !plan.descending) return tracks[0]!;
    return groups.map((_, g) => {
      const own = tracks.map((track) => track[g]!);
      const { times, columns } = joinByTime(own, plan.fill, types);
      const filled = columns.map((values, n) =>
        n < types.length ? values : nullFiller(plan.fill, plan.inputs[n - types.length]!.type)(values, times.length),
      );
      return plan.descending ? reverseRows({ times, columns: filled }) : { times, columns: filled };
    });
  }

  private async reduce(groups: readonly Group[], computations: readonly Computation[], range: Range) {
    const { plan, run, feed } = this;
    const { interval } = plan;
    const start = Number.isFinite(range.start) ? range.start : 0;
    if (interval && bucketCount(range, interval) > Math.min(MANY_BUCKETS, mostBuckets(plan))) {
      const { grid } = interval;
      const extent = await (this.extent ??= feed.extent());
      range = extent
        ? intersect(range, { start: grid.floor(extent.start), end: grid.next(grid.floor(extent.end)) })
        : range;
      if (!extent || range.start >= range.end) return computations.map(() => groups.map(() => NO_ROWS));
      checkBuckets(plan, range);
    }
    const labels = { grid: interval?.grid, start, keepsTime: keepsTime(plan) };
    return reduce({ plan, run, feed, groups, range, labels }, computations);
  }

  /** Without a lower bound, a series is filled from its first bucket with data; so it is where a subquery's comes early. */
  private filler(computation: Computation, pass: Aggregation['passes'][number]) {
    const { interval } = this.plan;
    const fill = interval && fillFor(this.plan.fill, computation);
    if (!fill) return undefined;
    return (own: Rows, before = NO_ROWS, after = NO_ROWS): Rows => {
      const known = before === after ? own : withNeighbours(own, before, after);
      if (known.times.length === 0) return own;
      const starts =
        Number.isFinite(pass.range.start) && !(own.times[0]! < interval.grid.floor(pass.range.start))
          ? (pass.starts ??= bucketStarts(interval, shownRange(this.plan, pass.range)))
          : bucketStarts(interval, shownRange(this.plan, { ...pass.range, start: known.times[0]! }));
      const filled = fillBuckets(known, starts, fill, computation.reducedType, interval.micros);
      return own.times.length > 0 || !Array.from(filled.columns[0]!).every(isNull) ? filled : own;
    };
  }

  private transformed({ transforms }: Computation, rows: Rows): Rows {
    if (rows.times.length === 0) return rows;
    const transform = transformer(transforms, 0);
    return this.plan.descending ? reverseRows(transform(reverseRows(rows))) : transform(rows);
  }
}

/** Where the range cuts a bucket, what lies inside the range comes first. */
function withNeighbours(own: Rows, before: Rows, after: Rows): Rows {
  const earlier = filterRows(before, (_, row) => before.times[row] !== own.times[0]);
  const known = concatRows([earlier, own]);
  return concatRows([known, filterRows(after, (_, row) => after.times[row] !== known.times[known.times.length - 1])]);
}

/** The part of a range whose buckets LIMIT can show, refused if they are too many to fill. */
function shownRange(plan: Plan, range: Range): Range {
  const { select, computations, descending, interval } = plan;
  if (select.limit && computations.every(({ transforms }) => transforms.length === 0)) {
    // With room for months and days that are longer than the average.
    const span = Math.ceil((select.limit + select.offset + 2) * 1.1 * interval!.micros);
    range = intersect(
      range,
      descending ? { ...range, start: range.end - span } : { ...range, end: range.start + span },
    );
  }
  checkBuckets(plan, range);
  return range;
}

/** Refuses too many buckets before anything is read, where the range alone decides their number. */
export function checkFilledBuckets(plan: Plan, range: Range): void {
  if (!plan.interval || !Number.isFinite(range.start)) return;
  if (plan.computations.some((computation) => fillFor(plan.fill, computation))) shownRange(plan, range);
}
