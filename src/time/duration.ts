import { DateTime } from 'luxon';
import { InputError, quote } from '../model/errors.ts';
import { DAY, floorTo, HOUR, MINUTE, MS, SECOND } from './units.ts';
import type { Zone } from './zone.ts';

/** Days and longer follow the calendar; their lengths here are averages. */
const UNIT_MICROS = {
  us: 1,
  ms: MS,
  s: SECOND,
  m: MINUTE,
  h: HOUR,
  d: DAY,
  w: 7 * DAY,
  mo: 30.436875 * DAY,
  y: 365.2425 * DAY,
} as const;

/** Twice the span of all valid times is enough for any purpose. */
const MAX_DURATION = 1200 * UNIT_MICROS.y;

export type Unit = keyof typeof UNIT_MICROS;

export interface Duration {
  readonly count: number;
  readonly unit: Unit;
}

/** Reads `30s`, `5m`, `1h`, `1d`, `1w`, `1mo` or `1y`. `what` names the parameter in an error. */
export function parseDuration(text: string, what = 'duration'): Duration {
  const match = /^(\d+)(us|ms|s|m|h|d|w|mo|y)$/.exec(text);
  const duration = match && { count: Number(match[1]), unit: match[2] as Unit };
  if (duration && approximateMicros(duration) <= MAX_DURATION) return duration;
  const cause = duration ? 'is longer than 1200 years' : 'is not a whole number and a unit';
  throw new InputError(
    'bad_duration',
    `The ${what} ${quote(text)} ${cause}. Write it like 30s, 5m, 1h, 1d, 1w, 1mo or 1y.`,
  );
}

export function formatDuration({ count, unit }: Duration): string {
  return `${count}${unit}`;
}

/** Exact for hours and shorter. */
export function approximateMicros({ count, unit }: Duration): number {
  return count * UNIT_MICROS[unit];
}

/** The months in a duration of months or years, else 0. */
export function monthsOf({ count, unit }: Duration): number {
  return unit === 'mo' ? count : unit === 'y' ? 12 * count : 0;
}

/** Moves a time by a duration, `sign` -1 for back. Days and longer keep the wall clock's reading. */
export function shiftTime(time: number, duration: Duration, sign: 1 | -1, zone: Zone): number {
  const length = sign * approximateMicros(duration);
  if (UNIT_MICROS[duration.unit] < DAY || duration.count === 0) return time + length;
  const wall = time + zone.offsetAt(time);
  const months = sign * monthsOf(duration);
  if (!months) return zone.firstTimeFrom(wall + length);
  const day = floorTo(wall, DAY);
  const moved = DateTime.fromMillis(day / MS, { zone: 'utc' }).plus({ months });
  return zone.firstTimeFrom(moved.toMillis() * MS + (wall - day));
}
