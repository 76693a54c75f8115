import type { Batch } from '../../model/batch.ts';
import { ConflictError, NotFoundError, quote } from '../../model/errors.ts';
import { intersect, type Range } from '../../model/range.ts';
import type { SeriesName } from '../../model/series-key.ts';
import type { Level } from '../../time/calendar.ts';
import { formatDate } from '../../time/format-time.ts';
import { DAY } from '../../time/units.ts';
import { survivorOf, unitOf } from '../fold/seal.ts';
import type { Deletion } from '../log/applied-entry.ts';
import { WHOLE_HISTORY } from '../log/entry.ts';
import { HOLDS_TABLE, type RecordChange } from '../records.ts';
import type { Replica } from '../replica.ts';
import { Series } from '../series.ts';
import type { Draft } from './draft.ts';
import { checkCutsNoSummary, retiredWith, retiredWithout } from './retired.ts';

export interface Expiry {
  readonly series: readonly Series[];
  /** Whole days for `raw` and `hour`, whole months for `day`, whole years otherwise. */
  readonly range: Range;
  /** The level that goes, with everything beneath it. */
  readonly level: Level;
  /** The checkpoint at which the caller looked at the range. It is refused if a day of it has changed since. */
  readonly basis: number;
  /** The archive file of each day, by the day's start. */
  readonly archives?: Readonly<Record<string, string>>;
}

/** What one log entry does, all or nothing, in this order. */
export interface Change {
  readonly records?: readonly RecordChange[];
  readonly renames?: readonly { readonly series: Series; readonly to: SeriesName }[];
  /** With `drop`, all of a series goes, and the catalog forgets it. */
  readonly deletes?: readonly (Deletion & { readonly drop?: boolean })[];
  readonly expiries?: readonly Expiry[];
  /** Series whose summaries are to be made again from their living points. */
  readonly rebuilds?: readonly Series[];
  readonly batch?: Batch;
}

/** The starts of the days in a range that have ever had data. */
function daysWithData({ days, calendar }: Replica, range: Range): number[] {
  const { day } = calendar.grids;
  if ((range.end - range.start) / DAY > days.size) {
    return Array.from(days.keys(), Number).filter((start) => start < range.end && day.next(start) > range.start);
  }
  const starts = [];
  for (let start = day.floor(range.start); start < range.end; start = day.next(start))
    if (days.has(String(start))) starts.push(start);
  return starts;
}

/** The caller's objects may be older than the draft's. Those dropped meanwhile are left out. */
function present(draft: Draft, series: readonly Series[]): Series[] {
  return series.flatMap(({ id }) => draft.catalog.byId(id) ?? []);
}

function addRename(draft: Draft, old: Series, to: SeriesName): void {
  const [series] = present(draft, [old]);
  if (!series) throw new NotFoundError('unknown_series', `There is no series ${quote(old.key)} any more.`);
  if (draft.catalog.byKey(to.key)) {
    throw new ConflictError(
      'series_exists',
      `The series ${quote(to.key)} exists already. Choose another name, or delete it first.`,
    );
  }
  draft.catalog.claimTypes(to.measurement, series.schema);
  draft.catalog.put(series.id, new Series(series.id, to, series.schema, series.retired));
  draft.former.push([series.id, series]);
  // Views choose their series by measurement, and may read tags.
  draft.edits.push({ series: [series.id], edit: { kind: 'rebuild', ...WHOLE_HISTORY } });
}

function addDelete(draft: Draft, deletion: Deletion & { drop?: boolean; isExpiry?: boolean }): void {
  const { drop, isRestore, isExpiry } = deletion;
  const range = drop ? WHOLE_HISTORY : intersect(deletion.range, WHOLE_HISTORY);
  const all = present(draft, deletion.series);
  if (range.start >= range.end || all.length === 0) return;
  for (const series of all) {
    checkCutsNoSummary(series, range, draft.replica.calendar);
    if (drop) {
      draft.catalog.put(series.id, null);
      draft.former.push([series.id, series]);
    } else if (series.retired.some(({ start, end }) => start < range.end && end > range.start)) {
      draft.catalog.put(series.id, new Series(series.id, series, series.schema, retiredWithout(series.retired, range)));
    }
  }
  if (!isExpiry) for (const day of daysWithData(draft.replica, range)) draft.days.add(day);
  draft.edits.push({ series: all.map(({ id }) => id), edit: { kind: 'delete', ...range, isRestore, isExpiry } });
}

function addExpiry(draft: Draft, { series, range: { start, end }, level, basis, archives }: Expiry): void {
  const { replica } = draft;
  const survivor = survivorOf(level);
  const grid = replica.calendar.grids[unitOf(survivor ?? 'year')];
  if (grid.floor(start) !== start || grid.floor(end) !== end)
    throw new RangeError(`The ${level} level expires only in whole periods.`);
  if (basis > replica.checkpoint) throw new RangeError('An expiry must rest on a position that has been folded.');
  // A backup replays the log from its hold, and a head must never have points along with their expiry.
  const settled = Math.min(basis, ...replica.records.table<number>(HOLDS_TABLE).values());
  const changed = daysWithData(replica, { start, end }).find(
    (day) => draft.days.has(day) || replica.days.get(String(day))!.position > settled,
  );
  if (changed !== undefined) {
    throw new ConflictError(
      'changed_since',
      `${formatDate(changed, replica.calendar.zone)} has changed since it was found due to expire.`,
    );
  }
  if (!survivor) return addDelete(draft, { series, range: { start, end }, isExpiry: true });
  const all = present(draft, series);
  for (const one of all)
    draft.catalog.put(
      one.id,
      new Series(one.id, one, one.schema, retiredWith(one.retired, { start, end, level: survivor })),
    );
  draft.edits.push({ series: all.map(({ id }) => id), edit: { kind: 'expire', start, end, level, archives } });
}

export function addChange(draft: Draft, change: Change): void {
  // What is applied here must equal what other instances, and a restart, will read from the log.
  for (const record of change.records ?? []) draft.records.push(JSON.parse(JSON.stringify(record)) as RecordChange);
  for (const { series, to } of change.renames ?? []) addRename(draft, series, to);
  for (const deletion of change.deletes ?? []) addDelete(draft, deletion);
  for (const expiry of change.expiries ?? []) addExpiry(draft, expiry);
  if (change.rebuilds?.length) {
    draft.edits.push({
      series: present(draft, change.rebuilds).map(({ id }) => id),
      edit: { kind: 'rebuild', ...WHOLE_HISTORY },
    });
  }
  if (change.batch) draft.addBatch(change.batch, false);
}
