import type { Series } from '../engine/catalog.ts';
import type { Change, Database } from '../engine/database.ts';
import type { Reader } from '../engine/read/reader.ts';
import { DamagedError, quote, VarveError } from '../model/errors.ts';
import { overlaps, type Range } from '../model/range.ts';
import { ViewError, viewsOf } from '../rollup/run-view.ts';
import type { View } from '../rollup/view.ts';
import type { Level } from '../time/calendar.ts';
import { formatDate } from '../time/format-time.ts';
import { archivedOf, type Archiver, ARCHIVES, type Proof } from './archive.ts';
import { countOf, countsOf, slicesOf } from './counts.ts';
import { type Day, eachDay, unretired } from './days.ts';
import { type DuePeriod, EXPIRY_SCALES, type Reprieve } from './due.ts';
import { awaitsFlow } from './flow-progress.ts';
import { governor, type Terms } from './policies.ts';

/** What one log entry expires and the fold after it seals, unless one period of one series has more. */
const VALUES_PER_ENTRY = 1_000_000;
const MAX_BLOCKED_SHOWN = 20;

export interface Tally {
  /** Values of points that have gone, and periods of one series in which a level has. */
  readonly expired: { values: number; periods: number };
  /** Days that are old enough but must stay for now, by reason. */
  readonly waitingDays: Record<Reprieve | 'flows', number>;
  /** Why some series keep detail that is due. */
  readonly blocked: string[];
}

export function noteBlocked({ blocked }: Tally, reason: string): void {
  if (blocked.length < MAX_BLOCKED_SHOWN) blocked.push(reason);
}

interface Slice {
  readonly terms: Terms;
  readonly level: Level;
  readonly periods: readonly DuePeriod[];
  readonly series: readonly Series[];
}

/** One period of one series that is to lose a level. */
interface Item {
  readonly series: Series;
  readonly period: DuePeriod;
  /** The living values in it. */
  readonly values: number;
}

/** Joins neighbouring periods, and series that lose the same stretch. Days without data stay open for writing. */
function stretchesOf(items: readonly Item[]): { series: Series[]; periods: DuePeriod[]; range: Range }[] {
  const runs: Item[][] = [];
  for (const item of items) {
    const last = runs.at(-1)?.at(-1);
    if (last?.series === item.series && last.period.end === item.period.start) runs.at(-1)!.push(item);
    else runs.push([item]);
  }
  const stretches = new Map<string, { series: Series[]; periods: DuePeriod[]; range: Range }>();
  for (const run of runs) {
    const range = { start: run[0]!.period.start, end: run.at(-1)!.period.end };
    const key = `${range.start} ${range.end}`;
    stretches
      .getOrInsertComputed(key, () => ({ series: [], periods: run.map((item) => item.period), range }))
      .series.push(run[0]!.series);
  }
  return [...stretches.values()];
}

/** Expires slices of one database during one pass. Whatever has changed under it is left for the next. */
export class Expirer {
  /** The ids of the series in which something that was due has stayed. */
  readonly unfinished = new Set<number>();
  private readonly awaited = new Set<number>();
  private proofs = new Map<Day, Proof | undefined>();
  private unfolded = 0;

  constructor(
    private readonly db: Database,
    private readonly archiver: Archiver,
    private readonly views: readonly View[],
    private readonly tally: Tally,
  ) {}

  async expire(slice: Slice): Promise<void> {
    const { db } = this;
    const found = await db.read((reader) => slice.series.map(({ id }) => this.inspect(reader, id, slice)));
    for (const [index, result] of found.entries()) {
      if (result.isComplete) continue;
      this.unfinished.add(slice.series[index]!.id);
      if (result.blocked) noteBlocked(this.tally, result.blocked);
    }
    const items = found.flatMap((result) => result.items).filter((item) => !this.waitsForFlow(item));
    if (items.length === 0) return;
    const basis = Math.max(...slice.periods.map((period) => period.position));
    if (db.checkpoint < basis) await db.fold();
    const isArchived = slice.terms.archive && slice.level === 'raw';
    if (isArchived) await this.prove(items, slice.periods);

    const examined = new Map(items.map(({ series }) => [series.id, series]));
    for (const some of slicesOf(items, VALUES_PER_ENTRY, (item) => item.values)) {
      let taken: Item[] = [];
      try {
        const position = await db.commit(() => {
          taken = this.stillDue(some, examined, slice.terms, isArchived);
          return taken.length > 0 ? this.changeOf(taken, slice.level, isArchived) : undefined;
        });
        // A series may go on in the next entry, and its own expiry is no news.
        if (position === db.position)
          for (const { series } of taken) examined.set(series.id, db.catalog.byId(series.id)!);
      } catch (error) {
        if (!(error instanceof VarveError && error.code === 'changed_since')) throw error;
        taken = [];
      }
      if (taken.length < some.length) for (const { series } of some) this.unfinished.add(series.id);
      const values = taken.reduce((sum, item) => sum + item.values, 0);
      this.tally.expired.values += values;
      this.tally.expired.periods += taken.length;
      this.unfolded += values;
      if (this.unfolded < VALUES_PER_ENTRY) continue;
      this.unfolded = 0;
      await db.fold();
    }
  }

