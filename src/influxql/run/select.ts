import { compareText } from '../../model/compare.ts';
import { ALL_TIME, intersect, type Range } from '../../model/range.ts';
import { Caveats } from '../../query/caveats.ts';
import type { Group } from '../../query/model.ts';
import type { Context } from '../context.ts';
import type { Plan } from '../plan/plan.ts';
import type { Source, StoredSource } from '../plan/sources.ts';
import type { Condition } from '../plan/time-range.ts';
import type { Paging } from '../syntax/ast.ts';
import {
  concatRows,
  copyRows,
  mergeRows,
  type Heading,
  type Piece,
  type Rows,
  sliceRows,
  type Table,
  type Value,
  type Values,
} from '../table.ts';
import { Aggregation, checkFilledBuckets, keepsTime, widestRange } from './aggregate.ts';
import { type Feed, type Run, StoredFeed } from './feed.ts';
import { isFillable, joinByTime, nullFiller } from './fill.ts';
import { HeldFeed, subqueryReader } from './held-feed.ts';
import { Budget } from './reducers.ts';
import { transformer } from './transforms.ts';

/** Pieces are handed on once they hold this many rows, so that many small series do not cost a promise each. */
const ROWS_PER_BATCH = 8192;
/** Thousands of columns can be worked out from one field, so a page that was small to read can be huge to show. */
const VALUES_PER_BATCH = 2 ** 19;

/** The SELECT clause's columns, from those of the computations and inputs. */
function project(plan: Plan, heading: Heading, { times, columns }: Rows): Piece {
  const projected = plan.columns.map(({ formula }): Values => {
    if (formula.column !== undefined) return columns[formula.column]!;
    const values: Value[] = [];
    for (let row = 0; row < times.length; row++) values.push(formula.at(columns, row));
    return values;
  });
  return { heading, times, columns: projected };
}

/** Makes the rows of one series from its pages, for a statement whose every row comes from one point. */
function pointwise(plan: Plan): (page: Rows) => Rows {
  const { computations, inputs, fill, descending } = plan;
  if (computations.length === 0) {
    const fillers = inputs.map(({ type }) => nullFiller(fill, type));
    return ({ times, columns }) => ({ times, columns: fillers.map((filler, n) => filler(columns[n]!, times.length)) });
  }
  const transforms = computations.map((computation) => transformer(computation.transforms, computation.input));
  const types = computations.map(({ type }) => type);
  return (page) => {
    const tracks = transforms.map((transform) => transform(page));
    return joinByTime(tracks, fill, types, descending ? -1 : 1);
  };
}

/** Cuts a page after every `size` rows, but never between the points of one moment, which transforms join. */
function* partsOf(page: Rows, size: number): Iterable<Rows> {
  const { times } = page;
  for (let from = 0, to = size; from < times.length; from = to, to += size) {
    while (to < times.length && times[to] === times[to - 1]) to++;
    yield sliceRows(page, from, to);
  }
}

async function* pointRows(plan: Plan, feed: Feed, groups: readonly Group[], range: Range): AsyncIterable<Piece[]> {
  const { select, computations, descending } = plan;
  const last = select.limit ? select.offset + select.limit : Infinity;
  // How many points a transform needs for its rows is not known, so each series is read until it has enough.
  const stopsEarly = computations.length > 0 && select.limit > 0;
  const limit = select.limit && !stopsEarly ? last : undefined;
  const mostRows = Math.ceil(VALUES_PER_BATCH / (plan.columns.length + computations.length));
  let batch: Piece[] = [];
  let held = 0;
  let open: { group: Group; heading: Heading; make: (page: Rows) => Rows; seen: number } | undefined;
  for (const some of stopsEarly ? groups.map((group) => [group]) : [groups]) {
    for await (const page of feed.pages(some, range, { descending, limit })) {
      const { group } = page;
      if (open?.group !== group)
        open = { group, heading: { name: feed.name, tags: group.tags }, make: pointwise(plan), seen: 0 };
      for (const part of partsOf(page, mostRows)) {
        const made = open.make(part);
        const rows = sliceRows(made, select.offset - open.seen, last - open.seen);
        open.seen += made.times.length;
        if (rows.times.length > 0) batch.push(project(plan, open.heading, rows));
        if ((held += rows.times.length) >= Math.min(ROWS_PER_BATCH, mostRows)) {
          yield batch;
          [batch, held] = [[], 0];
        }
      }
      if (stopsEarly && open.seen >= last) break;
    }
  }
  if (batch.length > 0) yield batch;
}

async function* aggregateRows(plan: Plan, name: string, groups: readonly Group[], aggregation: Aggregation) {
  const { limit, offset } = plan.select;
  const { groupsPerPass } = aggregation;
  for (let from = 0; from < groups.length; from += groupsPerPass) {
    const some = groups.length <= groupsPerPass ? groups : groups.slice(from, from + groupsPerPass);
    const all = await aggregation.rowsOf(some);
    const batch = [];
    for (let g = 0; g < some.length; g++) {
      const rows = sliceRows(all[g]!, offset, limit ? offset + limit : Infinity);
      if (rows.times.length > 0) batch.push(project(plan, { name, tags: some[g]!.tags }, rows));
    }
    yield batch;
  }
}

