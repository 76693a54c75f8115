import type { Range } from '../../model/range.ts';
import { Caveats } from '../../query/caveats.ts';
import { hasRowConditions } from '../../query/conditions.ts';
import { retiredIn } from '../../query/extent.ts';
import type { Aggregate, Group } from '../../query/model.ts';
import { runQuery } from '../../query/run.ts';
import { slicesOf } from '../../query/slices.ts';
import { release, summarizeGroups } from '../../query/summarize.ts';
import { accepts, type Computation, isSelector } from '../plan/calls.ts';
import type { Plan } from '../plan/plan.ts';
import { concatRows, filterRows, isNull, mergeRows, NO_ROWS, type Rows } from '../table.ts';
import { type Feed, type Run, StoredFeed } from './feed.ts';
import { reducerOf } from './reducers.ts';
import { isSummarized, type Labels, summaryRows } from './summary-rows.ts';

/** Some groups of a feed over one range, which is finite if there are buckets. */
export interface Task<Source extends Feed = Feed> {
  readonly plan: Plan;
  readonly run: Run;
  readonly feed: Source;
  readonly groups: readonly Group[];
  readonly range: Range;
  readonly labels: Labels;
}

/** For each computation, for each group, the rising rows of its reduction. */
type Reduced = Rows[][];

async function fromPoints(task: Task, computations: readonly Computation[]): Promise<Reduced> {
  const { plan, run, feed, groups, range, labels } = task;
  const inputs = plan.carriesInputs ? undefined : computations.flatMap(({ input, partedBy }) => [input, ...partedBy]);
  const reduced = computations.map(() => groups.map(() => NO_ROWS));
  const start = (index: number) => ({
    index,
    reducers: computations.map((computation) => reducerOf(computation, labels, plan, run.budget)),
  });
  let open: ReturnType<typeof start> | undefined;
  const close = (): void => open?.reducers.forEach((reducer, n) => (reduced[n]![open!.index] = reducer.finish()));
  for await (const page of feed.pages(groups, range, { inputs })) {
    if (!open || page.group !== groups[open.index]) {
      close();
      open = start(groups.indexOf(page.group, open?.index));
    }
    for (const reducer of open.reducers) reducer.add(page);
  }
  close();
  return reduced;
}

async function fromSummaries(task: Task<StoredFeed>, computations: readonly Computation[]): Promise<Reduced> {
  const { feed, groups, range, labels } = task;
  const fieldOf = computations.map(({ input }) => feed.fieldOf(input)!);
  const fields = [...new Set(fieldOf)];
  // An integral bridges from each bucket to the next, so its buckets cannot be taken in slices.
  const inOne = !labels.grid || computations.some(({ reduction }) => reduction === 'integral');
  const reduced = computations.map((): Rows[] => []);
  /** The parts of the one group that is being read in stretches of time. */
  const parts = computations.map((): Rows[] => []);
  for (const slice of inOne ? [task] : await slicesOf(feed.scan, groups, fields, range, labels.grid)) {
    const tables = await summarizeGroups(feed.scan, slice.groups, fields, slice.range, labels.grid);
    for (let n = 0; n < computations.length; n++) {
      const { table, bounds } = tables[fields.indexOf(fieldOf[n]!)]!;
      for (let g = 0; g < slice.groups.length; g++) {
        const rows = summaryRows(computations[n]!, table, bounds[g]!, bounds[g + 1]!, labels);
        if (slice.range.end < range.end) parts[n]!.push(rows);
        else reduced[n]!.push(parts[n]!.length > 0 ? concatRows([...parts[n]!.splice(0), rows]) : rows);
      }
    }
    release(tables);
  }
  return reduced;
}

/** Finds each selected point in the summaries, and reads only that moment for the columns beside it. */
async function selectedPoints(task: Task<StoredFeed>, computation: Computation): Promise<Rows[]> {
  const [selected] = await fromSummaries(task, [computation]);
  const reduced = [];
  for (const [g, rows] of selected!.entries()) {
    const time = rows.times[0];
    const moment =
      time === undefined ? undefined : { ...task, groups: [task.groups[g]!], range: { start: time, end: time + 1 } };
    const point = moment && (await fromPoints(moment, [computation]))[0]![0]!;
    const hasExpired = point?.times.length === 0;
    reduced.push(
      hasExpired ? { ...rows, columns: [...rows.columns, ...task.plan.inputs.map(() => [])] } : (point ?? rows),
    );
  }
  return reduced;
}

