import type { Series } from '../engine/catalog.ts';
import type { Database } from '../engine/database.ts';
import { ALL_TIME, covers, intersect, type Range } from '../model/range.ts';
import { seriesOf } from '../query/batches.ts';
import { Caveats } from '../query/caveats.ts';
import { attributeSources } from '../query/devices.ts';
import { extentOf } from '../query/extent.ts';
import type { Filter, Query, Scan } from '../query/model.ts';
import { Changes } from './changes.ts';
import type { LaneProgress, Plan, Recipe } from './definition.ts';
import { Destinations, groupsOf } from './destinations.ts';
import { sparingFringes } from './fringe.ts';
import { jobsFor, restoreJobs } from './jobs.ts';
import type { Output } from './output.ts';
import { RangeSet, subtractAll } from './range-set.ts';
import { fieldsOf, followsExtent, reachesAcross } from './reach.ts';
import { type Job, nextSlice, rework, type Setting } from './rework.ts';
import { VALID_TIME, Windows } from './windows.ts';

/** One step of a backfill, after which live windows and other flows get their turn. */
const ROWS_PER_STEP = 500_000;
const NOTHING: Range = { start: 0, end: 0 };

function filterKeys(filter: Filter | undefined): string[] {
  if (filter?.kind === 'and' || filter?.kind === 'or') return filter.filters.flatMap(filterKeys);
  return filter?.kind === 'not' ? filterKeys(filter.filter) : filter && 'key' in filter ? [filter.key] : [];
}

function hull(a: Range, b: Range): Range {
  if (a.start >= a.end || b.start >= b.end) return a.start < a.end ? a : b;
  return { start: Math.min(a.start, b.start), end: Math.max(a.end, b.end) };
}

/** Works out rows again although nothing says that their input has changed. */
async function check(setting: Setting, jobs: readonly Job[]): Promise<void> {
  const sweep = { ...setting, isSweep: true };
  await rework(sweep, await sparingFringes(sweep, jobs));
}

/** Keeps the output of one input measurement right. */
export class Lane {
  readonly windows: Windows;
  changes: Changes;
  /** A device's description has changed, which may move series between groups. */
  devicesChanged = false;
  /** Rows of all groups that are still to be written. */
  private readonly backfill: RangeSet;
  /** The same, where stored rows may also have to go. */
  private readonly sweep: RangeSet;
  private readonly fields: Set<string>;
  /** The buckets around the selected input. Worked out anew after a removal. */
  private extent: Range | undefined;
  private covered: Range | undefined;
  private destinations: Destinations | undefined;
  /** A point in an open window may change rows that are over. */
  private reaches = true;

  constructor(
    private readonly db: Database,
    private readonly recipe: Recipe,
    readonly measurement: string,
    private readonly into: string,
    saved: Partial<LaneProgress> = {},
  ) {
    this.windows = new Windows(recipe.timing(db));
    this.changes = new Changes(this.windows);
    this.backfill = new RangeSet(saved.backfill);
    this.sweep = new RangeSet([...(saved.sweep ?? []), ...(saved.removed ?? [])]);
    this.fields = new Set(saved.fields);
    this.covered = saved.removed?.length ? undefined : saved.covered;
    const series = this.series();
    for (const rows of saved.written ?? []) for (const { id } of series) this.changes.note(this.changes.of(id), rows);
    for (const rows of saved.removed ?? []) this.changes.removals.push({ series, rows });
    this.changes.isFresh = true;
  }

  get isBackfilling(): boolean {
    return this.backfill.ranges.length + this.sweep.ranges.length > 0;
  }

  /** After a crash, the output may reflect removals that the stored progress does not. */
  forgetCoverage(): void {
    this.covered = undefined;
  }

  isDue(now: number): boolean {
    const { earliest, removals, restores, isFresh } = this.changes;
    const closed = this.windows.closedAt(now);
    const canGrow = this.covered && this.extent && this.covered.end < Math.min(closed, this.extent.end);
    const hasChanges = earliest < closed || removals.length + restores.length > 0 || (isFresh && this.reaches);
    return hasChanges || this.isBackfilling || this.devicesChanged || Boolean(canGrow);
  }

  /** Deals with all changes to windows that are over, and takes one step of any backfill. */
  async pass(output: Output, signal: AbortSignal): Promise<void> {
    const { db, changes, devicesChanged } = this;
    const plan = db.catalog.measurements.has(this.measurement) ? this.recipe.plan(db, this.measurement) : undefined;
    const groups = plan ? groupsOf(db, plan.query) : [];
    if (this.destinations?.groups !== groups) this.destinations = new Destinations(groups, this.into);
    const { destinations } = this;
    const closed = this.windows.closedAt(db.clock());
    this.changes = new Changes(this.windows);
    this.devicesChanged = false;
    try {
      const scan = { db, filter: plan?.query.filter, signal, caveats: new Caveats() };
      for (const { name } of plan?.outputs ?? []) this.fields.add(name);
      for (const name of plan?.passThrough ?? []) this.fields.add(name);
      this.reaches = plan !== undefined && (reachesAcross(plan.query) || followsExtent(plan.query));
      if (plan && devicesChanged && this.usesDevices(plan.query)) await this.sweepAll(scan);
      const extent = await this.measure(scan, plan, destinations, changes);
      const covered = intersect(extent, { start: -Infinity, end: closed });
      this.cover(plan, covered, changes);
      const setting = { scan, plan, windows: this.windows, output, covered, ownFields: this.fields };
      await rework(setting, await jobsFor(setting, destinations, changes, { closed, extent, later: this.changes }));
      await output.flush();
      await check(setting, await restoreJobs(setting, destinations, changes, closed));
      await output.flush();
      await this.step(setting, destinations, { start: closed, end: extent.end });
    } catch (error) {
      output.discard();
      this.changes.absorb(changes);
      this.devicesChanged ||= devicesChanged;
      throw error;
    }
  }

