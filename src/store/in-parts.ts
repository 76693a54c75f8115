import { randomUUID } from 'node:crypto';
import { DamagedError } from '../model/errors.ts';
import type { Store, Stored, WriteOptions } from './store.ts';

/** Below the 16 MB of MongoDB and the 20 MB of Couchbase. */
const MAX_VALUE_BYTES = 15 * 2 ** 20;
/** A pointer that expires must not outlive its parts, even where it is collected late. */
const PART_GRACE_MS = 3_600_000;
const POINTER_START = Buffer.from('{"type":"parts","parts":');
/** Leads each part, so that none looks like JSON. */
const PART_MARK = Buffer.of(0xff);
/** The version of a value in parts also names them, so that whoever replaces it can remove them. */
const PARTS_IN_VERSION = /^(\S+) ([\da-f-]+\*\d{1,4})$/;

function isPointer(bytes: Uint8Array): boolean {
  return POINTER_START.compare(bytes, 0, Math.min(bytes.length, POINTER_START.length)) === 0;
}

/** `parts` is `token*count`. */
function keysOf(parts: string | undefined): string[] {
  const [token, count = 0] = parts?.split('*') ?? [];
  return Array.from({ length: Number(count) }, (_, n) => `part::${token}::${n}`);
}

/**
 * Lifts a shared store's limit on the size of a value, which would otherwise stop a fold for good. A larger value
 * goes into parts that never change, and counts from the one write that points its key at them.
 */
export class StoreInParts implements Store {
  readonly shared = true;
  readonly encoding: Store['encoding'];
  readonly #store: Store;
  readonly #maxBytes: number;

  constructor(store: Store, maxBytes = MAX_VALUE_BYTES) {
    this.encoding = store.encoding;
    this.#store = store;
    this.#maxBytes = maxBytes;
  }

  async get(key: string): Promise<Stored | undefined> {
    return this.#whole(key, await this.#store.get(key));
  }

  async getMany(keys: readonly string[]): Promise<(Stored | undefined)[]> {
    const all = await this.#store.getMany(keys);
    for (const [n, stored] of all.entries()) {
      if (stored && isPointer(stored.bytes)) all[n] = await this.#whole(keys[n]!, stored);
    }
    return all;
  }

  insert(key: string, bytes: Uint8Array, options?: WriteOptions): Promise<boolean> {
    return this.#write(bytes, options, (value) => this.#store.insert(key, value, options));
  }

  replace(key: string, bytes: Uint8Array, version: string, options?: WriteOptions): Promise<boolean> {
    return this.#displace(version, (own) =>
      this.#write(bytes, options, (value) => this.#store.replace(key, value, own, options)),
    );
  }

  remove(key: string, version: string): Promise<boolean> {
    return this.#displace(version, (own) => this.#store.remove(key, own));
  }

  close(): Promise<void> {
    return this.#store.close();
  }

  async #whole(key: string, stored: Stored | undefined): Promise<Stored | undefined> {
    if (!stored || !isPointer(stored.bytes)) return stored;
    const { parts } = JSON.parse(Buffer.from(stored.bytes).toString()) as { parts: string };
    const found = await this.#store.getMany(keysOf(parts));
    if (found.every((part) => part !== undefined)) {
      const bytes = Buffer.concat(found.map((part) => part.bytes.subarray(PART_MARK.length)));
      return { bytes, version: `${stored.version} ${parts}` };
    }
    // Parts go only after their pointer has.
    const newer = await this.#store.get(key);
    if (newer?.version === stored.version) throw new DamagedError(key, 'one of its parts is missing');
    return this.#whole(key, newer);
  }

  /** After an unknown outcome the parts stay, since the pointer may yet land. */
  async #write(
    bytes: Uint8Array,
    options: WriteOptions | undefined,
    put: (value: Uint8Array) => Promise<boolean>,
  ): Promise<boolean> {
    if (bytes.length <= this.#maxBytes && !isPointer(bytes)) return put(bytes);
    const size = this.#maxBytes - PART_MARK.length;
    const parts = `${randomUUID()}*${Math.ceil(bytes.length / size)}`;
    const partOptions = options?.expiresAt && { expiresAt: new Date(options.expiresAt.getTime() + PART_GRACE_MS) };
    for (const [n, key] of keysOf(parts).entries()) {
      await this.#store.insert(key, Buffer.concat([PART_MARK, bytes.subarray(n * size, (n + 1) * size)]), partOptions);
    }
    const isStored = await put(Buffer.concat([POINTER_START, Buffer.from(`"${parts}"}`)]));
    if (!isStored) await this.#removeParts(parts);
    return isStored;
  }

  async #displace(version: string, write: (ownVersion: string) => Promise<boolean>): Promise<boolean> {
    const [, own = version, parts] = PARTS_IN_VERSION.exec(version) ?? [];
    const isDone = await write(own);
    if (isDone) await this.#removeParts(parts);
    return isDone;
  }

  async #removeParts(parts: string | undefined): Promise<void> {
    for (const key of keysOf(parts)) {
      const stored = await this.#store.get(key);
      if (stored) await this.#store.remove(key, stored.version);
    }
  }
}
