import type { Database } from '../engine/database.ts';
import { type Level, LEVELS, type Period } from '../time/calendar.ts';
import { parseDuration, shiftTime } from '../time/duration.ts';
import { DAY } from '../time/units.ts';
import { type Day, RESTORES } from './days.ts';
import type { Keep } from './policies.ts';

export const DEFAULT_GRACE = DAY;
export const RESTORE_HOLD = 7 * DAY;
/** A change that seems further ahead was made while the clock was wrong, and must not spare its day for years. */
const MAX_SKEW = 30 * DAY;

/** A level goes only in whole periods of this scale. */
export const EXPIRY_SCALES = { raw: 'day', hour: 'day', day: 'month', month: 'year', year: 'year' } as const;

export interface DuePeriod extends Period {
  readonly days: readonly Day[];
  /** Of the last change to any of its days. */
  readonly position: number;
}

/** For each level with a TTL, finest first: the end of the last whole period that is old enough. */
export function cutoffsOf(db: Database, keep: Keep, now: number): Map<Level, number> {
  const cutoffs = new Map<Level, number>();
  // Months differ in length, so `1mo` may be shorter than the `30d` beneath it.
  let oldest = now;
  for (const level of LEVELS) {
    const ttl = keep[level];
    if (ttl === undefined) break;
    oldest = Math.min(oldest, shiftTime(now, parseDuration(ttl), -1, db.calendar.zone));
    cutoffs.set(level, db.calendar.grids[EXPIRY_SCALES[level]].floor(oldest));
  }
  return cutoffs;
}

/** The periods with data in which `level` is past its cutoff. */
export function duePeriods(db: Database, days: readonly Day[], level: Level, cutoff: number): DuePeriod[] {
  const periods: (Period & { days: Day[]; position: number })[] = [];
  for (const day of days) {
    if (day.end > cutoff) break;
    if (day.start >= (periods.at(-1)?.end ?? -Infinity)) {
      periods.push({ ...db.calendar.periodAt(EXPIRY_SCALES[level], day.start), days: [], position: 0 });
    }
    const period = periods.at(-1)!;
    period.days.push(day);
    period.position = Math.max(period.position, day.position);
  }
  return periods;
}

export type Reprieve = 'grace' | 'restored';

/** For how long a day is spared after it was written to, and after it was restored. */
export interface Sparing {
  readonly grace: number;
  readonly hold: number;
}

/** Why a day that is old enough must stay for now. */
export function reprieveOf(db: Database, day: Day, now: number, { grace, hold }: Sparing): Reprieve | undefined {
  const isWithin = (time: number, length: number): boolean =>
    length > 0 && now - time < length && time - db.clock() < MAX_SKEW;
  if (isWithin(db.records<number>(RESTORES).get(String(day.start)) ?? -Infinity, hold)) return 'restored';
  return isWithin(day.at, grace) ? 'grace' : undefined;
}
