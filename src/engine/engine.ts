import type { Logger } from 'pino';
import { ConflictError, messageOf, NotFoundError, quote, UnavailableError } from '../model/errors.ts';
import { loadViews } from '../rollup/load-views.ts';
import type { View } from '../rollup/view.ts';
import type { Store } from '../store/store.ts';
import { type Clock, SECOND, systemClock } from '../time/units.ts';
import { Zone } from '../time/zone.ts';
import { splitName, withDatabase, withDefault, withoutDatabase } from './database-list.ts';
import type { Database } from './database.ts';
import { runFoldJob } from './fold/run-job.ts';
import { WorkerRunner } from './fold/worker-runner.ts';
import type { Counters, Host } from './host.ts';
import { Leases } from './lease.ts';
import { TreeCache } from './read/tree.ts';
import { DAYS_TABLE, SETTINGS_TABLE } from './records.ts';
import { Registry } from './registry.ts';
import { DEFAULT_TUNING, type Tuning } from './tuning.ts';
import { Upkeep } from './upkeep.ts';

export interface EngineOptions {
  readonly store: Store;
  /** Keeps the logs in files, which is faster than in the store, but only for a store with one owner. */
  readonly logDirectory?: string;
  readonly clock?: Clock;
  readonly views?: readonly View[];
  readonly viewsDirectory?: string;
  /** Folds on a second thread, which runs compiled code only, and loads its views from `viewsDirectory`. */
  readonly foldInWorker?: boolean;
  readonly logger?: Logger;
  readonly tuning?: Partial<Tuning>;
}

export interface EngineMetrics extends Counters {
  readonly headBytes: number;
  readonly cacheBytes: number;
  /** The age of the oldest entry that is not yet folded. */
  readonly foldLagSeconds: number;
  readonly lastError?: string;
}

/** The databases of one store, and the work that they need in the background. */
export class Engine {
  readonly store: Store;
  readonly clock: Clock;
  readonly views: ReadonlyMap<string, View>;
  readonly registry: Registry;
  private readonly host: Host;
  private readonly worker: WorkerRunner | undefined;
  private readonly upkeep: Upkeep;
  private lastError: string | undefined = undefined;
  private isClosed = false;

  private constructor(
    private readonly options: EngineOptions,
    views: readonly View[],
  ) {
    const { store, clock = systemClock } = options;
    const tuning = { ...DEFAULT_TUNING, ...options.tuning };
    [this.store, this.clock, this.views] = [store, clock, new Map(views.map((view) => [view.name, view]))];
    this.worker = options.foldInWorker ? new WorkerRunner(store, options.viewsDirectory) : undefined;
    this.host = {
      store,
      clock,
      tuning,
      views: this.views,
      leases: new Leases(store, clock),
      cache: new TreeCache(tuning.cacheBytes),
      counters: { pointsWritten: 0, valuesWritten: 0, folds: 0, storeErrors: 0 },
      runFold: (job) => this.worker?.run(job) ?? runFoldJob(job, store, views),
      report: (what, error) => this.report(what, error),
    };
    this.registry = new Registry(this.host, options.logDirectory, options.logger);
    this.upkeep = new Upkeep(this.host, this.registry, this.worker);
  }

  static async open(options: EngineOptions): Promise<Engine> {
    const loaded = options.viewsDirectory === undefined ? [] : await loadViews(options.viewsDirectory);
    const engine = new Engine(options, [...(options.views ?? []), ...loaded]);
    for (const { name, loadError } of loaded) if (loadError) engine.report(`The view ${quote(name)}`, loadError);
    try {
      await engine.registry.refresh();
      await engine.registry.openAll();
      await engine.registry.checkListIsWhole();
    } catch (error) {
      await engine.close();
      throw error;
    }
    engine.upkeep.start();
    return engine;
  }

  /** `db` or `db/rp`, caught up with its log. */
  async database(name: string, options?: { create?: boolean }): Promise<Database> {
    const { registry } = this;
    const known = registry.known(name);
    if (this.store.shared) await Promise.all([registry.refresh(), known?.catchUp()]);
    const database = registry.known(name) ?? (await registry.find(name));
    if (!database) {
      if (options?.create) return this.createDatabase(name);
      throw new NotFoundError('unknown_database', `There is no database ${quote(name)}. The first write creates it.`);
    }
    if (this.store.shared && database !== known) await database.catchUp();
    return database;
  }

