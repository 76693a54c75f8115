import type { Series } from '../engine/catalog.ts';
import { intersect, type Range } from '../model/range.ts';
import { SERIES_PER_READ } from '../query/batches.ts';
import { hasRowConditions } from '../query/conditions.ts';
import { pace } from '../query/pace.ts';
import type { Changes } from './changes.ts';
import type { Destinations } from './destinations.ts';
import { RangeSet } from './range-set.ts';
import { followsExtent, reach, reachesAcross } from './reach.ts';
import type { Destination, Job, Setting } from './rework.ts';
import { trail } from './trail.ts';
import { VALID_TIME } from './windows.ts';

/** The stale rows of one output series. */
interface Stale {
  readonly destination: Destination;
  readonly prunes: boolean;
  readonly changed: Series[];
  readonly movedTo: Series[];
  rows: RangeSet;
}

function gather({ scan, plan, output }: Setting, destinations: Destinations, changes: Changes): Stale[] {
  const [kept, pruned] = [new Map<Destination, Stale>(), new Map<Destination, Stale>()];
  const staleOf = (destination: Destination, prunes: boolean): Stale => {
    const all = prunes ? pruned : kept;
    if (!all.has(destination))
      all.set(destination, { destination, prunes, changed: [], movedTo: [], rows: new RangeSet() });
    return all.get(destination)!;
  };
  // A correction may take a point out of a condition on values, and its row with it.
  const writesRemove = hasRowConditions(plan?.query.filter) || Boolean(plan?.canLoseValues);
  for (const [id, { ranges }] of changes.written) {
    const place = destinations.bySeries.get(id);
    if (!place) continue;
    const stale = staleOf(place.destination, writesRemove);
    stale.changed.push(place.series);
    for (const rows of ranges) stale.rows.add(rows);
  }
  const find = changes.removals.length > 0 ? destinations.finder(scan.db, output) : undefined;
  for (const { series, rows, movedTo = [] } of changes.removals) {
    for (const former of series) {
      const destination = find!(former);
      if (!destination) continue;
      const stale = staleOf(destination, true);
      const place = destinations.bySeries.get(former.id);
      if (place?.destination === destination) stale.changed.push(place.series);
      stale.movedTo.push(...movedTo);
      stale.rows.add(rows);
    }
  }
  return [...kept.values(), ...pruned.values()];
}

async function widen({ scan, plan, windows }: Setting, all: readonly Stale[]): Promise<void> {
  if (!plan || !(reachesAcross(plan.query) || plan.rowsBefore)) return;
  for (let from = 0; from < all.length; from += SERIES_PER_READ) {
    const some = all.slice(from, from + SERIES_PER_READ);
    const widened = await scan.db.read((reader) =>
      some.map(({ destination: { group }, changed, rows }) =>
        rows.ranges.flatMap((range) => {
          if (!group) return VALID_TIME;
          const reached = reach(scan, reader, plan.query, windows, { members: group.series, changed }, range);
          return [reached, ...trail(scan, reader, plan, group, reached.end, 'from')];
        }),
      ),
    );
    some.forEach((stale, n) => (stale.rows = new RangeSet(widened[n])));
    await pace(scan);
  }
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
  const all = gather(setting, destinations, changes);
  await widen(setting, all);
  const jobs = [...shrinkJobs(setting, destinations, changes)];
  const open = { start: closed, end: extent.end };
  for (const { destination, prunes, changed, movedTo, rows } of all) {
    const { name, group } = destination;
    const sources = movedTo.length > 0 ? [...(group?.series ?? []), ...movedTo] : (group?.series ?? []);
    for (const stale of rows.ranges) {
      const range = intersect(stale, prunes ? { start: -Infinity, end: closed } : setting.covered);
      jobs.push({ name, group, range, prunes, sources });
      const waiting = intersect(stale, open);
      if (waiting.start >= waiting.end) continue;
      for (const { id } of changed.length > 0 ? changed : sources.slice(0, 1)) later.note(later.of(id), waiting);
    }
  }
  return jobs;
}
