import path from 'node:path';
import type { Logger } from 'pino';
import { DATABASES_KEY } from '../documents/keys.ts';
import { ConflictError, DamagedError, messageOf, NotFoundError, quote, UnavailableError } from '../model/errors.ts';
import { shrinkHeap } from '../model/v8-tuning.ts';
import { loadViews } from '../rollup/load-views.ts';
import type { View } from '../rollup/view.ts';
import type { Store } from '../store/store.ts';
import { type Clock, SECOND, systemClock } from '../time/units.ts';
import { Zone } from '../time/zone.ts';
import { buildViews } from './build-views.ts';
import { coalesce } from './concurrency.ts';
import {
  type DatabaseList,
  EMPTY_LIST,
  findListing,
  type Listing,
  splitName,
  withDatabase,
  withDefault,
  withoutDatabase,
} from './database-list.ts';
import { Database } from './database.ts';
import { runFoldJob } from './fold/run-job.ts';
import { WorkerRunner } from './fold/worker-runner.ts';
import { dropSpareSegments } from './head/segment.ts';
import type { Counters, Host } from './host.ts';
import { Leases } from './lease.ts';
import { FileLog } from './log/file-log.ts';
import type { Log } from './log/log.ts';
import { StoreLog } from './log/store-log.ts';
import { readPlain, updatePlain } from './plain-documents.ts';
import { purgeDatabase } from './purge.ts';
import { TreeCache } from './read/tree.ts';
import { DAYS_TABLE, SETTINGS_TABLE } from './records.ts';
import { DEFAULT_TUNING, type Tuning } from './tuning.ts';

