import { setTimeout as sleep } from 'node:timers/promises';
import { logKey } from '../../documents/keys.ts';
import type { Store } from '../../store/store.ts';
import { mapInLanes } from '../concurrency.ts';
import { decodeEntry, encodeEntry, type Entry } from './entry.ts';
import type { Log } from './log.ts';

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
        if (!stored) return;
        yield decodeEntry(logKey(this.database, position++), stored.bytes);
      }
    }
  }

  /** After an unknown outcome the insert is repeated until an entry is there; the token in it says whose it is. */
  async append(position: number, entry: Entry): Promise<boolean> {
    const key = logKey(this.database, position);
    const bytes = Buffer.concat(encodeEntry(entry));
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

  async trim(after: number, upTo: number): Promise<void> {
    const keys = Array.from({ length: upTo - after }, (_, n) => logKey(this.database, after + 1 + n));
    await mapInLanes(keys, TRIM_LANES, async (key) => {
      const stored = await this.store.get(key);
      if (stored) await this.store.remove(key, stored.version);
    });
  }
}
