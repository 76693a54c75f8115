import { setImmediate } from 'node:timers/promises';
import type { Series } from '../engine/catalog.ts';
import type { Database } from '../engine/database.ts';
import type { View } from '../rollup/view.ts';
import type { Level } from '../time/calendar.ts';
import { Archiver } from './archive.ts';
import type { ArchiveFolder } from './archive-folder.ts';
import { SERIES_PER_SLICE, slicesOf } from './counts.ts';
import { type Day, daysOf, RESTORES } from './days.ts';
import { cutoffsOf, type DuePeriod, duePeriods, reprieveOf, RESTORE_HOLD, type Sparing } from './due.ts';
import { Expirer, noteBlocked, type Tally } from './expirer.ts';
import { governor, POLICIES, type Terms } from './policies.ts';

const PERIODS_PER_SLICE = 32;

export interface PassOptions extends Sparing {
  readonly now: number;
  /** Asked for by an operator, rather than scheduled. */
  readonly eager: boolean;
  readonly folder: ArchiveFolder;
  readonly views: Iterable<View>;
  readonly signal?: AbortSignal;
}

export interface PassReport extends Tally {
  archivedFiles: number;
}

export function emptyReport(): PassReport {
  return {
    expired: { values: 0, periods: 0 },
    archivedFiles: 0,
    waitingDays: { grace: 0, restored: 0, flows: 0 },
    blocked: [],
  };
}

/** What earlier passes have settled for a series: a level, a period and the position of its last change. */
type Settled = ReadonlySet<string>;

/** Lets a pass look only at what has come due or changed. Losing it costs one look at the gaps in the data. */
const settledByDatabase = new WeakMap<Database, Map<number, Settled>>();

interface Cohort {
  readonly terms: Terms;
  readonly settled: Settled | undefined;
  readonly series: Series[];
}

function cohortsOf(db: Database): Cohort[] {
  const termsOf = governor(db);
  const known = settledByDatabase.get(db);
  const cohorts = new Map<Terms, Map<Settled | undefined, Cohort>>();
  for (const series of db.catalog.all()) {
    const terms = termsOf(series);
    if (terms?.keep.raw === undefined) continue;
    const settled = known?.get(series.id);
    const ofTerms = cohorts.getOrInsertComputed(terms, () => new Map());
    const cohort = ofTerms.getOrInsertComputed(settled, () => ({ terms, settled, series: [] }));
    cohort.series.push(series);
  }
  return [...cohorts.values()].flatMap((ofTerms) => [...ofTerms.values()]);
}

function markOf(level: Level, period: DuePeriod): string {
  return `${level} ${period.start} ${period.position}`;
}

async function forgetOldRestores(db: Database, now: number): Promise<void> {
  const old = (): string[] =>
    [...db.records<number>(RESTORES)].filter(([, at]) => now - at >= RESTORE_HOLD).map(([day]) => day);
  if (old().length > 0) await db.commit(() => ({ records: old().map((day) => [RESTORES, day, null]) }));
}

/** Archives one database's finished days, and expires what its policies say is due. Fills in `report` as it goes. */
export async function runPass(db: Database, options: PassOptions, report: PassReport): Promise<void> {
  const { now, signal } = options;
  await db.catchUp();
  if (db.records(POLICIES).size === 0) return;
  const days = daysOf(db);
  const archiver = new Archiver(db, options.folder, signal);
  const expirer = new Expirer(db, archiver, [...options.views], report);
  const waiting = new Set<Day>();
  const isReady = (day: Day): boolean => {
    const reprieve = reprieveOf(db, day, now, options);
    if (reprieve && !waiting.has(day)) report.waitingDays[reprieve]++;
    if (reprieve) waiting.add(day);
    return !reprieve;
  };

  // What is the same for all series of the same terms is worked out once.
  const plans = new Map<Terms, { ready: [Level, DuePeriod[]][]; settled: Settled }>();
  const planOf = (terms: Terms): { ready: [Level, DuePeriod[]][]; settled: Settled } => {
    if (!plans.has(terms)) {
      const ready = [...cutoffsOf(db, terms.keep, now)].map(([level, cutoff]): [Level, DuePeriod[]] => [
        level,
        duePeriods(db, days, level, cutoff).filter((period) => period.days.map(isReady).every(Boolean)),
      ]);
      const marks = ready.flatMap(([level, periods]) => periods.map((period) => markOf(level, period)));
      plans.set(terms, { ready, settled: new Set(marks) });
    }
    return plans.get(terms)!;
  };

  // An archive that cannot be written must not hold up the series that have none.
  const failures: unknown[] = [];
  const attempt = (work: Promise<void>): Promise<unknown> => work.catch((error) => failures.push(error));
  const settledNow = new Map<number, Settled>();
  async function expireCohort({ terms, settled, series }: Cohort): Promise<void> {
    const plan = planOf(terms);
    for (const [level, periods] of plan.ready) {
      const unsettled = periods.filter((period) => !settled?.has(markOf(level, period)));
      for (const somePeriods of slicesOf(unsettled, PERIODS_PER_SLICE)) {
        for (const someSeries of slicesOf(series, SERIES_PER_SLICE)) {
          signal?.throwIfAborted();
          await expirer.expire({ terms, level, periods: somePeriods, series: someSeries });
          await setImmediate();
        }
      }
    }
    for (const { id } of series) if (!expirer.unfinished.has(id)) settledNow.set(id, plan.settled);
  }

  // A file that is written too early is only written again, so the archive need not doubt the clock.
  await attempt(archiver.writePending(days, db.clock(), options));
  for (const cohort of cohortsOf(db)) await attempt(expireCohort(cohort));
  settledByDatabase.set(db, settledNow);
  for (const reason of archiver.damage.values()) noteBlocked(report, reason);
  report.archivedFiles += archiver.filesWritten;
  if (failures.length > 0) throw failures[0];
  await forgetOldRestores(db, now);
}
