import assert from 'node:assert/strict';
import {
  CasMismatchError,
  type Collection,
  DocumentExistsError,
  DocumentNotFoundError,
  TimeoutError,
  type Transcoder,
} from 'couchbase';
import pLimit from 'p-limit';
import type { StoreAddress } from './address.ts';
import { checkBucket, DURABILITY } from './couchbase-checks.ts';
import { connectCouchbase, type Connection, couchbaseError } from './couchbase-connection.ts';
import type { Store, Stored, WriteOptions } from './store.ts';

/** The SDK does not check it, and sends a longer key as a different, shorter one. */
const MAX_KEY_BYTES = 246;
/** The timeout of an operation runs from when the SDK gets it, so a backlog has to wait here. */
const MAX_IN_FLIGHT = 512;
/** More is no faster, and one wide query would hold up the writes. */
const MAX_IN_FLIGHT_PER_READ = 64;
/** The SDK takes 1970 for "never" or refuses it. Any other past time means the same: at once. */
const EARLIEST_EXPIRY_MS = Date.UTC(2000, 0);

// The formats that all Couchbase SDKs keep in a document's flags.
const JSON_FLAGS = 0x02000000;
const BINARY_FLAGS = 0x03000002;
const OPENING_BRACE = 0x7b;

/** Bytes pass unchanged: parsing and printing JSON again would cost time and turn -0 into 0. */
const transcoder: Transcoder = {
  encode: (bytes: Uint8Array) => [
    Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length),
    bytes[0] === OPENING_BRACE ? JSON_FLAGS : BINARY_FLAGS,
  ],
  decode: (bytes) => bytes,
};

/** The SDK makes a write with a CAS of zero unconditional, and aborts the process on one that is no 64-bit number. */
function isCas(version: string): boolean {
  return /^[1-9]\d*$/.test(version) && BigInt(version) < 2n ** 64n;
}

function optionsOf({ expiresAt }: WriteOptions = {}) {
  // Couchbase counts whole seconds; rounding up keeps a document from going early.
  const expiry = expiresAt && new Date(Math.ceil(Math.max(expiresAt.getTime(), EARLIEST_EXPIRY_MS) / 1000) * 1000);
  return { durabilityLevel: DURABILITY, transcoder, expiry };
}

export class CouchbaseStore implements Store {
  readonly shared = true;
  readonly encoding = 'json';
  readonly #connection: Connection;
  readonly #limit = pLimit(MAX_IN_FLIGHT);
  #lastTimeout?: TimeoutError;
  #closing?: Promise<void>;

  private constructor(connection: Connection) {
    this.#connection = connection;
  }

  static async open(address: StoreAddress): Promise<CouchbaseStore> {
    const connection = await connectCouchbase(address);
    try {
      await checkBucket(connection);
    } catch (error) {
      await connection.cluster.close();
      throw couchbaseError(address.label, error);
    }
    return new CouchbaseStore(connection);
  }

  get(key: string): Promise<Stored | undefined> {
    return this.#run(key, async (collection) => {
      const { content, cas } = await collection.get(key, { transcoder });
      return { bytes: content as Buffer, version: (cas as { toString(): string }).toString() };
    });
  }

  async getMany(keys: readonly string[]): Promise<(Stored | undefined)[]> {
    const limit = pLimit(MAX_IN_FLIGHT_PER_READ);
    try {
      return await Promise.all(keys.map((key) => limit(() => this.get(key))));
    } finally {
      limit.clearQueue();
    }
  }

  insert(key: string, bytes: Uint8Array, options?: WriteOptions): Promise<boolean> {
    return this.#write(key, (collection) => collection.insert(key, bytes, optionsOf(options)));
  }

  async replace(key: string, bytes: Uint8Array, cas: string, options?: WriteOptions): Promise<boolean> {
    return (
      isCas(cas) && this.#write(key, (collection) => collection.replace(key, bytes, { ...optionsOf(options), cas }))
    );
  }

  async remove(key: string, cas: string): Promise<boolean> {
    return isCas(cas) && this.#write(key, (collection) => collection.remove(key, { durabilityLevel: DURABILITY, cas }));
  }

  close(): Promise<void> {
    return (this.#closing ??= this.#connection.cluster.close());
  }

  async #write(key: string, operation: (collection: Collection) => Promise<object>): Promise<boolean> {
    return (await this.#run(key, operation)) !== undefined;
  }

  /** Undefined where the key's state is not what the operation needs. Nothing is sent twice: the first may have landed. */
  async #run<T>(key: string, operation: (collection: Collection) => Promise<T>): Promise<T | undefined> {
    assert(key !== '' && Buffer.byteLength(key) <= MAX_KEY_BYTES, `A key must have 1 to ${MAX_KEY_BYTES} bytes`);
    const { label, collection } = this.#connection;
    const timeoutBefore = this.#lastTimeout;
    return this.#limit(async () => {
      // In an outage the whole backlog fails with the first timeout, instead of each part waiting for its own.
      if (this.#lastTimeout !== timeoutBefore) throw couchbaseError(label, this.#lastTimeout);
      try {
        return await operation(collection);
      } catch (error) {
        if (error instanceof DocumentNotFoundError) return undefined;
        if (error instanceof DocumentExistsError || error instanceof CasMismatchError) return undefined;
        if (error instanceof TimeoutError) this.#lastTimeout = error;
        throw couchbaseError(label, error);
      }
    });
  }
}
