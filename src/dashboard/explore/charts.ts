// Looks up what an address names, and parts it into charts.
import { api, ApiError } from '../api/request.ts';
import type { Extent, Series, SeriesList, Tags } from '../api/types.ts';
import { formatPairs } from '../format.ts';
import { parseTime, type Range } from '../steps.ts';
import { tagsId, type Trace, traceId, type View } from './view.ts';

const COLORS = 8;
/** What is shown around a lone point. */
const LONE_POINT_MS = 60_000;

export interface Line extends Trace {
  readonly label: string;
  /** A variable of the style sheet. */
  readonly color: string;
  /** Matches this series alone. */
  readonly where: Tags;
}

/** One field of one measurement, since only then is there one unit for the axis. */
export interface Chart {
  readonly measurement: string;
  readonly field: string;
  readonly isText: boolean;
  readonly lines: readonly Line[];
}

export interface Found {
  readonly charts: readonly Chart[];
  readonly missing: readonly Trace[];
  /** Of all the series together. */
  readonly extent?: Range;
}

/** A device's name stands for a lone tag. With further tags, several series may share it. */
export function labelOf({ tags, attributes, measurement }: Series): string {
  const parts =
    attributes.name !== undefined && Object.keys(tags).length === 1
      ? [attributes.name]
      : [attributes.name, formatPairs(tags)];
  return parts.filter(Boolean).join(' · ') || measurement;
}

async function lookUp(db: string, trace: Trace, signal: AbortSignal) {
  const query = { db, measurement: trace.measurement, where: JSON.stringify(trace.tags), extent: 'true' };
  const { series: matches } = await api<SeriesList<Extent>>('GET', 'series', { query, signal });
  const series = matches.find(
    ({ tags, fields }) => tagsId(tags) === tagsId(trace.tags) && fields.includes(trace.field),
  );
  // Series with further tags match as well, unless those are asked to be absent.
  const absent = matches.flatMap(({ tags }) => Object.keys(tags).map((key) => [key, ''] as const));
  return series && { trace, series, where: { ...Object.fromEntries(absent), ...trace.tags } };
}

function extentOf(extents: readonly Extent[]): Range | undefined {
  const times = extents.flatMap(({ start, end }) => (start && end ? [parseTime(start), parseTime(end)] : []));
  if (times.length === 0) return undefined;
  const [start, end] = [Math.min(...times), Math.max(...times)];
  const margin = end - start < 0.002 ? LONE_POINT_MS : 0;
  return { start: Math.floor(start) - margin, end: Math.ceil(end) + margin };
}

export async function findCharts({ db, traces }: View, signal: AbortSignal): Promise<Found> {
  const answers = await Promise.all(
    traces.map((trace) =>
      lookUp(db, trace, signal).catch((error: unknown) => {
        if (error instanceof ApiError && error.status === 404) return undefined;
        throw error;
      }),
    ),
  );
  const found = answers.filter((answer) => answer !== undefined);
  // A series has one color in all charts.
  const keys = [...new Set(found.map(({ series }) => series.key))];
  const groups = Map.groupBy(found, ({ trace }) => traceId({ ...trace, tags: {} }));
  const charts = [...groups.values()].map((group): Chart => {
    const { measurement, field } = group[0]!.trace;
    const lines = group.map(({ trace, series, where }) => ({
      ...trace,
      where,
      label: labelOf(series),
      color: `series-${keys.indexOf(series.key) % COLORS}`,
    }));
    return { measurement, field, lines, isText: group[0]!.series.types[field] === 'string' };
  });
  const missing = traces.filter((_, n) => !answers[n]);
  return { charts, missing, extent: extentOf(found.map(({ series }) => series)) };
}
