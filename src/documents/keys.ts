import type { Period } from '../time/calendar.ts';
import { formatDate, formatTime } from '../time/format-time.ts';
import { UTC, type Zone } from '../time/zone.ts';

export const DATABASES_KEY = 'databases';

const LABEL_LENGTHS: Partial<Record<Period['scale'], number>> = { year: 4, month: 7, day: 10 };

export function stateKey(database: number): string {
  return `state::${database}`;
}

export function catalogKey(database: number, page: string): string {
  return `catalog::${database}::${page}`;
}

export function logKey(database: number, position: number): string {
  return `log::${database}::${position}`;
}

export function leaseKey(name: string): string {
  return `lease::${name}`;
}

/** `day::1.7::2016-08-25` is that day of series 7 in database 1. Hours and less go by UTC, where none repeats. */
export function periodKey(database: number, series: number, period: Period, zone: Zone): string {
  const { scale, start, end } = period;
  if (scale === 'all') return `series::${database}.${series}`;
  const length = LABEL_LENGTHS[scale];
  // The middle keeps its date even if a later edition of the zone's rules moves the period's edges.
  const label = length
    ? formatDate(start + Math.floor((end - start) / 2), zone).slice(0, length)
    : formatTime(start, UTC);
  return `${scale}::${database}.${series}::${label}`;
}
