import { join, resolve } from 'node:path';
import pLimit from 'p-limit';
import type { Logger } from 'pino';
import { z } from 'zod';
import type { Database } from '../engine/database.ts';
import type { Engine } from '../engine/engine.ts';
import { releaseAbandonedHolds } from '../engine/snapshot.ts';
import { messageOf, UnavailableError } from '../model/errors.ts';
import type { Range } from '../model/range.ts';
import { approximateMicros, parseDuration } from '../time/duration.ts';
import { type Clock, DAY, MS } from '../time/units.ts';
import { type ArchiveFolder, DiskFolder } from './archive-folder.ts';
import { DEFAULT_GRACE, RESTORE_HOLD } from './due.ts';
import { emptyReport, type PassReport, runPass } from './pass.ts';
import { restoreRange, type RestoreReport } from './restore.ts';
import { monotonicClock, PROBATION, SteadyClock } from './steady-clock.ts';

const LEASE = 'retention';
/** Well within the time for which a lease is given. */
const LEASE_RENEWAL_MS = 5000;
const FIRST_PASS_MS = 1000;

const micros = (text: string): number => approximateMicros(parseDuration(text));
const duration = z.string().regex(/^\d{1,5}[smhd]$/, 'expected a duration such as 30s, 5m, 1h or 1d');

/** This part's keys of the configuration file. */
export const retentionConfig = z.object({
  archive: z.strictObject({ dir: z.string().min(1).optional() }).optional(),
  expiry: z
    .strictObject({
      every: duration.refine((text) => /^0*[1-9]/.test(text), 'expected at least 1s').optional(),
      grace: duration.optional(),
    })
    .optional(),
});

export interface PassOutcome extends PassReport {
  /** A database each, at most. Nothing that they concern has expired. */
  readonly errors: { db: string; error: unknown }[];
  /** Set if the pass went by an earlier time than the system's. */
  readonly clockWarning?: string;
}

interface PassRequest {
  readonly grace?: number;
  readonly databases?: readonly Database[];
  /** The operator has checked the system's clock, so a gap in it was no jump. */
  readonly trustClock?: boolean;
}

interface Totals {
  passes: number;
  failedPasses: number;
  /** Values, of which a point has one a field. */
  pointsExpired: number;
  archivedFiles: number;
}

export interface RetentionStatus extends Totals {
  readonly archiveDir: string;
  readonly lastPassAt?: string;
  readonly lastPass?: Partial<PassReport>;
  /** These two tell of the last pass alone. */
  readonly lastError?: string;
  readonly errors: { db: string; error: string }[];
  readonly clockWarning?: string;
}

const iso = (time: number): string => new Date(time / MS).toISOString();

/** Runs the scheduled pass, and keeps passes and restores of this instance from overlapping. */
export class Retention {
  readonly folder: ArchiveFolder;
  private readonly clock: SteadyClock;
  private readonly oneAtATime = pLimit(1);
  private readonly stopping = new AbortController();
  private readonly totals: Totals = { passes: 0, failedPasses: 0, pointsExpired: 0, archivedFiles: 0 };
  private last?: { at: number; outcome: PassOutcome };
  private timer?: NodeJS.Timeout;

  constructor(
    readonly engine: Engine,
    readonly config: z.infer<typeof retentionConfig> & { dataDir: string },
    readonly log: Logger,
    private readonly monotonic: Clock = monotonicClock,
  ) {
    this.folder = new DiskFolder(resolve(config.archive?.dir ?? join(config.dataDir, 'archive')));
    this.clock = new SteadyClock(engine.store, engine.clock, monotonic);
  }

  start(): void {
    const every = micros(this.config.expiry?.every ?? '5m');
    let nextPass = 0;
    const tick = async (): Promise<void> => {
      if (!(await this.engine.lease(LEASE)) || this.monotonic() < nextPass) return;
      nextPass = Infinity;
      await this.scheduledPass().finally(() => (nextPass = this.monotonic() + every));
    };
    const schedule = (delayMs: number): void => {
      this.timer = setTimeout(() => {
        schedule(Math.min(LEASE_RENEWAL_MS, every / MS));
        tick().catch((error: unknown) => {
          if (!this.stopping.signal.aborted) this.log.warn({ err: error }, 'retention pass not run');
        });
      }, delayMs).unref();
    };
    schedule(FIRST_PASS_MS);
    // However short this run is, the next one can tell a jump. The first pass reports a failure.
    this.oneAtATime(() => this.clock.now()).catch(() => undefined);
  }

