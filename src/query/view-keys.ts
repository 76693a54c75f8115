import { InputError, quote } from '../model/errors.ts';
import { MAX_TIME, MIN_TIME, type Range, subtract } from '../model/range.ts';
import { DAY, MINUTE, MS } from '../time/units.ts';
import type { Zone } from '../time/zone.ts';

/** The wall clock's readings, in any zone, of all valid times. */
const FIRST_MINUTE = (MIN_TIME - DAY) / MINUTE;
const LAST_MINUTE = (MAX_TIME + DAY) / MINUTE;

/** Keys as CouchDB takes them: any JSON value. `undefined` leaves a side open. */
export interface KeyRange {
  readonly startkey?: unknown;
  readonly endkey?: unknown;
  readonly inclusiveEnd: boolean;
  readonly descending: boolean;
}

/** `[year, month, day, hour, minute]` of a wall clock's reading. */
export function keyAt(wall: number): number[] {
  const date = new Date(Math.floor(wall / MS));
  return [date.getUTCFullYear(), date.getUTCMonth() + 1, date.getUTCDate(), date.getUTCHours(), date.getUTCMinutes()];
}

function typeRank(value: unknown): number {
  return value === null
    ? -1
    : Array.isArray(value)
      ? 3
      : ['boolean', 'number', 'string', '', 'object'].indexOf(typeof value);
}

/** CouchDB's order: null, booleans, numbers, texts, lists, objects. Our keys hold only numbers, so texts may tie. */
function collate(a: unknown, b: unknown): number {
  if (typeof a === 'number' && typeof b === 'number') return a - b;
  if (!Array.isArray(a) || !Array.isArray(b)) return typeRank(a) - typeRank(b);
  for (let n = 0; n < Math.min(a.length, b.length); n++) {
    const order = collate(a[n], b[n]);
    if (order !== 0) return order;
  }
  return a.length - b.length;
}

/** The first minute whose key sorts after `key`, or is equal to it if `orEqual`. */
function firstMinuteFrom(key: unknown, orEqual: boolean): number {
  let [low, high] = [FIRST_MINUTE, LAST_MINUTE];
  while (low < high) {
    const middle = Math.floor((low + high) / 2);
    const order = collate(keyAt(middle * MINUTE), key);
    if (order > 0 || (order === 0 && orEqual)) high = middle;
    else low = middle + 1;
  }
  return low * MINUTE;
}

/** The wall clock's readings whose full keys lie between the two. */
export function wallRangeOf({ startkey, endkey, inclusiveEnd, descending }: KeyRange): Range {
  const [low, high] = descending ? [endkey, startkey] : [startkey, endkey];
  if (low !== undefined && high !== undefined && collate(low, high) > 0) {
    throw new InputError(
      'bad_range',
      `No key lies from the startkey ${quote(startkey)} to the endkey ${quote(endkey)}. ` +
        `Swap them, or set descending=${!descending}.`,
    );
  }
  return {
    start: low === undefined ? -Infinity : firstMinuteFrom(low, inclusiveEnd || !descending),
    end: high === undefined ? Infinity : firstMinuteFrom(high, !inclusiveEnd && !descending),
  };
}

/** The times at which the wall clock reads `wall` or later: two stretches where it is set back over that reading. */
function timesFrom(wall: number, zone: Zone): Range[] {
  if (!Number.isFinite(wall)) return [{ start: wall, end: Infinity }];
  const [first, second] = zone.timesAt(wall);
  if (second === undefined) return [{ start: zone.firstTimeFrom(wall), end: Infinity }];
  const change = zone.changeBetween(first!, second)!;
  if (change === second) return [{ start: first!, end: Infinity }];
  return [
    { start: first!, end: change },
    { start: second, end: Infinity },
  ];
}

/** The times at which the wall clock reads within a range, in order. */
export function timesOfWallRange({ start, end }: Range, zone: Zone): Range[] {
  let ranges = timesFrom(start, zone);
  for (const later of timesFrom(end, zone)) ranges = ranges.flatMap((range) => subtract(range, later));
  return ranges;
}
