import type { Range } from '../model/range.ts';
import type { Duration } from './duration.ts';
import { EvenGrid, type Grid, gridOf } from './grid.ts';
import { MS, SECOND } from './units.ts';
import type { Zone } from './zone.ts';

/** The levels that users see, finest first. */
export const LEVELS = ['raw', 'hour', 'day', 'month', 'year'] as const;
export type Level = (typeof LEVELS)[number];
export type SummaryLevel = Exclude<Level, 'raw'>;

/** Each period lies wholly inside one of the scale before it. Those below an hour only divide dense series. */
export const SCALES = ['all', 'year', 'month', 'day', 'hour', 'minute', 'second', 'millisecond'] as const;
export type Scale = (typeof SCALES)[number];

export interface Period extends Range {
  readonly scale: Scale;
}

export function finerScale(scale: Scale): Exclude<Scale, 'all'> | undefined {
  return SCALES[SCALES.indexOf(scale) + 1] as Exclude<Scale, 'all'> | undefined;
}

export function isFiner(scale: Scale, than: Scale): boolean {
  return SCALES.indexOf(scale) > SCALES.indexOf(than);
}

/** A zone's years, months, days and hours. */
export class Calendar {
  readonly grids: Readonly<Record<Exclude<Scale, 'all'>, Grid>>;

  constructor(readonly zone: Zone) {
    const one = (unit: Duration['unit']): Grid => gridOf({ count: 1, unit }, zone);
    this.grids = {
      year: one('y'),
      month: one('mo'),
      day: one('d'),
      hour: one('h'),
      minute: one('m'),
      second: new EvenGrid(SECOND),
      millisecond: new EvenGrid(MS),
    };
  }

  periodAt(scale: Exclude<Scale, 'all'>, time: number): Period {
    const grid = this.grids[scale];
    const start = grid.floor(time);
    return { scale, start, end: grid.next(start) };
  }
}