  /** Ends a pass or a restore at its next slice. */
  async stop(): Promise<void> {
    clearTimeout(this.timer);
    this.stopping.abort(new UnavailableError('stopping', 'The service is stopping. Ask again once it has started.'));
    await this.oneAtATime(() => {});
  }

  scheduledPass(): Promise<PassOutcome> {
    return this.pass({ eager: false });
  }

  /** A pass that an operator asks for. */
  expire(options: PassRequest = {}): Promise<PassOutcome> {
    return this.pass({ ...options, eager: true });
  }

  restore(db: Database, range: Range): Promise<RestoreReport> {
    return this.oneAtATime(() => restoreRange(db, range, this.folder, this.stopping.signal));
  }

  status(): RetentionStatus {
    const { errors = [], ...report } = this.last?.outcome ?? {};
    const lastError = errors[0] && messageOf(errors[0].error);
    return {
      ...this.totals,
      archiveDir: this.folder.path,
      lastPassAt: this.last && iso(this.last.at),
      lastPass: this.last && report,
      lastError: lastError ?? this.last?.outcome.blocked[0],
      errors: errors.map(({ db, error }) => ({ db, error: messageOf(error) })),
      clockWarning: this.clockWarning(),
    };
  }

  private clockWarning(): string | undefined {
    const { doubt } = this.clock;
    return (
      doubt &&
      `The clock has jumped, or the service was down, so expiry goes by ${iso(doubt.time)} for another ` +
        `${Math.ceil((PROBATION - doubt.doubtedFor) / DAY)} days. If it is ${iso(this.engine.clock())} now, end this ` +
        'with varve policy run --trust-clock, or POST /api/v1/expire {"trustClock": true}.'
    );
  }

  private pass(options: PassRequest & { eager: boolean }): Promise<PassOutcome> {
    const { engine, folder, config, totals } = this;
    const { eager, grace = config.expiry?.grace === undefined ? DEFAULT_GRACE : micros(config.expiry.grace) } = options;
    // Only a short grace that is asked for shortens the hold on restores; a configured one does not.
    const hold = (options.grace ?? Infinity) < DEFAULT_GRACE ? grace : RESTORE_HOLD;
    const { signal } = this.stopping;
    return this.oneAtATime(async () => {
      signal.throwIfAborted();
      const outcome: PassOutcome = {
        ...emptyReport(),
        errors: [],
      };
      const attempt = (db: string, work: () => Promise<void>): Promise<unknown> =>
        work().catch((error: unknown) => outcome.errors.push({ db, error }));
      await attempt('*', async () => {
        const now = await this.clock.now({ believeSystem: options.trustClock });
        const views = [...engine.views.values()];
        for (const db of options.databases ?? (await engine.databases())) {
          await attempt(db.name, () => releaseAbandonedHolds(engine.store, db));
          await attempt(db.name, () => runPass(db, { now, grace, hold, eager, folder, views, signal }, outcome));
        }
        if (outcome.expired.periods > 0 && !signal.aborted) await engine.flush();
      });
      this.last = { at: engine.clock(), outcome };
      totals.passes++;
      totals.failedPasses += Number(outcome.errors.length > 0);
      totals.pointsExpired += outcome.expired.values;
      totals.archivedFiles += outcome.archivedFiles;
      if (!signal.aborted) this.logOutcome(outcome);
      return { ...outcome, clockWarning: this.clockWarning() };
    });
  }

  private logOutcome({ errors, blocked, expired, archivedFiles }: PassOutcome): void {
    for (const { db, error } of errors) this.log.error({ db, err: error }, 'expiry stopped');
    if (blocked.length > 0) this.log.warn({ blocked }, 'some detail cannot expire');
    if (expired.periods + archivedFiles > 0) this.log.info({ expired, archivedFiles }, 'retention pass');
  }
}