/** A load is over once the heads have grown by less than this in each of so many rounds of upkeep. */
const QUIET_BYTES = 2 ** 20;
const QUIET_ROUNDS = 60;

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
  private readonly host: Host;
  private readonly worker: WorkerRunner | undefined;
  private readonly opening = new Map<number, Promise<Database>>();
  private readonly opened = new Map<number, Database>();
  private readonly listeners = new Set<(database: Database) => void>();
  private readonly refresh = coalesce(async () => this.adopt(await readPlain<DatabaseList>(this.store, DATABASES_KEY)));
  private readonly purge = coalesce(() => this.purgeDropped());
  private list = EMPTY_LIST;
  /** Saves the search of the list on every request. */
  private byName = new Map<string, Database>();
  private lastError: string | undefined = undefined;
  private timer: NodeJS.Timeout | undefined = undefined;
  private isClosed = false;
  private lastHeadBytes = 0;
  private quietRounds = 0;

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
  }

  static async open(options: EngineOptions): Promise<Engine> {
    const loaded = options.viewsDirectory === undefined ? [] : await loadViews(options.viewsDirectory);
    const engine = new Engine(options, [...(options.views ?? []), ...loaded]);
    for (const { name, loadError } of loaded) if (loadError) engine.report(`The view ${quote(name)}`, loadError);
    try {
      await engine.databases();
      await engine.checkListIsWhole();
    } catch (error) {
      await engine.close();
      throw error;
    }
    engine.scheduleUpkeep();
    return engine;
  }

  /** `db` or `db/rp`, caught up with its log. */
  async database(name: string, options?: { create?: boolean }): Promise<Database> {
    const known = this.byName.get(name);
    if (this.store.shared) await Promise.all([this.refresh(), known?.catchUp()]);
    let database = this.byName.get(name);
    if (!database) {
      const { byName } = this;
      const listing = findListing(this.list, name);
      if (!listing && options?.create) return this.createDatabase(name);
      if (!listing)
        throw new NotFoundError('unknown_database', `There is no database ${quote(name)}. The first write creates it.`);
      byName.set(name, (database = await this.open(listing)));
    }
    if (this.store.shared && database !== known) await database.catchUp();
    return database;
  }

  /** All of them, caught up. */
  async databases(): Promise<Database[]> {
    if (this.store.shared || this.list === EMPTY_LIST) await this.refresh();
    const all = await Promise.all(this.list.live.map((listing) => this.open(listing)));
    await Promise.all(all.map((database) => database.catchUp()));
    return all;
  }

  /** Changes nothing if it is there already, except its zone while it is empty. `policy` names the default one. */
  async createDatabase(name: string, options: { zone?: string; policy?: string } = {}): Promise<Database> {
    const asked = options.zone === undefined ? undefined : Zone.named(options.zone).name;
    const sibling = findListing(this.list, splitName(name).base);
    const zone = asked ?? (sibling ? (await this.open(sibling)).calendar.zone.name : 'UTC');
    await this.changeList((list) => withDatabase(list, name, { zone, policy: options.policy }));
    const database = await this.database(name);
    if (asked !== undefined) await setZone(database, asked);
    return database;
  }

  /** `db` drops all its retention policies, `db/rp` one. */
  async dropDatabase(name: string): Promise<void> {
    await this.changeList((list) => withoutDatabase(list, name));
    // Other instances may still be folding it, so on a shared store that is left to the upkeep.
    if (!this.store.shared) await this.purge().catch((error: unknown) => this.report(`Removing ${name}`, error));
  }

  async setDefaultPolicy(name: string): Promise<void> {
    await this.database(name);
    await this.changeList((list) => withDefault(list, name));
  }

  /** Hears of each open database, now and later. */
  onDatabase(listener: (database: Database) => void): () => void {
    this.listeners.add(listener);
    for (const database of this.opened.values()) listener(database);
    return () => this.listeners.delete(listener);
  }

  /** Takes or renews the ownership of a job for 15 seconds. */
  lease(name: string): Promise<boolean> {
    return this.host.leases.hold(name);
  }

  /** Folds everything, trims the logs and compacts the store. */
  async flush(): Promise<void> {
    for (const database of await this.databases()) await database.fold();
    if (this.list.dropped.length > 0) await this.purge();
    await Promise.all([this.store.compact?.(), this.giveMemoryBack()]);
  }

  metrics(): EngineMetrics {
    const all = [...this.opened.values()];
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
    clearTimeout(this.timer);
    await Promise.allSettled(this.opening.values());
    const all = [...this.opened.values()];
    await Promise.all(all.map((database) => database.close()));
    await this.worker?.close();
    await Promise.all(all.map((database) => database.settled()));
    await this.host.leases.releaseAll().catch(() => undefined);
    await this.store.close();
  }

  /** LevelDB takes a document with a damaged key for absent, and an absent list would pass for an empty service. */
  private async checkListIsWhole(): Promise<void> {
    const { logDirectory } = this.options;
    const unlisted = (logDirectory === undefined ? [] : await FileLog.databasesIn(logDirectory)).find(
      (id) => id > this.list.lastId,
    );
    if (unlisted !== undefined)
      throw new DamagedError(DATABASES_KEY, `it lacks database ${unlisted}, which has a log in ${logDirectory}`);
  }

  private async giveMemoryBack(): Promise<void> {
    if (!dropSpareSegments()) return;
    await this.worker?.rest();
    shrinkHeap();
  }

  private report(what: string, error: unknown): void {
    if (this.isClosed) return;
    const message = `${what} failed: ${messageOf(error)}`;
    if (error instanceof UnavailableError) this.host.counters.storeErrors++;
    // The upkeep tries again every second.
    if (message !== this.lastError) this.options.logger?.error({ err: error }, message);
    this.lastError = message;
  }

  async changeList(change: (list: DatabaseList) => DatabaseList | undefined): Promise<void> {
    const changed = await updatePlain<DatabaseList>(this.store, DATABASES_KEY, (list = EMPTY_LIST) => {
      const next = change(list);
      return next && { ...next, revision: list.revision + 1 };
    });
    this.adopt(changed);
  }

  private adopt(list: DatabaseList | undefined): void {
    if (!list || list.revision <= this.list.revision) return;
    [this.list, this.byName] = [list, new Map()];
    for (const database of this.opened.values()) {
      const listing = list.live.find(({ id }) => id === database.id);
      if (listing) database.listing = listing;
      else database.dropped = true;
    }
  }

  logOf({ id }: Listing): Log | Promise<Log> {
    const { logDirectory, logger } = this.options;
    if (logDirectory !== undefined && !this.store.shared)
      return FileLog.open(path.resolve(logDirectory, String(id)), (message) => logger?.warn(message));
    return new StoreLog(this.store, id, this.host.tuning.retryMs);
  }

  private open(listing: Listing): Promise<Database> {
    const load = async (): Promise<Database> => {
      const database = await Database.open(this.host, listing, await this.logOf(listing));
      const current = this.list.live.find(({ id }) => id === listing.id);
      [database.listing, database.dropped] = [current ?? listing, !current];
      this.opened.set(listing.id, database);
      for (const listener of this.listeners) listener(database);
      buildViews(database, [...this.views.values()]).catch((error: unknown) =>
        this.report(`Building the views of ${database.name}`, error),
      );
      return database;
    };
    let opening = this.opening.get(listing.id);
    if (!opening) {
      this.opening.set(listing.id, (opening = load()));
      opening.catch(() => this.opening.delete(listing.id));
    }
    return opening;
  }

  private async closeDropped(): Promise<void> {
    for (const database of [...this.opened.values()].filter(({ dropped }) => dropped)) {
      await database.close();
      await database.settled();
      this.opened.delete(database.id);
      this.opening.delete(database.id);
    }
  }

  private async purgeDropped(): Promise<void> {
    const { store } = this;
    await this.closeDropped();
    for (const listing of this.list.dropped) {
      const { id, zone } = listing;
      await purgeDatabase({ store, log: await this.logOf(listing), database: id, zone }, this.clock());

      await this.changeList((list) => ({ ...list, dropped: list.dropped.filter((other) => other.id !== id) }));
      await store.compact?.();
    }
  }

  private scheduleUpkeep(): void {
    if (this.isClosed || this.host.tuning.upkeepMs === 0) return;
    const run = (): void =>
      void this.upkeep()
        .catch((error: unknown) => this.report('Reading the store', error))
        .finally(() => this.scheduleUpkeep());
    this.timer = setTimeout(run, this.host.tuning.upkeepMs).unref();
  }

  private async upkeep(): Promise<void> {
    if (this.store.shared) await this.refresh();
    const all = await Promise.all(this.list.live.map((listing) => this.open(listing)));
    const { cacheBytes, cacheBytesPerSeries, maxCacheBytes } = this.host.tuning;
    const { headBytes } = this.metrics();
    const series = all.reduce((sum, database) => sum + database.catalog.size, 0);
    this.host.cache.maxBytes = Math.max(cacheBytes, Math.min(maxCacheBytes - headBytes, cacheBytesPerSeries * series));
    const isCrowded = headBytes > this.host.tuning.totalHeadBytes;
    const share = this.host.tuning.totalHeadBytes / all.length;
    await Promise.all(all.map((database) => database.upkeep(isCrowded && database.headBytes > share)));
    this.quietRounds = headBytes > this.lastHeadBytes + QUIET_BYTES ? 0 : this.quietRounds + 1;
    this.lastHeadBytes = headBytes;
    if (this.quietRounds >= QUIET_ROUNDS) await this.giveMemoryBack();
    await this.closeDropped();
    if (this.list.dropped.length > 0 && (await this.lease('purge'))) await this.purge();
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
