import { intersect, MAX_TIME, MIN_TIME, type Range } from '../model/range.ts';
import { bucketLength } from '../query/buckets.ts';
import type { Query } from '../query/model.ts';
import { approximateMicros } from '../time/duration.ts';
import { EvenGrid, type Grid } from '../time/grid.ts';
import { DAY, SECOND } from '../time/units.ts';

/** Finite, so that it can be stored and put on a grid. */
export const VALID_TIME: Range = { start: MIN_TIME, end: MAX_TIME };

/** Relates the times of a flow's input to those of its output rows. */
export class Windows {
  /** A flow with a row at each point has no buckets, and tracks its changes by the second. */
  readonly grid: Grid;
  readonly isPerPoint: boolean;
  /** The usual length of a bucket. */
  readonly step: number;
  /** At least the length of a sliding window, which may follow the calendar; else 0. */
  readonly lookBack: number;

  constructor({ grid, window }: Pick<Query, 'grid' | 'window'>) {
    this.grid = grid ?? new EvenGrid(SECOND);
    this.isPerPoint = !grid;
    this.step = bucketLength(this.grid, 0);
    const length = window ? approximateMicros(window) : 0;
    this.lookBack = length < DAY ? length : Math.ceil(length * 1.1);
  }

  /** The whole buckets around a range. */
  around(range: Range): Range {
    const { start, end } = intersect(range, VALID_TIME);
    if (start >= end) return { start, end: start };
    return { start: this.grid.floor(start), end: this.grid.next(this.grid.floor(end - 1)) };
  }

  /** The rows whose windows hold some of that input. */
  rowsOf({ start, end }: Range): Range {
    return this.around({ start, end: end + this.lookBack });
  }

  /** The input that those rows' windows hold. */
  inputOf({ start, end }: Range): Range {
    return { start: start - this.lookBack, end };
  }

  /** The windows of the rows before this time are over. */
  closedAt(now: number): number {
    return this.isPerPoint ? now + 1 : this.grid.floor(now);
  }
}
