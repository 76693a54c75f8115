import { setImmediate } from 'node:timers/promises';
import { UnavailableError, VarveError } from '../model/errors.ts';
import { checkRoomToReopen, diskError, type Level, lockFolder, openLevel } from './level-folder.ts';
import { decodeRecord, encodeRecord, levelKey } from './level-record.ts';
import type { Store, Stored, WriteOptions } from './store.ts';

/** These two sort before and after every document's key. The first holds the `Ledger`. */
const FIRST_KEY = '\0';
const LAST_KEY = '\u{10ffff}';
const RECOVERY_INTERVAL_MS = 500;
/** Compacting rewrites the whole store, which is not worth it for less garbage than this share. */
const MIN_GARBAGE_SHARE = 0.01;

/** Stored with each batch, so that it is exactly as durable as the documents. */
interface Ledger {
  /** The last batch's number, which is the version of every document in it. */
  version: number;
  /** Replaced or removed since the last compaction. */
  garbageBytes: number;
}

interface Write {
  readonly key: string;
  /** Left out, the key must be absent. */
  readonly version?: string;
  /** Left out, the key is removed. */
  readonly bytes?: Uint8Array;
  readonly expiresAt?: Date;
}

interface Waiting {
  readonly write: Write;
  readonly resolve: (stored: boolean) => void;
  readonly reject: (error: unknown) => void;
}

/** The embedded store. Writes that arrive while a batch is being synced share the next one. */
export class LevelStore implements Store {
  readonly shared = false;
  readonly encoding = 'packed';
  readonly #directory: string;
  readonly #unlock: () => Promise<void>;
  readonly #ledger: Ledger;
  #level: Level;
  #waiting: Waiting[] = [];
  #draining?: Promise<void>;
  #compacting: Promise<unknown> = Promise.resolve();
  #closing?: Promise<void>;
  /** Set from a failed write until the database has been reopened. */
  #failure?: { error: UnavailableError; at: number };
  #recovering?: Promise<void>;

  private constructor(directory: string, level: Level, unlock: () => Promise<void>) {
    this.#directory = directory;
    this.#level = level;
    this.#unlock = unlock;
    const ledger = level.getSync(FIRST_KEY);
    this.#ledger = ledger ? (JSON.parse(ledger.toString()) as Ledger) : { version: 0, garbageBytes: 0 };
  }

  static async open(directory: string): Promise<LevelStore> {
    let unlock;
    try {
      unlock = await lockFolder(directory);
      return new LevelStore(directory, await openLevel(directory), unlock);
    } catch (error) {
      await unlock?.();
      throw error instanceof VarveError ? error : diskError('open', directory, error);
    }
  }

  /** Absent for the moment that reopening takes, so that callers wait in `get` instead of failing. */
  get getSync(): Store['getSync'] {
    return this.#level.status === 'open' ? this.#read : undefined;
  }

  async get(key: string): Promise<Stored | undefined> {
    // A trip through the thread pool costs several times as much as the read.
    return this.getSync ? this.getSync(key) : (await this.getMany([key]))[0];
  }