  /** The periods of a series that still have the level, and can do without it. */
  private inspect(
    reader: Reader,
    id: number,
    { level, periods }: Slice,
  ): { items: Item[]; isComplete: boolean; blocked?: string } {
    const series = this.db.catalog.byId(id);
    if (!series) return { items: [], isComplete: true };
    const { grids, zone } = this.db.calendar;
    const span = { start: periods[0]!.start, end: periods.at(-1)!.end };
    try {
      const counts = new Map<number, number>();
      for (const range of unretired(series, span, level)) {
        if (!periods.some((period) => overlaps(period, range))) continue;
        for (const field of series.fields) {
          for (const [start, count] of countsOf(reader, series, field, range, grids[EXPIRY_SCALES[level]])) {
            counts.set(start, (counts.get(start) ?? 0) + count);
          }
        }
      }
      const filled = periods.filter((period) => counts.has(period.start));
      // Points leave by the raw level alone, which minds their archive.
      const hasPoints = (period: Range): boolean =>
        unretired(series, period, 'raw').some((range) =>
          series.fields.some((field) => countOf(reader, series, field, range) > 0),
        );
      const due = level === 'raw' ? filled : filled.filter((period) => !hasPoints(period));
      for (const view of viewsOf(this.views, series.measurement)) {
        for (const period of due) reader.view(series, view, period, undefined);
      }
      const items = due.map((period) => ({ series, period, values: level === 'raw' ? counts.get(period.start)! : 0 }));
      return { items, isComplete: due.length === filled.length };
    } catch (error) {
      if (!(error instanceof DamagedError || error instanceof ViewError)) throw error;
      const blocked = `${quote(series.key)} keeps its ${level} level from ${formatDate(span.start, zone)}: ${error.message}`;
      return { items: [], isComplete: false, blocked };
    }
  }

  private waitsForFlow({ series, period }: Item): boolean {
    if (!awaitsFlow(this.db, period, series.measurement)) return false;
    this.unfinished.add(series.id);
    if (!this.awaited.has(period.start)) this.tally.waitingDays.flows += period.days.length;
    this.awaited.add(period.start);
    return true;
  }

  /** The proofs are kept while slices are of the same days, so that a file is read back once. */
  private async prove(items: readonly Item[], periods: readonly DuePeriod[]): Promise<void> {
    const wanted = new Map<Day, Map<number, number>>();
    for (const { series, period, values } of items) {
      const day = period.days[0]!;
      wanted.set(day, (wanted.get(day) ?? new Map<number, number>()).set(series.id, values));
    }
    this.proofs = new Map(periods.flatMap(({ days }) => days).map((day) => [day, this.proofs.get(day)]));
    await eachDay(wanted.keys(), async (day) =>
      this.proofs.set(day, await this.archiver.prove(day, wanted.get(day)!, this.proofs.get(day))),
    );
  }

  /** Runs at the moment of the commit, so that a longer policy, a rename or a new flow in between stops it. */
  private stillDue(
    items: readonly Item[],
    examined: ReadonlyMap<number, Series>,
    terms: Terms,
    isArchived: boolean,
  ): Item[] {
    const { db } = this;
    const termsOf = governor(db);
    const isProven = (day: Day): boolean => {
      const file = this.proofs.get(day)?.file;
      return file !== undefined && file === archivedOf(db, day)?.file;
    };
    const standing = new Set(
      [...examined.values()]
        .filter((series) => db.catalog.byId(series.id) === series)
        .filter((series) => JSON.stringify(termsOf(series)) === JSON.stringify(terms))
        .map(({ id }) => id),
    );
    return items.filter(
      ({ series, period }) =>
        standing.has(series.id) &&
        !awaitsFlow(db, period, series.measurement) &&
        (!isArchived || period.days.every(isProven)),
    );
  }

  private changeOf(items: readonly Item[], level: Level, isArchived: boolean): Change {
    const { db } = this;
    const days = [...new Set(items.map((item) => item.period))].flatMap((period) => period.days);
    const fileOf = (day: Day): [string, string] => [String(day.start), this.proofs.get(day)!.file];
    return {
      records: days.flatMap((day): NonNullable<Change['records']> => {
        const archived = archivedOf(db, day);
        return archived?.file && !archived.kept ? [[ARCHIVES, String(day.start), { ...archived, kept: true }]] : [];
      }),
      expiries: stretchesOf(items).map(({ series, periods, range }) => ({
        series,
        range,
        level,
        basis: Math.max(...periods.map((period) => period.position)),
        ...(isArchived && { archives: Object.fromEntries(periods.flatMap((period) => period.days.map(fileOf))) }),
      })),
    };
  }
}
