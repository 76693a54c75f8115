import type { Logger } from 'pino';
import { Engine } from '../../src/engine/engine.ts';
import { UnavailableError } from '../../src/model/errors.ts';
import type { Store, WriteOptions } from '../../src/store/store.ts';
import { Calendar } from '../../src/time/calendar.ts';
import { parseTime } from '../../src/time/parse-time.ts';
import { MS } from '../../src/time/units.ts';
import { Zone } from '../../src/time/zone.ts';
import { MemoryStore } from '../support/memory-store.ts';
import { TRAIL } from './compare.ts';
import { History } from './history.ts';
import { Network, NO_FAULTS } from './network.ts';
import { Random } from '../support/random.ts';

export const DATABASE = 'simulated';

const ZONES = ['UTC', 'UTC', 'Europe/Prague', 'Asia/Kolkata', 'America/St_Johns'];
/** Both sides of 1970, of a month's and a year's end, both clock changes, and days that come due during the run. */
const DATES =
  '1969-12-31 1970-01-01 2023-06-15 2024-03-31 2024-10-27 2024-10-28 2024-12-30 2024-12-31 2025-01-01 2025-01-02 2025-01-20';

/** What the instances of one run share. */
export class World {
  readonly random: Random;
  readonly network: Network;
  readonly history: History;
  readonly store: MemoryStore;
  readonly calendar: Calendar;
  /** The starts of the days that are written to. */
  readonly days: number[] = [];
  readonly files = new Map<string, Buffer>();
  readonly trace: string[] = [];
  readonly failures: unknown[] = [];
  readonly done = { reads: 0, backups: 0, refusals: 0 };
  private readonly tuning;
  private skipped = 0;

  constructor(seed: number, shared: boolean) {
    const random = (this.random = new Random(seed));
    this.network = new Network(random, NO_FAULTS, (line) => this.note(line));
    this.calendar = new Calendar(Zone.named(random.pick(ZONES)));
    const history = (this.history = new History(this.calendar));
    class WatchedStore extends MemoryStore {
      override async insert(key: string, bytes: Uint8Array, options?: WriteOptions) {
        const isStored = await super.insert(key, bytes, options);
        if (isStored) history.onInsert(key, bytes);
        return isStored;
      }
    }
    this.store = new WatchedStore({ shared, encoding: random.pick(['packed', 'json']), now: () => this.clock() / MS });
    for (let n = 2 + random.below(4); n > 0; n--)
      this.days.push(parseTime(random.pick(DATES.split(' ')), this.calendar.zone, 0));
    const foldBytes = random.pick([1500, 6000, 1e9]);
    this.tuning = {
      leafRows: random.pick([2, 4, 8, 24, 4608]),
      runRows: random.pick([1, 4, 128]),
      minFoldBytes: foldBytes,
      maxFoldBytes: foldBytes,
      cacheBytes: random.pick([1, 20_000, 1e9, 1e9]),
      floorLagMs: random.pick([0, 0, 0, 500]),
      writeWaitMs: 2 ** 31 - 1,
      upkeepMs: 0,
      retryMs: 0,
    };
  }

  readonly clock = () => Date.UTC(2025, 0, 3) * MS + this.network.step * MS + this.skipped;

  skip(micros: number) {
    this.skipped += micros;
  }

  note(line: string) {
    this.trace.push(`${this.network.step} ${line}`);
  }

  openEngine(store: Store) {
    const error = ({ err }: { err: unknown }) => err instanceof UnavailableError || this.failures.push(err);
    return Engine.open({
      store,
      clock: this.clock,
      views: [TRAIL],
      tuning: this.tuning,
      logger: { error } as unknown as Logger,
    });
  }
}