  /** Has all of history worked out again. It starts with the input, since older rows are of input that has expired. */
  async sweepAll(scan: Scan): Promise<void> {
    const fields = [...(this.db.catalog.measurements.get(this.measurement)?.fields.keys() ?? [])];
    const extent = await extentOf(scan, this.series(), fields, ALL_TIME);
    if (extent) this.sweep.add(this.windows.around({ start: extent.start, end: Infinity }));
    this.extent = undefined;
  }

  progress(): LaneProgress {
    return {
      measurement: this.measurement,
      fields: [...this.fields],
      ...this.changes.summary(),
      backfill: [...this.backfill.ranges],
      sweep: new RangeSet([...this.sweep.ranges, ...this.changes.restores.map(({ rows }) => rows)]).ranges,
      covered: this.covered,
    };
  }

  private series(): readonly Series[] {
    return this.db.catalog.measurements.get(this.measurement)?.sorted() ?? [];
  }

  private usesDevices({ filter, groupBy = [] }: Query): boolean {
    const { tags } = this.db.catalog.measurements.get(this.measurement)!;
    const keys = [...filterKeys(filter), ...groupBy].filter((key) => key !== '*');
    return keys.some((key) => !tags.has(key) || attributeSources(this.db).has(key));
  }

  /** Where the query has rows when it is run afresh. */
  private async measure(
    scan: Scan,
    plan: Plan | undefined,
    destinations: Destinations,
    changes: Changes,
  ): Promise<Range> {
    if (!plan) return (this.extent = NOTHING);
    const known = changes.removals.length > 0 ? undefined : this.extent;
    // Where no row lies beyond a group's own points, an extent that is too wide does no harm, and needs no reading.
    if (known && !followsExtent(plan.query)) return (this.extent = changes.summary().written.reduce(hull, known));
    const beyond = (within: Range): Series[] =>
      [...changes.written].flatMap(([id, { ranges }]) =>
        ranges.every((rows) => covers(within, rows)) ? [] : (destinations.bySeries.get(id)?.series ?? []),
      );
    const series = known ? beyond(known) : seriesOf(destinations.groups);
    const found = await extentOf(scan, series, fieldsOf(plan.query), plan.query.range);
    return (this.extent = hull(known ?? NOTHING, found ? this.windows.around(found) : NOTHING));
  }

  private cover(plan: Plan | undefined, covered: Range, { removals }: Changes): void {
    if (!plan || !followsExtent(plan.query)) return void (this.covered = undefined);
    const before = this.covered && this.covered.start < this.covered.end ? this.covered : undefined;
    for (const rows of subtractAll(covered, [before ?? [], this.sweep.ranges].flat())) this.backfill.add(rows);
    // Only a removal takes rows away; a clock that goes back does not.
    this.covered = before && removals.length === 0 ? hull(before, covered) : covered;
  }

  /** `open` are the rows whose windows are not over yet. They wait as changes do. */
  private async step(setting: Setting, destinations: Destinations, open: Range): Promise<void> {
    const prunes = this.sweep.ranges.length > 0;
    const pending = prunes ? this.sweep : this.backfill;
    const first = pending.ranges[0];
    if (!first) return;
    const all = [...destinations.live, ...(prunes ? destinations.orphans(setting.output) : [])];
    const range = intersect(first, prunes ? { ...VALID_TIME, end: open.start } : setting.covered);
    const slice = await nextSlice(setting, all, { range, prunes }, Math.ceil(ROWS_PER_STEP / (all.length + 1)));
    // Any series may have been behind an orphan's rows. Most have expired alike, and one stands for those.
    const expired = prunes ? this.series().filter(({ retired }) => retired.length > 0) : [];
    const anyone = [...new Map(expired.map((series) => [JSON.stringify(series.retired), series])).values()];
    const jobs = slice
      ? all.map((one) => ({ ...one, range: slice, prunes, sources: one.group?.series ?? anyone }))
      : [];
    await (prunes ? check(setting, jobs) : rework(setting, jobs));
    await setting.output.flush();
    if (slice && slice.end < range.end) return pending.dropBefore(slice.end);
    const waiting = intersect(first, open);
    if (waiting.start < waiting.end) {
      for (const id of destinations.bySeries.keys()) this.changes.note(this.changes.of(id), waiting);
    }
    pending.dropBefore(first.end);
  }
}
