import { DateTime } from 'luxon';
import type { Value } from './api/types.ts';

const whole = new Intl.NumberFormat('en', { maximumFractionDigits: 0 });
const rounded = new Intl.NumberFormat('en', {
  maximumSignificantDigits: 4,
  maximumFractionDigits: 2,
  roundingPriority: 'morePrecision',
});
const compact = new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 3 });
const BYTE_UNITS = ['B', 'kB', 'MB', 'GB', 'TB'];

export const formatCount = (count: number): string => whole.format(count);
export const formatRate = (perSecond: number): string =>
  perSecond > 0 && perSecond < 0.5 ? `${compact.format(perSecond * 60)}/min` : `${compact.format(perSecond)}/s`;

export function countOf(count: number, one: string, many = `${one}s`): string {
  return `${formatCount(count)} ${count === 1 ? one : many}`;
}

/** Rounded for reading. */
export function formatNumber(value: number): string {
  const size = Math.abs(value);
  return size >= 1e15 || (size > 0 && size < 1e-6) ? value.toExponential(3) : rounded.format(value);
}

export function formatBytes(bytes: number): string {
  const power = Math.min(BYTE_UNITS.length - 1, Math.floor(Math.log10(Math.max(1, bytes)) / 3));
  return `${Number((bytes / 1000 ** power).toPrecision(3))} ${BYTE_UNITS[power]}`;
}

export function formatPairs(pairs: Readonly<Record<string, Value | readonly string[]>>): string {
  return Object.entries(pairs)
    .map(([name, value]) => `${name}=${[value].flat().join(' or ')}`)
    .join(', ');
}

/** The wall clock of a time that the service wrote, with a fraction only if it has one. */
export const wallClock = (iso: string): string => iso.replace('T', ' ').replace(/Z|[+-]\d\d:\d\d$/, '');

export const formatAgo = (iso: string): string => DateTime.fromISO(iso).toRelative({ locale: 'en' })!;

export function formatLag(seconds: number): string {
  const [size, unit] = seconds < 120 ? [1, 's'] : seconds < 7200 ? [60, 'min'] : [3600, 'h'];
  return `${Number((seconds / size).toFixed(1))} ${unit}`;
}
