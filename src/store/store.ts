export interface Stored {
  readonly bytes: Uint8Array;
  /** Opaque. A key never has the same version twice, even after it was removed. */
  readonly version: string;
}

export interface WriteOptions {
  /** The store may collect the document from this time on. A write without it clears an earlier one. */
  readonly expiresAt?: Date;
}

/**
 * What Couchbase's key-value service promises, and no more: no ordered scan and no transaction over two keys.
 *
 * A write that resolves true is durable; false means that its condition did not hold and nothing changed. Any
 * failure is an `UnavailableError`, and a write that fails may still take effect, even later.
 */
export interface Store {
  /** Whether other processes may write to it too. */
  readonly shared: boolean;
  /** The form in which the engine writes documents here. Log entries are binary either way. */
  readonly encoding: 'packed' | 'json';
  get(key: string): Promise<Stored | undefined>;
  getMany(keys: readonly string[]): Promise<(Stored | undefined)[]>;
  /** Only where a read is local and quick. */
  getSync?(key: string): Stored | undefined;
  /** Stores only if the key is absent. */
  insert(key: string, bytes: Uint8Array, options?: WriteOptions): Promise<boolean>;
  replace(key: string, bytes: Uint8Array, version: string, options?: WriteOptions): Promise<boolean>;
  remove(key: string, version: string): Promise<boolean>;
  /** Gives the space of replaced and removed documents back, where the store does not do so by itself. */
  compact?(): Promise<void>;
  close(): Promise<void>;
}
