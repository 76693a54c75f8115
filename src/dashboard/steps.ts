// Round lengths of time, for buckets and for an axis's ticks. Times are epoch milliseconds.
import { DateTime } from 'luxon';

const DAY_MS = 86_400_000;

const UNITS = {
  us: { ms: 0.001, name: 'microsecond' },
  ms: { ms: 1, name: 'millisecond' },
  s: { ms: 1000, name: 'second' },
  m: { ms: 60_000, name: 'minute' },
  h: { ms: 3_600_000, name: 'hour' },
  d: { ms: DAY_MS, name: 'day' },
  w: { ms: 7 * DAY_MS, name: 'week' },
  mo: { ms: 30.436875 * DAY_MS, name: 'month' },
  y: { ms: 365.2425 * DAY_MS, name: 'year' },
} as const;

export interface Range {
  readonly start: number;
  readonly end: number;
}

export interface Step {
  /** As the API writes it. */
  readonly text: string;
  /** Such as `5 minutes`. */
  readonly words: string;
  readonly count: number;
  readonly unit: (typeof UNITS)[keyof typeof UNITS]['name'];
  /** An average for days and longer. */
  readonly ms: number;
}

export function parseStep(text: string): Step | undefined {
  const [, digits, suffix] = /^([1-9]\d{0,9})(us|ms|s|m|h|d|w|mo|y)$/.exec(text) ?? [];
  if (!suffix) return undefined;
  const count = Number(digits);
  const { ms, name } = UNITS[suffix as keyof typeof UNITS];
  return { text, count, unit: name, ms: count * ms, words: `${count} ${name}${count === 1 ? '' : 's'}` };
}

export const STEPS =
  '1ms 5ms 20ms 100ms 500ms 1s 5s 15s 30s 1m 2m 5m 15m 30m 1h 3h 6h 12h 1d 2d 1w 1mo 3mo 6mo 1y 2y 5y 10y 100y'
    .split(' ')
    .map((text) => parseStep(text)!);

/** The shortest step of which at most `count` fit into the range. */
export function stepFor({ start, end }: Range, count: number): Step {
  return STEPS.find(({ ms }) => (end - start) / ms <= count) ?? STEPS.at(-1)!;
}

/** The start of the bucket that holds `time`, for one of STEPS. */
export function floorTo(time: number, { unit, count }: Step, zone: string): number {
  if (unit === 'microsecond') return time;
  const start = DateTime.fromMillis(Math.floor(time), { zone }).startOf(unit);
  if (count === 1 || unit === 'week') return start.toMillis();
  const day = Math.round((start.toMillis() + start.offset * UNITS.m.ms) / DAY_MS);
  const index = unit === 'day' ? day : start[unit] - (unit === 'year' ? 1970 : unit === 'month' ? 1 : 0);
  const excess = ((index % count) + count) % count;
  return (unit === 'day' ? start.minus({ days: excess }) : start.set({ [unit]: start[unit] - excess })).toMillis();
}

/** Half a step more than needed, since days and months vary in length. */
function nextAfter(start: number, step: Step, zone: string): number {
  const next = floorTo(start + 1.5 * step.ms, step, zone);
  return next > start ? next : start + step.ms;
}

/** The range, widened to whole buckets so that none is partial. */
export function wholeBuckets({ start, end }: Range, step: Step, zone: string): Range {
  const last = floorTo(end, step, zone);
  return { start: floorTo(start, step, zone), end: last === end ? end : nextAfter(last, step, zone) };
}

export function ticksOf({ start, end }: Range, step: Step, zone: string): number[] {
  const ticks: number[] = [];
  for (let time = floorTo(start, step, zone); time <= end; time = nextAfter(time, step, zone)) {
    if (time >= start) ticks.push(time);
  }
  return ticks;
}

/** Reads a time that the service wrote, keeping its microseconds as a fraction. */
export function parseTime(iso: string): number {
  return Date.parse(iso) + Number(/\.\d{3}(\d{3})/.exec(iso)?.[1] ?? 0) / 1000;
}

export function isoTime(time: number): string {
  return new Date(time).toISOString().replace('.000Z', 'Z');
}

export function formatTime(time: number, zone: string, pattern: string): string {
  return DateTime.fromMillis(Math.floor(time), { zone, locale: 'en' }).toFormat(pattern);
}

/** A luxon pattern that is as precise as a step of that length needs. */
export function patternFor(ms: number): string {
  const clock = ms < UNITS.s.ms ? ' HH:mm:ss.SSS' : ms < UNITS.m.ms ? ' HH:mm:ss' : ms < DAY_MS ? ' HH:mm' : '';
  return `d MMM yyyy${clock}`;
}
