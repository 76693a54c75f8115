import { setTimeout as sleep } from 'node:timers/promises';
import { logKey } from '../../documents/keys.ts';
import type { Store, Stored } from '../../store/store.ts';
import { mapInLanes } from '../concurrency.ts';
import { decodeEntry, encodeEntry, type Entry } from './entry.ts';
import type { Log } from './log.ts';

/** Well below the 16 MB of MongoDB and the 20 MB of Couchbase. */
const PART_BYTES = 8 * 2 ** 20;
/** Stands where an entry's format would, in the document that points to the parts of a large one. */
const POINTER_MARK = 0;
const MAX_READ_AHEAD = 32;
const ATTEMPTS = 3;
const TRIM_LANES = 16;

/** The log as a document an entry. Whoever inserts a position first has it, which orders the instances' writes. */
export class StoreLog implements Log {
  constructor(
    private readonly store: Store,
    private readonly database: number,
    private readonly retryMs: number,
  ) {}

  async *readFrom(position: number): AsyncGenerator<Entry> {
    for (let count = 1; ; count = Math.min(2 * count, MAX_READ_AHEAD)) {
      const keys = Array.from({ length: count }, (_, n) => logKey(this.database, position + n));
      for (const stored of await this.store.getMany(keys)) {
        const entry = stored && (await this.open(logKey(this.database, position++), stored));
        if (!entry) return;
        yield entry;
      }
    }
  }

  async append(position: number, entry: Entry): Promise<boolean> {
    const key = logKey(this.database, position);
    const bytes = await this.spill(key, entry);
    const won = await this.insert(key, bytes);
    if (!won) await this.removeAll(partKeys(key, bytes));
    return won;
  }

  async trim(after: number, upTo: number): Promise<void> {
    const keys = Array.from({ length: upTo - after }, (_, n) => logKey(this.database, after + 1 + n));
    await this.removeAll(keys);
  }

  /** After an unknown outcome the insert is repeated until an entry is there; the token in it says whose it is. */
  private async insert(key: string, bytes: Uint8Array): Promise<boolean> {
    for (let failures = 0; ;) {
      try {
        if (await this.store.insert(key, bytes)) return true;
        if (failures === 0) return false;
        const stored = await this.store.get(key);
        if (stored) return Buffer.compare(stored.bytes, bytes) === 0;
      } catch (error) {
        if (++failures >= ATTEMPTS) throw error;
        if (this.retryMs) await sleep(this.retryMs);
      }
    }
  }

  /** Gives what goes under the entry's key. A large entry is stored in parts first, which count only once that is. */
  private async spill(key: string, entry: Entry): Promise<Uint8Array> {
    const bytes = Buffer.concat(encodeEntry(entry));
    if (bytes.length <= PART_BYTES) return bytes;
    const pointer = Buffer.from(`\0${Math.ceil(bytes.length / PART_BYTES)} ${entry.token}`);
    for (const [n, partKey] of partKeys(key, pointer).entries()) {
      const part = bytes.subarray(n * PART_BYTES, (n + 1) * PART_BYTES);
      await this.insert(partKey, Buffer.concat([Buffer.of(PART_MARK), part]));
    }
    return pointer;
  }

  /** Undefined if its parts are being trimmed. */
  private async open(key: string, { bytes }: Stored): Promise<Entry | undefined> {
    if (bytes[0] !== POINTER_MARK) return decodeEntry(key, bytes);
    const parts = await this.store.getMany(partKeys(key, bytes));
    if (!parts.every((part) => part !== undefined)) return undefined;
    return decodeEntry(key, Buffer.concat(parts.map((part) => part.bytes.subarray(1))));
  }

  private async removeAll(keys: readonly string[]): Promise<void> {
    await mapInLanes(keys, TRIM_LANES, async (key) => {
      const stored = await this.store.get(key);
      if (!stored) return;
      await this.removeAll(partKeys(key, stored.bytes));
      await this.store.remove(key, stored.version);
    });
  }
}

/** Leads each part, so that none looks like a pointer or like JSON. */
const PART_MARK = 0xff;

function partKeys(key: string, bytes: Uint8Array): string[] {
  if (bytes[0] !== POINTER_MARK) return [];
  const [count, token] = Buffer.from(bytes.subarray(1)).toString().split(' ');
  return Array.from({ length: Number(count) }, (_, n) => `${key}::${token}::${n}`);
}
