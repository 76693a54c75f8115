import type { Store, Stored, WriteOptions } from '../../src/store/store.ts';

export interface MemoryDocument extends Stored {
  readonly expiresAt?: Date;
}

/** The store contract at its plainest. Closing keeps the documents, so that several engines can share one. */
export class MemoryStore implements Store {
  readonly documents = new Map<string, MemoryDocument>();
  readonly shared: boolean;
  readonly encoding: Store['encoding'];
  readonly #now: () => number;
  #lastVersion = 0;

  /** `now`, in epoch milliseconds, decides when documents expire. */
  constructor(options: { shared?: boolean; encoding?: Store['encoding']; now?: () => number } = {}) {
    this.shared = options.shared ?? false;
    this.encoding = options.encoding ?? 'packed';
    this.#now = options.now ?? Date.now;
  }

  async get(key: string): Promise<Stored | undefined> {
    const document = this.#living(key);
    return document && { bytes: Buffer.from(document.bytes), version: document.version };
  }

  getMany(keys: readonly string[]): Promise<(Stored | undefined)[]> {
    return Promise.all(keys.map((key) => this.get(key)));
  }

  async insert(key: string, bytes: Uint8Array, options?: WriteOptions): Promise<boolean> {
    return !this.#living(key) && this.#put(key, bytes, options);
  }

  async replace(key: string, bytes: Uint8Array, version: string, options?: WriteOptions): Promise<boolean> {
    return this.#living(key)?.version === version && this.#put(key, bytes, options);
  }

  async remove(key: string, version: string): Promise<boolean> {
    return this.#living(key)?.version === version && this.documents.delete(key);
  }

  async close(): Promise<void> {}

  #living(key: string): MemoryDocument | undefined {
    const expiresAt = this.documents.get(key)?.expiresAt;
    if (expiresAt && expiresAt.getTime() <= this.#now()) this.documents.delete(key);
    return this.documents.get(key);
  }

  #put(key: string, bytes: Uint8Array, options?: WriteOptions): true {
    this.documents.set(key, { bytes: Buffer.from(bytes), version: String(++this.#lastVersion), ...options });
    return true;
  }
}
