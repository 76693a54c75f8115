import { decodePlain, encodePlain } from '../documents/envelope.ts';
import type { Store, Stored, WriteOptions } from '../store/store.ts';

/** Writes over what was read, or inserts where nothing was. False if someone else has written since. */
export function writeOver(
  store: Store,
  key: string,
  read: Stored | undefined,
  bytes: Uint8Array,
  options?: WriteOptions,
): Promise<boolean> {
  return read ? store.replace(key, bytes, read.version, options) : store.insert(key, bytes, options);
}

export async function readPlain<T>(store: Store, key: string): Promise<T | undefined> {
  const stored = await store.get(key);
  return stored && (decodePlain(key, stored.bytes, store.encoding) as T);
}

/** Reads, changes and writes back until no one comes between. Gives what then stands; `undefined` changes nothing. */
export async function updatePlain<T extends object>(
  store: Store,
  key: string,
  change: (current: T | undefined) => T | undefined,
  options?: WriteOptions,
): Promise<T | undefined> {
  for (;;) {
    const stored = await store.get(key);
    const current = stored && (decodePlain(key, stored.bytes, store.encoding) as T);
    const next = change(current);
    if (!next) return current;
    if (await writeOver(store, key, stored, encodePlain(next, store.encoding), options)) return next;
  }
}
