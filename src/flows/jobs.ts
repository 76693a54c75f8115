import type { Series } from '../engine/catalog.ts';
import { intersect, type Range } from '../model/range.ts';
import { hasRowConditions } from '../query/conditions.ts';
import type { Changes, Removal } from './changes.ts';
import type { Destinations } from './destinations.ts';
import { reachedRows, sparingFringes } from './fringe.ts';
import { RangeSet } from './range-set.ts';
import { followsExtent } from './reach.ts';
import type { Destination, Job, Setting } from './rework.ts';
import { VALID_TIME } from './windows.ts';

/** The stale rows of one output series. */
interface Stale {
  readonly destination: Destination;
  readonly changed: Series[];
  readonly movedTo: Series[];
  /** Those whose own windows the changes were in. */
  readonly rows: RangeSet;
}

function newStale(destination: Destination): Stale {
  return { destination, changed: [], movedTo: [], rows: new RangeSet() };
}

function staleByWrites(destinations: Destinations, { written }: Changes): Stale[] {
  const all = new Map<Destination, Stale>();
  for (const [id, { ranges }] of written) {
    const place = destinations.bySeries.get(id);
    if (!place) continue;
    const stale = all.getOrInsertComputed(place.destination, newStale);
    stale.changed.push(place.series);
    for (const rows of ranges) stale.rows.add(rows);
  }
  return [...all.values()];
}

function staleByRemovals({ scan, output }: Setting, destinations: Destinations, removals: readonly Removal[]): Stale[] {
  if (removals.length === 0) return [];
  const all = new Map<Destination, Stale>();
  const find = destinations.finder(scan.db, output);
  for (const { series, rows, movedTo = [] } of removals) {
    for (const former of series) {
      const destination = find(former);
      if (!destination) continue;
      const stale = all.getOrInsertComputed(destination, newStale);
      const place = destinations.bySeries.get(former.id);
      if (place?.destination === destination) stale.changed.push(place.series);
      stale.movedTo.push(...movedTo);
      stale.rows.add(rows);
    }
  }
  return [...all.values()];
}

/** A job for each stretch of rows that the changes reach, whether or not its windows are over. */
async function widened(
  setting: Setting,
  all: readonly Stale[],
  prunes: boolean,
): Promise<{ job: Job; stale: Stale }[]> {
  const reached = await reachedRows(
    setting,
    all.map(({ destination: { group }, changed, rows }) => ({ group, changed, rows: rows.ranges })),
  );
  return all.flatMap((stale, n) => {
    const { name, group } = stale.destination;
    const sources = stale.movedTo.length > 0 ? [...(group?.series ?? []), ...stale.movedTo] : (group?.series ?? []);
    return reached[n]!.map((range) => ({ job: { name, group, range, prunes, sources }, stale }));
  });
}

/** A delete at either end of the input takes every group's rows beyond the new ends with it. */
function* shrinkJobs({ plan, covered }: Setting, destinations: Destinations, changes: Changes): Generator<Job> {
  if (!plan || !followsExtent(plan.query) || changes.removals.length === 0) return;
  const start = changes.removals.reduce((least, { rows }) => Math.min(least, rows.start), Infinity);
  const isEmpty = covered.start >= covered.end;
  const outside = isEmpty
    ? [VALID_TIME]
    : [
        { start, end: covered.start },
        { start: covered.end, end: VALID_TIME.end },
      ];
  for (const range of outside) {
    for (const destination of destinations.live) yield { ...destination, range, prunes: true, sources: [] };
  }
}

/** What the changes call for now. `later` gets what must wait for a window to be over. */
export async function jobsFor(
  setting: Setting,
  destinations: Destinations,
  changes: Changes,
  { closed, extent, later }: { closed: number; extent: Range; later: Changes },
): Promise<Job[]> {
  const due = ({ job, stale: { changed } }: { job: Job; stale: Stale }): Job => {
    const waiting = intersect(job.range, { start: closed, end: extent.end });
    if (waiting.start < waiting.end) {
      for (const { id } of changed.length > 0 ? changed : job.sources.slice(0, 1)) later.note(later.of(id), waiting);
    }
    return { ...job, range: intersect(job.range, job.prunes ? { start: -Infinity, end: closed } : setting.covered) };
  };
  // A correction may take a point out of a condition on values, and its row with it.
  const isConditional = hasRowConditions(setting.plan?.query.filter);
  const writesRemove = isConditional || Boolean(setting.plan?.canLoseValues);
  const written = (await widened(setting, staleByWrites(destinations, changes), writesRemove)).map((one) =>
    isConditional ? { ...due(one), corrected: one.stale.rows.ranges } : due(one),
  );
  const removed = await widened(setting, staleByRemovals(setting, destinations, changes.removals), true);
  return [
    ...shrinkJobs(setting, destinations, changes),
    ...(await sparingFringes(setting, written)),
    ...removed.map(due),
  ];
}

/** The rows that restored input bears on. */
export async function restoreJobs(
  setting: Setting,
  destinations: Destinations,
  { restores }: Changes,
  closed: number,
): Promise<Job[]> {
  const { covered } = setting;
  // Earlier rows may be of input that has expired altogether. Later ones may be left from before a delete.
  const checked = covered.start < covered.end ? { ...covered, end: closed } : covered;
  const restored = await widened(setting, staleByRemovals(setting, destinations, restores), true);
  return restored.flatMap(({ job }) => (job.group ? { ...job, range: intersect(job.range, checked) } : []));
}
