import { Info, type Zone as LuxonZone } from 'luxon';
import { InputError, quote } from '../model/errors.ts';
import { DAY, floorTo, MINUTE, MS, SECOND } from './units.ts';

/** No zone has changed its offset and changed it back within this time. */
const PROBE_STEP = 4 * DAY;
const BLOCK = 32 * PROBE_STEP;
/** Offsets are free-form (`UTC+5:17`), so the cache needs a bound. */
const MAX_CACHED_ZONES = 1000;

/** The offset at a block's start, and each change in `(start, end]`. */
interface Block {
  readonly offset: number;
  readonly changes: readonly { readonly at: number; readonly offset: number }[];
}

const zones = new Map<string, Zone>();

/** A time zone on plain numbers. Luxon is asked once for each stretch of time, since every call costs microseconds. */
export class Zone {
  /** Set where the offset never changes. */
  readonly fixedOffset: number | undefined;
  private readonly blocks = new Map<number, Block>();

  private constructor(
    readonly name: string,
    private readonly source: LuxonZone,
  ) {
    this.fixedOffset = source.isUniversal ? this.ask(0) : undefined;
  }

  static named(name: string): Zone {
    let zone = zones.get(name);
    if (zone) return zone;
    const source = Info.normalizeZone(/^[+-]\d/.test(name) ? `UTC${name}` : name);
    // Luxon takes "local", "system" and "default" for the machine's zone, which must never decide an answer.
    if (!source.isValid || !['iana', 'fixed'].includes(source.type) || /^default$/i.test(name)) {
      throw new InputError('unknown_zone', `The time zone ${quote(name)} is unknown. Use a name like "Europe/Prague".`);
    }
    if (zones.size >= MAX_CACHED_ZONES) zones.clear();
    zones.set(name, (zone = new Zone(source.name, source)));
    return zone;
  }

  /** What to add to a time to get the wall clock's reading. */
  offsetAt(time: number): number {
    if (this.fixedOffset !== undefined) return this.fixedOffset;
    const block = this.block(Math.floor(time / BLOCK));
    let { offset } = block;
    for (const change of block.changes) if (change.at <= time) offset = change.offset;
    return offset;
  }

  /** The first change of offset in `(after, upTo]`. */
  changeBetween(after: number, upTo: number): number | undefined {
    if (this.fixedOffset !== undefined) return undefined;
    for (let index = Math.floor(after / BLOCK); index * BLOCK < upTo; index++) {
      for (const { at } of this.block(index).changes) if (at > after && at <= upTo) return at;
    }
    return undefined;
  }

  /** Every time at which the wall clock reads `wall`: none where it is skipped, two where it repeats. */
  timesAt(wall: number): number[] {
    const offsets = new Set([this.offsetAt(wall - DAY), this.offsetAt(wall + DAY)]);
    return [...offsets].map((offset) => wall - offset).filter((time) => time + this.offsetAt(time) === wall);
  }

  /** The first time at which the wall clock reads `wall` or later. */
  firstTimeFrom(wall: number): number {
    const before = wall - this.offsetAt(wall - DAY);
    const change = this.changeBetween(wall - DAY, before);
    return change === undefined ? before : Math.max(change, wall - this.offsetAt(change));
  }

  private ask(time: number): number {
    return Math.round((this.source.offset(time / MS) * MINUTE) / SECOND) * SECOND;
  }

  private block(index: number): Block {
    const known = this.blocks.get(index);
    if (known) return known;
    const first = this.ask(index * BLOCK);
    const changes = [];
    for (let probe = index * BLOCK, offset = first; probe < (index + 1) * BLOCK; probe += PROBE_STEP) {
      const next = this.ask(probe + PROBE_STEP);
      if (next === offset) continue;
      let [low, high] = [probe, probe + PROBE_STEP];
      while (high - low > SECOND) {
        const middle = low + floorTo((high - low) / 2, SECOND);
        if (this.ask(middle) === offset) low = middle;
        else high = middle;
      }
      changes.push({ at: high, offset: (offset = next) });
    }
    const block = { offset: first, changes };
    this.blocks.set(index, block);
    return block;
  }
}

export const UTC = Zone.named('UTC');