function selectsOnePoint(source: Source): boolean {
  return 'select' in source && keepsTime(source) && isFillable(source.computations[0]!);
}

async function heldFeeds(plan: Plan, run: Run, keys: readonly string[], range: Range): Promise<Feed[]> {
  const feeds = new Map<string, HeldFeed>();
  const add = ({ name, tags }: Heading, rows: Rows): void => {
    if (rows.times.length === 0) return;
    run.budget.hold(rows);
    feeds.getOrInsertComputed(name, () => new HeldFeed(name, keys, range)).add(tags, copyRows(rows));
  };
  for (const source of plan.sources) {
    if ('db' in source) {
      const feed = new StoredFeed(plan, source, keys, run);
      for await (const page of feed.pages(feed.groups, range, {}))
        add({ name: feed.name, tags: page.group.tags }, page);
    } else {
      const read = subqueryReader(plan, source);
      for await (const batch of runPlan(source, run, range, keys))
        for (const piece of batch) add(piece.heading, read(piece));
    }
  }
  // Unless asked for an order, InfluxDB lists the points that a subquery selects by their groups, not by their times.
  const listsSelected = plan.computations.length === 0 && plan.sources.every(selectsOnePoint);
  const keepsGroupOrder = listsSelected && !plan.select.order;
  for (const feed of feeds.values()) feed.close(plan.descending, keepsGroupOrder ? concatRows : mergeRows);
  return [...feeds.values()];
}

/** Stored measurements are read as the answer is taken, unless two share a name and so make one series. */
function canStream(sources: Plan['sources']): sources is readonly StoredSource[] {
  const names = sources.map((source) => ('db' in source ? source.measurement.name : undefined));
  return !names.includes(undefined) && (names.length === 1 || new Set(names).size === names.length);
}

/** SLIMIT and SOFFSET count series in InfluxDB's order: by the keys of the tags that they have, then by the values. */
function pageOfGroups(groups: readonly Group[], { limit, offset }: Paging): Group[] {
  const ranked = groups.map((group) => {
    const keys = Object.keys(group.tags).filter((key) => group.tags[key] !== '');
    return { group, rank: [...keys, ...keys.map((key) => group.tags[key])].join('|') };
  });
  const page = ranked.toSorted((a, b) => compareText(a.rank, b.rank)).slice(offset, limit ? offset + limit : undefined);
  const chosen = new Set(page.map(({ group }) => group));
  return groups.filter((group) => chosen.has(group));
}

/** A subquery keeps to the range of the statement around it, and is grouped by its tags too. */
async function* runPlan(plan: Plan, run: Run, within: Range, outerKeys: readonly string[]): AsyncIterable<Piece[]> {
  const { sources, descending, computations, select } = plan;
  let range = intersect(plan.condition.range, within);
  if (plan.interval && range.end === Infinity && computations.length > 0)
    range = { ...range, end: run.context.now + 1 };
  checkFilledBuckets(plan, range);
  if (range.start >= range.end || plan.inputs.every(({ type }) => !type)) return;
  const keys = outerKeys.length > 0 ? [...new Set([...plan.groupKeys, ...outerKeys])].toSorted() : plan.groupKeys;
  const widest = widestRange(plan, range, within);
  const feeds = canStream(sources)
    ? sources.map((source) => new StoredFeed(plan, source, keys, run))
    : await heldFeeds(plan, run, keys, widest);
  const isPointwise = computations.every(({ reduction }) => reduction === 'points');
  const { limit, offset } = select.seriesPaging;
  for (const feed of feeds.toSorted((a, b) => (descending ? -1 : 1) * compareText(a.name, b.name))) {
    let { groups } = feed;
    if (limit || offset) groups = pageOfGroups(await feed.living(widest), select.seriesPaging);
    if (descending) groups = groups.toReversed();
    if (isPointwise) yield* pointRows(plan, feed, groups, widest);
    else yield* aggregateRows(plan, feed.name, groups, new Aggregation(plan, run, feed, range, within));
  }
}

/** `time > x` starts a nanosecond after x, and an aggregate without buckets is labelled so. */
function fineStartOf(plan: Plan, outer?: Condition): Table['fineStart'] {
  const condition = outer && outer.range.start > plan.condition.range.start ? outer : plan.condition;
  if (plan.interval) return undefined;
  if (keepsTime(plan) || plan.computations.every(({ reduction }) => reduction === 'points')) {
    const [source] = plan.sources;
    return source && 'select' in source ? fineStartOf(source, condition) : undefined;
  }
  return condition.nanosEarlier ? { time: condition.range.start, nanosEarlier: condition.nanosEarlier } : undefined;
}

export function runSelect(plan: Plan, context: Context, within = ALL_TIME): Table {
  const run = { context, caveats: new Caveats(), budget: new Budget() };
  const { timeName, columns, zone } = plan;
  const batches = runPlan(plan, run, within, []);
  return { timeName, columns, zone, fineStart: fineStartOf(plan), batches, notes: () => run.caveats.notes(zone) };
}
