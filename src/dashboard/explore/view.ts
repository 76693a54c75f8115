// What the Explore page shows, as the address holds it.
import { Info } from 'luxon';
import { changeParams } from '../address.ts';
import type { Database, Tags } from '../api/types.ts';
import { isoTime, parseStep, type Range, type Step, STEPS } from '../steps.ts';

/** The service takes no times outside these years. */
const EARLIEST = Date.UTC(1700, 0);
const LATEST = Date.UTC(2200, 0);

/** Asking again costs the same however fast points arrive, which a stream of them would not. */
const LIVE_EVERY_MS = 1000;
const HOUR_MS = 3_600_000;

/** One field of one series. */
export interface Trace {
  readonly measurement: string;
  readonly field: string;
  readonly tags: Tags;
}

export interface View {
  readonly db: string;
  readonly traces: readonly Trace[];
  /** Without these two, all data is shown. */
  readonly fixed?: Range;
  readonly last?: Step;
  readonly zone: string;
  readonly every?: Step;
  /** Or `candles`. */
  readonly aggregate: string;
  readonly fill: string;
  /** Set while the view is live. */
  readonly refreshMs?: number;
  readonly isTable: boolean;
}

const flatTags = (tags: Tags): string[] =>
  Object.keys(tags)
    .toSorted()
    .flatMap((key) => [key, tags[key]!]);

export const tagsId = (tags: Tags): string => JSON.stringify(flatTags(tags));

export function traceId({ measurement, field, tags }: Trace): string {
  return JSON.stringify([measurement, field, ...flatTags(tags)]);
}

function traceOf(id: string): Trace[] {
  try {
    const [measurement, field, ...rest] = (JSON.parse(id) as unknown[]).map(String);
    const tags = Object.fromEntries(rest.flatMap((key, n) => (n % 2 ? [] : [[key, rest[n + 1] ?? '']])));
    return field === undefined ? [] : [{ measurement: measurement!, field, tags }];
  } catch {
    return [];
  }
}

/** An address may have been cut or edited, so what makes no sense in it gives way to the default. */
export function viewOf(db: Database, params: URLSearchParams): View {
  const [start, end] = [Date.parse(params.get('from') ?? ''), Date.parse(params.get('to') ?? '')];
  const zone = params.get('tz');
  return {
    db: db.name,
    traces: [...new Set(params.getAll('plot'))].flatMap(traceOf),
    fixed: start < end ? { start, end } : undefined,
    last: parseStep(params.get('last') ?? ''),
    zone: zone && Info.normalizeZone(zone).isValid ? zone : db.tz,
    every: STEPS.find(({ text }) => text === params.get('every')),
    aggregate: params.get('aggregate') ?? 'mean',
    fill: params.get('fill') ?? 'null',
    refreshMs: params.has('live') ? LIVE_EVERY_MS : undefined,
    isTable: params.has('table'),
  };
}

/** `extent` is where the series have data. */
export function rangeOf({ fixed, last }: View, extent: Range | undefined): Range {
  const now = Date.now();
  const start = Math.max(EARLIEST, Math.floor(now - (last?.ms ?? HOUR_MS)));
  return fixed ?? (last || !extent ? { start, end: now } : extent);
}

export function showTraces(traces: readonly Trace[], options?: { replace: boolean }): void {
  changeParams({ plot: traces.map(traceId) }, options);
}

export function showRange({ start, end }: Range): void {
  const from = Math.min(LATEST - 1, Math.max(EARLIEST, Math.floor(start)));
  const to = Math.max(from + 1, Math.min(LATEST, Math.ceil(end)));
  changeParams({ from: isoTime(from), to: isoTime(to), last: undefined, live: undefined });
}

/** The time up to now, or all data. */
export function showLast(last: string | undefined): void {
  changeParams({ from: undefined, to: undefined, last });
}
