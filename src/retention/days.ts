import pLimit from 'p-limit';
import type { Series } from '../engine/catalog.ts';
import type { Database } from '../engine/database.ts';
import type { Range } from '../model/range.ts';
import { type Level, LEVELS, type Period } from '../time/calendar.ts';

/** The records table that says when a day was last restored, by the day's start. */
export const RESTORES = 'restores';

/** Most of the time for a small day's file goes on waiting for the disk. */
const DAYS_AT_ONCE = 8;

export interface Day extends Period {
  /** The log position and the time of its last write or delete. */
  readonly position: number;
  readonly at: number;
}

/** Every day that has had data, in order. */
export function daysOf(db: Database): Day[] {
  const days = [...db.changedDays()].map(([start, change]) => ({ ...db.calendar.periodAt('day', +start), ...change }));
  return days.toSorted((a, b) => a.start - b.start);
}

/** Works on a few days at once. After a failure no more are begun, and it is thrown once the others have ended. */
export async function eachDay(days: Iterable<Day>, work: (day: Day) => Promise<unknown>): Promise<void> {
  const failures: unknown[] = [];
  const limit = pLimit(DAYS_AT_ONCE);
  const attempt = async (day: Day): Promise<void> => {
    if (failures.length === 0) await work(day).catch((error: unknown) => failures.push(error));
  };
  await Promise.all(Array.from(days, (day) => limit(attempt, day)));
  if (failures.length > 0) throw failures[0];
}

/** Whether `level` has expired in the whole of `range`. */
export function isRetired(series: Series, range: Range, level: Level = 'raw'): boolean {
  return unretired(series, range, level).length === 0;
}

/** The parts of `range` in which the series may still have `level`. */
export function unretired({ retired }: Series, range: Range, level: Level): Range[] {
  const parts: Range[] = [];
  let rest: Range = range;
  for (const stretch of retired) {
    if (stretch.start >= rest.end) break;
    if (stretch.end <= rest.start || LEVELS.indexOf(stretch.level) <= LEVELS.indexOf(level)) continue;
    if (rest.start < stretch.start) parts.push({ start: rest.start, end: stretch.start });
    if (stretch.end >= rest.end) return parts;
    rest = { start: stretch.end, end: rest.end };
  }
  return [...parts, rest];
}