/** Asks the query model, which knows curves and what stands in for expired points. */
async function fromModel(task: Task<StoredFeed>, { input }: Computation, aggregate: Aggregate): Promise<Rows[]> {
  const { plan, run, feed, groups, range, labels } = task;
  const { db, filter, signal } = feed.scan;
  const answer = await runQuery(
    db,
    {
      measurement: feed.name,
      filter,
      groups,
      columns: [{ field: feed.fieldOf(input)!, aggregate, name: aggregate }],
      range,
      zone: plan.zone,
      grid: labels.grid,
    },
    signal,
  );
  const parts = new Map(groups.map((group): [Group, Rows[]] => [group, []]));
  for await (const chunks of answer.chunks) {
    for (const { group, times, columns } of chunks) {
      const rows = { times: labels.grid ? times : [labels.start], columns };
      parts.get(group)!.push(filterRows(rows, ([values], row) => !isNull(values![row])));
    }
  }
  for (const note of answer.caveats.notes(plan.zone)) run.context.warnings.add(note);
  return [...parts.values()].map(concatRows);
}

function hasExpiredIn({ series }: Group, range: Range): boolean {
  return retiredIn(series, range).length > 0;
}

/** Ranks from the points where they all live, and from what expiry kept of them in the other buckets. */
async function partlyExpiredRanks(task: Task<StoredFeed>, computation: Computation): Promise<Rows[]> {
  const { plan, run, feed, groups, range, labels } = task;
  const percent = Math.min(Math.max(computation.parameter, 0), 100);
  const estimated = await fromModel(task, computation, computation.reduction === 'median' ? 'median' : `p${percent}`);
  const source = { db: feed.scan.db, measurement: feed.measurement };
  const quiet = new StoredFeed(plan, source, feed.groupKeys, { ...run, caveats: new Caveats() });
  const [exact] = await fromPoints({ ...task, feed: quiet }, [computation]);
  return groups.map((group, g) => {
    const where = (rows: Rows, expired: boolean): Rows =>
      filterRows(rows, (_, row) => {
        const start = rows.times[row]!;
        return hasExpiredIn(group, labels.grid ? { start, end: labels.grid.next(start) } : range) === expired;
      });
    return mergeRows([where(exact![g]!, false), where(estimated[g]!, true)]);
  });
}

/** A subquery's tags can be counted or picked like texts, but not added up. */
function hasNoRows({ inputs }: Plan, { input, reduction }: Computation): boolean {
  return inputs[input]!.type === 'tag' && reduction !== 'count distinct' && !accepts(reduction, 'string');
}

function alone(task: Task<StoredFeed>, computation: Computation): Promise<Rows[]> | Rows[] | undefined {
  const { plan, feed, groups, range, labels } = task;
  const { reduction, input } = computation;
  if (feed.fieldOf(input) === undefined) return groups.map(() => NO_ROWS);
  if (reduction === 'increase' || reduction === 'time_weighted_mean') return fromModel(task, computation, reduction);
  if (plan.carriesInputs) {
    const isQuick = !labels.grid && isSelector(computation) && isSummarized(computation) && feed.isAsStored(input);
    return isQuick ? selectedPoints(task, computation) : undefined;
  }
  const isRank = reduction === 'median' || reduction === 'percentile';
  return isRank && groups.some((group) => hasExpiredIn(group, range))
    ? partlyExpiredRanks(task, computation)
    : undefined;
}

function fitsSummaries({ plan, feed, groups, range, labels }: Task<StoredFeed>, computation: Computation): boolean {
  // One bucket cannot be cut into slices, while pages of points bound the memory that a condition on them takes.
  if (!labels.grid && hasRowConditions(feed.scan.filter)) return false;
  if (plan.carriesInputs || !isSummarized(computation) || !feed.isAsStored(computation.input)) return false;
  // InfluxQL draws one line through all the points of a group, which no sum of its series' areas gives.
  if (computation.reduction === 'integral') return groups.every(({ series }) => series.length === 1);
  // Pooled summaries settle a tie for the greater value, but the first of booleans goes to the lesser.
  const isTieProne = computation.reduction === 'first' && computation.reducedType === 'boolean';
  return !isTieProne || groups.every((group) => group.series.length === 1 || hasExpiredIn(group, range));
}

/** Works out each reduction by the cheapest way that is exact, and those that share a way in one pass. */
export async function reduce(task: Task, computations: readonly Computation[]): Promise<Reduced> {
  const reduced: Reduced = [];
  const summarized: number[] = [];
  const pointwise: number[] = [];
  const stored = task.feed instanceof StoredFeed ? (task as Task<StoredFeed>) : undefined;
  for (const [n, computation] of computations.entries()) {
    const rows = hasNoRows(task.plan, computation)
      ? task.groups.map(() => NO_ROWS)
      : stored && alone(stored, computation);
    if (rows) reduced[n] = await rows;
    else (stored && fitsSummaries(stored, computation) ? summarized : pointwise).push(n);
  }
  for (const members of [summarized, pointwise]) {
    if (members.length === 0) continue;
    const own = members.map((n) => computations[n]!);
    const results = await (members === summarized ? fromSummaries(stored!, own) : fromPoints(task, own));
    members.forEach((n, place) => (reduced[n] = results[place]!));
  }
  return reduced;
}
