import { Binary, type Collection, MongoClient, MongoServerError, MongoWriteConcernError, ObjectId } from 'mongodb';
import { InputError, messageOf, UnavailableError } from '../model/errors.ts';
import type { StoreAddress } from './address.ts';
import type { Store, Stored, WriteOptions } from './store.ts';

const KEYS_PER_READ = 1000;
const DUPLICATE_KEY = 11000;

interface Row {
  _id: string;
  version: string;
  bytes: Binary;
  expiresAt?: Date;
}

function rowOf(key: string, bytes: Uint8Array, { expiresAt }: WriteOptions = {}): Row {
  return {
    _id: key,
    version: new ObjectId().toString('base64'),
    bytes: new Binary(bytes),
    ...(expiresAt && { expiresAt }),
  };
}

function mongoError(label: string, error: unknown): UnavailableError {
  const remedy = 'Check that the server is healthy and reachable and that the credentials are right, then try again.';
  return new UnavailableError('store_unavailable', `MongoDB at ${label} failed: ${messageOf(error)}. ${remedy}`, {
    cause: error,
  });
}

export class MongoStore implements Store {
  readonly shared = true;
  readonly encoding = 'packed';
  readonly #address: StoreAddress;
  readonly #client: MongoClient;
  readonly #rows: Collection<Row>;
  readonly #isReplicated: boolean;
  #closing?: Promise<void>;

  private constructor(address: StoreAddress, client: MongoClient, rows: Collection<Row>, isReplicated: boolean) {
    this.#address = address;
    this.#client = client;
    this.#rows = rows;
    this.#isReplicated = isReplicated;
  }

  /** Opens `mongodb[+srv]://hosts/database[?options of the driver]`. */
  static async open(address: StoreAddress): Promise<MongoStore> {
    const { scheme, hosts, path, query, timeoutMs, label, username, password } = address;
    if (path.length > 1) throw new InputError('bad_store', `The path of ${label} must be /database.`);
    let client;
    try {
      client = new MongoClient(`${scheme}://${hosts}/${encodeURIComponent(path[0] ?? '')}?${query}`, {
        appName: 'varve',
        ...(username && { auth: { username, password } }),
        // By default the driver waits for ever at most of these steps, and its `timeoutMS` has no effect.
        // It retries once after a failover, so it may select twice.
        serverSelectionTimeoutMS: Math.ceil(timeoutMs / 2),
        waitQueueTimeoutMS: timeoutMs,
        connectTimeoutMS: timeoutMs,
        socketTimeoutMS: timeoutMs,
      });
      const database = client.db(path[0] ?? 'varve');
      const hello = await database.command({ hello: 1 });
      const isReplicated = 'setName' in hello || hello.msg === 'isdbgrid';
      // Set here, these outrank the address. A "majority" read may be stale on a deposed or a new primary.
      const rows = database.collection<Row>('documents', {
        readPreference: 'primary',
        readConcern: { level: isReplicated ? 'linearizable' : 'local' },
        writeConcern: { w: 'majority', journal: true, wtimeoutMS: timeoutMs },
      });
      await rows.createIndex({ expiresAt: 1 }, { expireAfterSeconds: 0, sparse: true });
      return new MongoStore(address, client, rows, isReplicated);
    } catch (error) {
      await client?.close();
      throw mongoError(label, error);
    }
  }

  async get(key: string): Promise<Stored | undefined> {
    return (await this.getMany([key]))[0];
  }

  getMany(keys: readonly string[]): Promise<(Stored | undefined)[]> {
    return this.#run(async (rows) => {
      const options = { batchSize: KEYS_PER_READ + 1, maxTimeMS: this.#address.timeoutMs };
      const found = new Map<string, Stored>();
      for (let start = 0; start < keys.length; start += KEYS_PER_READ) {
        const filter = { _id: { $in: keys.slice(start, start + KEYS_PER_READ) } };
        for (const { _id, bytes, version } of await rows.find(filter, options).toArray()) {
          found.set(_id, { bytes: bytes.value(), version });
        }
      }
      // A lone server shows writes that a crash can still undo. A write that matches nothing waits for its journal.
      if (!this.#isReplicated) await rows.deleteOne({ _id: '' });
      return keys.map((key) => found.get(key));
    });
  }

  insert(key: string, bytes: Uint8Array, options?: WriteOptions): Promise<boolean> {
    return this.#run(async (rows) => {
      try {
        await rows.insertOne(rowOf(key, bytes, options));
        return true;
      } catch (error) {
        const isCertain = error instanceof MongoServerError && !(error instanceof MongoWriteConcernError);
        if (isCertain && error.code === DUPLICATE_KEY) return false;
        throw error;
      }
    });
  }

  replace(key: string, bytes: Uint8Array, version: string, options?: WriteOptions): Promise<boolean> {
    return this.#run(
      async (rows) => (await rows.replaceOne({ _id: key, version }, rowOf(key, bytes, options))).matchedCount === 1,
    );
  }

  remove(key: string, version: string): Promise<boolean> {
    return this.#run(async (rows) => (await rows.deleteOne({ _id: key, version })).deletedCount === 1);
  }

  close(): Promise<void> {
    return (this.#closing ??= this.#client.close());
  }

  async #run<T>(operation: (rows: Collection<Row>) => Promise<T>): Promise<T> {
    // The driver's own refusal would be reported as an outage.
    if (this.#closing) throw new UnavailableError('store_closed', 'The store is closed.');
    try {
      return await operation(this.#rows);
    } catch (error) {
      throw mongoError(this.#address.label, error);
    }
  }
}