  async getMany(keys: readonly string[]): Promise<(Stored | undefined)[]> {
    if (this.#level.status !== 'open' && !this.#closing) await this.#recover();
    try {
      return (await this.#level.getMany(keys.map(levelKey))).map(decodeRecord);
    } catch (error) {
      throw diskError('read', this.#directory, error);
    }
  }

  insert(key: string, bytes: Uint8Array, options?: WriteOptions): Promise<boolean> {
    return this.#enqueue({ key, bytes, expiresAt: options?.expiresAt });
  }

  replace(key: string, bytes: Uint8Array, version: string, options?: WriteOptions): Promise<boolean> {
    return this.#enqueue({ key, bytes, version, expiresAt: options?.expiresAt });
  }

  remove(key: string, version: string): Promise<boolean> {
    return this.#enqueue({ key, version });
  }

  compact(): Promise<void> {
    const done = this.#compacting.then(() => this.#compact());
    this.#compacting = done.catch(() => {});
    return done;
  }

  close(): Promise<void> {
    return (this.#closing ??= (async () => {
      await Promise.allSettled([this.#draining, this.#compacting, this.#recovering]);
      await this.#level.close();
      await this.#unlock();
    })());
  }

  readonly #read = (key: string): Stored | undefined => {
    try {
      return decodeRecord(this.#level.getSync(levelKey(key)));
    } catch (error) {
      throw diskError('read', this.#directory, error);
    }
  };

  #enqueue(write: Write): Promise<boolean> {
    if (this.#closing) return Promise.reject(new UnavailableError('store_closed', 'The store is closed.'));
    return new Promise((resolve, reject) => {
      this.#waiting.push({ write, resolve, reject });
      this.#draining ??= this.#drain();
    });
  }

  async #drain(): Promise<void> {
    do {
      // Lets the callers that the last batch woke join this one.
      await setImmediate();
      const group = this.#waiting;
      this.#waiting = [];
      try {
        await this.#recover();
        const outcomes = await this.#commit(group.map(({ write }) => write));
        group.forEach(({ resolve }, i) => resolve(outcomes[i]!));
      } catch (error) {
        for (const { reject } of group) reject(error);
      }
    } while (this.#waiting.length > 0);
    this.#draining = undefined;
  }

  /** One batch runs at a time, so a condition depends only on what is stored and on earlier writes of its own batch. */
  async #commit(writes: readonly Write[]): Promise<boolean[]> {
    const version = ++this.#ledger.version;
    const records = new Map<string, Buffer | undefined>();
    const outcomes = writes.map(({ key, version: expected, bytes, expiresAt }) => {
      const current = records.has(key) ? decodeRecord(records.get(key)) : this.#read(key);
      if (current?.version !== expected) return false;
      if (current) this.#ledger.garbageBytes += key.length + current.bytes.length;
      records.set(key, bytes && encodeRecord(bytes, version, expiresAt));
      return true;
    });
    if (records.size === 0) return outcomes;
    try {
      const batch = this.#level.batch().put(FIRST_KEY, Buffer.from(JSON.stringify(this.#ledger)));
      for (const [key, record] of records) {
        if (record) batch.put(levelKey(key), record);
        else batch.del(levelKey(key));
      }
      await batch.write({ sync: true });
    } catch (error) {
      throw this.#fail(error);
    }
    return outcomes;
  }

  #fail(cause: unknown): UnavailableError {
    this.#failure = { error: diskError('write to', this.#directory, cause), at: performance.now() };
    return this.#failure.error;
  }

  /**
   * After a failed write LevelDB either refuses all others or, worse, appends them behind a torn record, where the
   * next start would not find them. Only reopening cures both. It needs room too, so reads keep the old handle till then.
   */
  async #recover(): Promise<void> {
    if (!this.#failure) return;
    if (performance.now() - this.#failure.at < RECOVERY_INTERVAL_MS) throw this.#failure.error;
    await (this.#recovering ??= this.#reopen());
  }

  async #reopen(): Promise<void> {
    try {
      await checkRoomToReopen(this.#directory);
      await this.#level.close();
      this.#level = await openLevel(this.#directory);
      this.#failure = undefined;
    } catch (error) {
      throw this.#fail(error);
    } finally {
      this.#recovering = undefined;
    }
  }

  async #compact(): Promise<void> {
    const { garbageBytes } = this.#ledger;
    await this.#touchLastKey();
    try {
      // An empty range only moves the log into a table.
      await this.#level.compactRange(`${LAST_KEY}a`, `${LAST_KEY}b`);
      const tableBytes = await this.#level.approximateSize(FIRST_KEY, LAST_KEY);
      if (garbageBytes <= tableBytes * MIN_GARBAGE_SHARE) return;
      // LevelDB rewrites a table of its deepest level only when one above overlaps it. This write overlaps them all.
      await this.#touchLastKey();
      await this.#level.compactRange(FIRST_KEY, LAST_KEY);
    } catch (error) {
      throw error instanceof VarveError ? error : diskError('compact', this.#directory, error);
    }
    // A failed compaction shows only in the next write.
    await this.#touchLastKey();
    this.#ledger.garbageBytes -= garbageBytes;
    await this.#touchLastKey();
  }

  #touchLastKey(): Promise<boolean> {
    return this.#enqueue({ key: LAST_KEY, bytes: new Uint8Array(), expiresAt: new Date(0) });
  }
}
