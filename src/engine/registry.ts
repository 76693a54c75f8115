import path from 'node:path';
import type { Logger } from 'pino';
import { DATABASES_KEY } from '../documents/keys.ts';
import { DamagedError } from '../model/errors.ts';
import { buildViews } from './build-views.ts';
import { coalesce } from './concurrency.ts';
import { type DatabaseList, EMPTY_LIST, findListing, type Listing } from './database-list.ts';
import { Database } from './database.ts';
import type { Host } from './host.ts';
import { FileLog } from './log/file-log.ts';
import type { Log } from './log/log.ts';
import { StoreLog } from './log/store-log.ts';
import { readPlain, updatePlain } from './plain-documents.ts';
import { purgeDatabase } from './purge.ts';

/** Keeps a database open for each one that the store lists, and removes those that it has dropped. */
export class Registry {
  list = EMPTY_LIST;
  /** Reads the list again, which another instance may have changed. */
  readonly refresh = coalesce(async () => this.adopt(await readPlain<DatabaseList>(this.host.store, DATABASES_KEY)));
  readonly purge = coalesce(() => this.purgeDropped());
  private readonly opening = new Map<number, Promise<Database>>();
  private readonly opened = new Map<number, Database>();
  private readonly listeners = new Set<(database: Database) => void>();
  /** Saves the search of the list on every request. */
  private byName = new Map<string, Database>();

  constructor(
    private readonly host: Host,
    private readonly logDirectory: string | undefined,
    private readonly logger: Logger | undefined,
  ) {}

  get openDatabases(): Database[] {
    return [...this.opened.values()];
  }

  /** Only one that has been found by this name before. */
  known(name: string): Database | undefined {
    return this.byName.get(name);
  }

  async find(name: string): Promise<Database | undefined> {
    const { byName } = this;
    const listing = findListing(this.list, name);
    const database = listing && (await this.open(listing));
    if (database) byName.set(name, database);
    return database;
  }

  openAll(): Promise<Database[]> {
    return Promise.all(this.list.live.map((listing) => this.open(listing)));
  }

  /** Hears of each open database, now and later. */
  listen(listener: (database: Database) => void): () => void {
    this.listeners.add(listener);
    for (const database of this.opened.values()) listener(database);
    return () => this.listeners.delete(listener);
  }

  /** `undefined` changes nothing. */
  async changeList(change: (list: DatabaseList) => DatabaseList | undefined): Promise<void> {
    const changed = await updatePlain<DatabaseList>(this.host.store, DATABASES_KEY, (list = EMPTY_LIST) => {
      const next = change(list);
      return next && { ...next, revision: list.revision + 1 };
    });
    this.adopt(changed);
  }

  logOf({ id }: Listing): Log | Promise<Log> {
    const { store, tuning } = this.host;
    if (this.logDirectory === undefined || store.shared) return new StoreLog(store, id, tuning.retryMs);
    return FileLog.open(path.resolve(this.logDirectory, String(id)), (message) => this.logger?.warn(message));
  }

  /** LevelDB takes a document with a damaged key for absent, and an absent list would pass for an empty service. */
  async checkListIsWhole(): Promise<void> {
    if (this.logDirectory === undefined) return;
    const unlisted = (await FileLog.databasesIn(this.logDirectory)).find((id) => id > this.list.lastId);
    if (unlisted === undefined) return;
    throw new DamagedError(DATABASES_KEY, `it lacks database ${unlisted}, which has a log in ${this.logDirectory}`);
  }

  async closeDropped(): Promise<void> {
    for (const database of this.openDatabases.filter(({ dropped }) => dropped)) {
      await database.close();
      await database.settled();
      this.opened.delete(database.id);
      this.opening.delete(database.id);
    }
  }

  async closeAll(): Promise<void> {
    await Promise.allSettled(this.opening.values());
    await Promise.all(this.openDatabases.map((database) => database.close()));
  }

  private adopt(list: DatabaseList | undefined): void {
    if (!list || list.revision <= this.list.revision) return;
    [this.list, this.byName] = [list, new Map()];
    for (const database of this.opened.values()) this.relist(database);
  }

  private relist(database: Database): void {
    const listing = this.list.live.find(({ id }) => id === database.id);
    if (listing) database.listing = listing;
    else database.dropped = true;
  }

  private open(listing: Listing): Promise<Database> {
    return this.opening.getOrInsertComputed(listing.id, () => {
      const opening = this.load(listing);
      opening.catch(() => this.opening.delete(listing.id));
      return opening;
    });
  }

  private async load(listing: Listing): Promise<Database> {
    const { host } = this;
    const database = await Database.open(host, listing, await this.logOf(listing));
    this.relist(database);
    this.opened.set(listing.id, database);
    for (const listener of this.listeners) listener(database);
    buildViews(database, [...host.views.values()]).catch((error: unknown) =>
      host.report(`Building the views of ${database.name}`, error),
    );
    return database;
  }

  private async purgeDropped(): Promise<void> {
    const { store, clock } = this.host;
    await this.closeDropped();
    for (const listing of this.list.dropped) {
      const { id, zone } = listing;
      await purgeDatabase({ store, log: await this.logOf(listing), database: id, zone }, clock());
      await this.changeList((list) => ({ ...list, dropped: list.dropped.filter((other) => other.id !== id) }));
      await store.compact?.();
    }
  }
}
