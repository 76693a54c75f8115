import { InputError } from '../model/errors.ts';
import { approximateMicros, type Duration, monthsOf } from './duration.ts';
import { DAY, floorTo, HOUR, MS } from './units.ts';
import type { Zone } from './zone.ts';

/** Cuts all of time into buckets. */
export interface Grid {
  /** The start of the bucket that holds `time`. */
  floor(time: number): number;
  /** The end of the bucket that starts at `start`. */
  next(start: number): number;
}

/** 1970-01-01 was a Thursday. */
const FIRST_MONDAY = -3 * DAY;

/** Buckets of one length, with a boundary at `origin`, whatever the clocks do. */
export class EvenGrid implements Grid {
  constructor(
    readonly step: number,
    private readonly origin = 0,
  ) {}

  floor(time: number): number {
    return floorTo(time - this.origin, this.step) + this.origin;
  }

  next(start: number): number {
    return start + this.step;
  }
}

class MonthGrid implements Grid {
  constructor(
    private readonly months: number,
    private readonly offset: number,
  ) {}

  floor(time: number): number {
    return this.startOf(floorTo(this.monthOf(time), this.months));
  }

  next(start: number): number {
    return this.startOf(this.monthOf(start) + this.months);
  }

  private monthOf(time: number): number {
    const date = new Date(floorTo(time - this.offset, MS) / MS);
    return (date.getUTCFullYear() - 1970) * 12 + date.getUTCMonth();
  }

  private startOf(month: number): number {
    return Date.UTC(1970, month) * MS + this.offset;
  }
}

/** Buckets longer than a clock change: each starts when the wall clock first reaches its boundary. */
class LongWallGrid implements Grid {
  constructor(
    private readonly wall: Grid,
    private readonly zone: Zone,
  ) {}

  floor(time: number): number {
    const wallStart = this.wall.floor(time + this.zone.offsetAt(time));
    // A clock that goes back over a boundary does not reopen the bucket before it.
    const following = this.zone.firstTimeFrom(this.wall.next(wallStart));
    return following <= time ? following : this.zone.firstTimeFrom(wallStart);
  }

  next(start: number): number {
    return this.zone.firstTimeFrom(this.wall.next(this.wall.floor(start + this.zone.offsetAt(start))));
  }
}

/** Buckets of an hour or less: a clock change starts a new one, so the repeated hour has buckets of its own. */
class ShortWallGrid implements Grid {
  constructor(
    private readonly wall: Grid,
    private readonly zone: Zone,
  ) {}

  floor(time: number): number {
    const offset = this.zone.offsetAt(time);
    const start = this.wall.floor(time + offset) - offset;
    return this.zone.changeBetween(start, time) ?? start;
  }

  next(start: number): number {
    const offset = this.zone.offsetAt(start);
    const end = this.wall.next(this.wall.floor(start + offset)) - offset;
    return this.zone.changeBetween(start, end) ?? end;
  }
}

/** Buckets of `every` on a zone's wall clock, counted from 1970-01-01 (weeks from Monday), then moved by `offset`. */
export function gridOf(every: Duration, zone: Zone, offset = 0): Grid {
  const step = approximateMicros(every);
  if (step <= 0) throw new InputError('bad_duration', 'A bucket cannot be of zero length. Use one like 5m or 1h.');
  const origin = offset - (zone.fixedOffset ?? 0);
  const months = monthsOf(every);
  const wall = months
    ? new MonthGrid(months, origin)
    : new EvenGrid(step, origin + (every.unit === 'w' ? FIRST_MONDAY : 0));
  if (zone.fixedOffset !== undefined) return wall;
  return step > HOUR ? new LongWallGrid(wall, zone) : new ShortWallGrid(wall, zone);
}