  /** All of them, caught up. */
  async databases(): Promise<Database[]> {
    if (this.store.shared) await this.registry.refresh();
    const all = await this.registry.openAll();
    await Promise.all(all.map((database) => database.catchUp()));
    return all;
  }

  /** Changes nothing if it is there already, except its zone while it is empty. `policy` names the default one. */
  async createDatabase(name: string, options: { zone?: string; policy?: string } = {}): Promise<Database> {
    const asked = options.zone === undefined ? undefined : Zone.named(options.zone).name;
    const zone = asked ?? (await this.registry.find(splitName(name).base))?.calendar.zone.name ?? 'UTC';
    await this.registry.changeList((list) => withDatabase(list, name, { zone, policy: options.policy }));
    const database = await this.database(name);
    if (asked !== undefined) await setZone(database, asked);
    return database;
  }

  /** `db` drops all its retention policies, `db/rp` one. */
  async dropDatabase(name: string): Promise<void> {
    await this.registry.changeList((list) => withoutDatabase(list, name));
    // Other instances may still be folding it, so on a shared store that is left to the upkeep.
    if (!this.store.shared)
      await this.registry.purge().catch((error: unknown) => this.report(`Removing ${name}`, error));
  }

  async setDefaultPolicy(name: string): Promise<void> {
    await this.database(name);
    await this.registry.changeList((list) => withDefault(list, name));
  }

  /** Hears of each open database, now and later. */
  onDatabase(listener: (database: Database) => void): () => void {
    return this.registry.listen(listener);
  }

  /** Takes or renews the ownership of a job for 15 seconds. */
  lease(name: string): Promise<boolean> {
    return this.host.leases.hold(name);
  }

  /** Folds everything, trims the logs and compacts the store. */
  async flush(): Promise<void> {
    for (const database of await this.databases()) await database.fold();
    if (this.registry.list.dropped.length > 0) await this.registry.purge();
    await Promise.all([this.store.compact?.(), this.upkeep.giveMemoryBack()]);
  }

  metrics(): EngineMetrics {
    const all = this.registry.openDatabases;
    const now = this.clock();
    return {
      ...this.host.counters,
      headBytes: all.reduce((sum, database) => sum + database.headBytes, 0),
      cacheBytes: this.host.cache.bytes,
      foldLagSeconds: Math.max(0, ...all.map((database) => now - (database.unfoldedSince ?? now))) / SECOND,
      lastError: this.lastError,
    };
  }

  /** Closes the store too. */
  async close(): Promise<void> {
    this.isClosed = true;
    this.upkeep.stop();
    await this.registry.closeAll();
    await this.worker?.close();
    await Promise.all(this.registry.openDatabases.map((database) => database.settled()));
    await this.host.leases.releaseAll().catch(() => undefined);
    await this.store.close();
  }

  private report(what: string, error: unknown): void {
    if (this.isClosed) return;
    const message = `${what} failed: ${messageOf(error)}`;
    if (error instanceof UnavailableError) this.host.counters.storeErrors++;
    // The upkeep tries again every second.
    if (message !== this.lastError) this.options.logger?.error({ err: error }, message);
    this.lastError = message;
  }
}

function setZone(database: Database, zone: string): Promise<number> {
  return database.commit(() => {
    const present = database.calendar.zone.name;
    if (present === zone) return undefined;
    if (database.catalog.size > 0) {
      const cause = `The database ${quote(database.name)} has series cut by the calendar of ${present}`;
      throw new ConflictError(
        'zone_fixed',
        `${cause}, so its zone cannot change to ${quote(zone)}. Pass tz with each query, or drop its series first.`,
      );
    }
    return {
      records: [
        [SETTINGS_TABLE, 'zone', zone],
        ...Array.from(database.changedDays().keys(), (day) => [DAYS_TABLE, day, null] as const),
      ],
    };
  });
}
