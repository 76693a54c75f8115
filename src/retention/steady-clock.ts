import { decodePlain, encodePlain } from '../documents/envelope.ts';
import { writeOver } from '../engine/plain-documents.ts';
import type { Store } from '../store/store.ts';
import { type Clock, DAY, HOUR, MS } from '../time/units.ts';

const KEY = 'retention::clock';
/** A restart, or a correction by NTP. Detail goes in whole days, so this much does not matter. */
const TOLERANCE = HOUR;
/** Time for an operator to notice and mend a wrong clock. */
export const PROBATION = 7 * DAY;

interface Reading {
  readonly time: number;
  /** The running time for which the system's clock has disagreed with `time`. */
  readonly doubtedFor: number;
}

/** Counts running time, whatever is done to the system's clock. */
export const monotonicClock: Clock = () => Math.round(performance.now() * MS);

/**
 * The present by which history expires. A clock that jumped cannot be told from a service that was down, so after
 * either, this one goes on from its last reading at the pace of running time: expiry continues, and takes nothing
 * early. It adopts the system's clock once that has stood for the probation, or when an operator vouches for it.
 */
export class SteadyClock {
  private last?: Reading & { readonly at: number };

  constructor(
    private readonly store: Store,
    private readonly system: Clock,
    private readonly monotonic: Clock,
  ) {}

  /** The last reading, if it was not the system's. */
  get doubt(): Reading | undefined {
    return this.last?.doubtedFor ? this.last : undefined;
  }

  async now({ believeSystem = false } = {}): Promise<number> {
    const stored = await this.store.get(KEY);
    const [system, at] = [this.system(), this.monotonic()];
    let reading: Reading = { time: system, doubtedFor: 0 };
    if (stored && !believeSystem) {
      const before = decodePlain(KEY, stored.bytes, this.store.encoding) as Reading;
      // Time that another instance has counted meanwhile must not count twice.
      const elapsed = this.last?.time === before.time ? at - this.last.at : 0;
      const steady = { time: before.time + elapsed, doubtedFor: before.doubtedFor ? before.doubtedFor + elapsed : 1 };
      if (Math.abs(system - steady.time) > TOLERANCE && steady.doubtedFor < PROBATION) reading = steady;
    }
    await writeOver(this.store, KEY, stored, encodePlain(reading, this.store.encoding));
    this.last = { ...reading, at };
    return Math.min(system, reading.time);
  }
}
