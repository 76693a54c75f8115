import { DAY, floorTo } from '../../../time/units.ts';
import type { Zone } from '../../../time/zone.ts';

/** Where one series has got to in a file. */
export interface Trail {
  /** NaN before its first row. */
  time: number;
  /** From the row before that one; NaN before its second row. */
  step: number;
}

/** Turns wall-clock readings into times. The hour that repeats at a clock change is told apart by row order. */
export class LocalClock {
  private day = NaN;
  /** Undefined on the days around a change. */
  private offset: number | undefined;

  constructor(
    readonly zone: Zone,
    private readonly isNewestFirst: boolean,
  ) {}

  /** Undefined if the clocks skip that reading. */
  timeOf(wall: number, trail: Trail): number | undefined {
    if (!(wall >= this.day && wall < this.day + DAY)) {
      this.day = floorTo(wall, DAY);
      const isSteady = this.zone.changeBetween(this.day - DAY, this.day + 2 * DAY) === undefined;
      this.offset = isSteady ? this.zone.offsetAt(this.day) : undefined;
    }
    if (this.offset !== undefined) return wall - this.offset;
    const times = this.zone.timesAt(wall);
    if (times.length < 2) return times[0];

    const direction = Math.sign(trail.step) || (this.isNewestFirst ? -1 : 1);
    const [sooner, later] = (direction > 0 ? times : times.toReversed()) as [number, number];
    const repeat = Math.abs(later - sooner);
    const passed = (trail.time - sooner) * direction;
    // The same reading twice is the repeat only where rows are that far apart; otherwise the row is a duplicate.
    if (passed === 0) return Math.abs(trail.step) < repeat ? sooner : later;
    return passed > 0 && passed < 2 * repeat ? later : sooner;
  }
}
