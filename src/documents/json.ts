import { type Column, EMPTY_COLUMN } from '../model/column.ts';
import { ALL_TIME } from '../model/range.ts';
import type { Cell, SeriesDetails } from '../rollup/run-view.ts';
import type { Period } from '../time/calendar.ts';
import { floorTo, MS } from '../time/units.ts';
import type { Content, Leaf, Link, SeriesDocument, Sketch } from './document.ts';
import { decodePlain, encodePlain } from './envelope.ts';
import { allTimes, columnsOfRuns, runsOf } from './run.ts';
import { readStatColumn, readTextPairs, STORED_STATS, type StoredStat, summariesFrom } from './stat-columns.ts';
import { type Table, tableOf } from './table.ts';

/** JSON has no -0, NaN or infinities; summaries spell them as strings. */
type JsonNumber = number | string;
type JsonValue = number | boolean | string | null;

type JsonStats = Record<StoredStat['name'], JsonNumber[]> & { texts?: string[]; medians?: JsonNumber[] };

interface JsonTable {
  periods: readonly Period[];
  stats: (JsonStats | null)[];
  views: [string, readonly Cell[]][];
}

/** Couchbase's time-series shape, and what it cannot hold. */
interface JsonPoints {
  ts_start: number;
  ts_end: number;
  ts_data: [time: number, ...values: JsonValue[]][];
  /** Each row's microseconds past its millisecond, if any row has some. */
  micros?: number[];
  /** Row and field of each -0. */
  negativeZeros?: [number, number][];
}

interface JsonDocument extends Partial<JsonPoints> {
  type: Content['type'] | 'tombstone';
  position: number;
  dropped: readonly Period[];
  table?: JsonTable;
  links?: readonly Link[];
  sketches?: (Omit<Sketch, 'digests'> & { digests: ({ count: number; values: JsonNumber[] } | null)[] })[];
  damaged?: boolean;
}

/** Written into each document for those who read the bucket directly. */
export interface DocumentLabel extends SeriesDetails {
  readonly database: number;
  readonly id: number;
}

function toJson(values: Float64Array): JsonNumber[] {
  return Array.from(values, (value) => (Object.is(value, -0) ? '-0' : Number.isFinite(value) ? value : String(value)));
}

function fromJson(values: readonly JsonNumber[]): Float64Array {
  return new Float64Array(values.map(Number));
}

function tableToJson(table: Table): JsonTable {
  const column = new Float64Array(table.periods.length);
  const stats = Array.from({ length: table.fieldCount }, (_, field) => {
    const summaries = table.stats(field);
    if (!summaries) return null;
    const columns = STORED_STATS.map((stored) => [stored.name, toJson(readStatColumn(summaries, stored, column))]);
    const medians = table.medians(field);
    return {
      ...Object.fromEntries(columns),
      texts: readTextPairs(summaries),
      medians: medians && toJson(medians),
    } as JsonStats;
  });
  return { periods: table.periods, stats, views: [...table.views] };
}

function tableFromJson({ periods, stats, views }: JsonTable): Table {
  const summaries = stats.map((json) =>
    json
      ? Object.assign(summariesFrom(periods, ({ name }) => json[name].map(Number)).copy(), { texts: json.texts })
      : undefined,
  );
  return tableOf(
    periods,
    summaries,
    new Map(views),
    stats.map((json) => json?.medians && fromJson(json.medians)),
  );
}

function pointsToJson({ runs }: Leaf, { types }: SeriesDetails): JsonPoints | undefined {
  if (runs.length === 0) return undefined;
  const columns = columnsOfRuns(runs, ALL_TIME);
  const times = allTimes(columns);
  const rows: JsonPoints['ts_data'] = Array.from(times, (time) => [floorTo(time, MS) / MS]);
  const micros = Array.from(times, (time) => time - floorTo(time, MS));
  const negativeZeros: [number, number][] = [];
  columns.forEach((column, field) => {
    for (let row = 0, next = 0; row < times.length; row++) {
      const value = column.times[next] === times[row] ? column.values[next++]! : null;
      if (Object.is(value, -0)) negativeZeros.push([row, field]);
      rows[row]!.push(value !== null && types[field] === 'boolean' ? value !== 0 : value);
    }
  });
  return {
    ts_start: rows[0]![0],
    ts_end: rows.at(-1)![0],
    ts_data: rows,
    ...(micros.some(Boolean) && { micros }),
    ...(negativeZeros.length > 0 && { negativeZeros }),
  };
}

function pointsFromJson({ ts_data: rows = [], micros, negativeZeros = [] }: Partial<JsonPoints>): Column[] {
  for (const [row, field] of negativeZeros) rows[row]![field + 1] = -0;
  return Array.from({ length: (rows[0]?.length ?? 1) - 1 }, (_, field) => {
    const times: number[] = [];
    const values: JsonValue[] = [];
    rows.forEach((row, n) => {
      if (row[field + 1] === null) return;
      times.push(row[0] * MS + (micros?.[n] ?? 0));
      values.push(row[field + 1]!);
    });
    if (times.length === 0) return EMPTY_COLUMN;
    return {
      times: new Float64Array(times),
      values: typeof values[0] === 'string' ? (values as string[]) : new Float64Array(values as number[]),
    };
  });
}

function contentToJson(content: Content, label: DocumentLabel): Partial<JsonDocument> {
  if (content.type === 'branch') return { table: tableToJson(content.table), links: content.links };
  const sketches = content.sketches.map((sketch) => ({
    ...sketch,
    digests: Array.from(sketch.digests, (digest) =>
      digest ? { count: digest.count, values: toJson(digest.values) } : null,
    ),
  }));
  return { ...pointsToJson(content, label), table: tableToJson(content.sealed), sketches, damaged: content.damaged };
}

function contentFromJson(json: JsonDocument): Content | undefined {
  if (json.type === 'tombstone') return undefined;
  const table = tableFromJson(json.table!);
  if (json.type === 'branch') return { type: 'branch', table, links: json.links! };
  const sketches = json.sketches!.map((sketch) => ({
    ...sketch,
    digests: sketch.digests.map((digest) =>
      digest ? { count: digest.count, values: fromJson(digest.values) } : undefined,
    ),
  }));
  return { type: 'leaf', runs: runsOf(pointsFromJson(json)), sealed: table, sketches, damaged: json.damaged! };
}

export function encodeJson({ position, content, dropped }: SeriesDocument, label: DocumentLabel): Uint8Array {
  const names = { series: `${label.database}.${label.id}`, fields: label.fields, types: label.types };
  const json = {
    type: content?.type ?? 'tombstone',
    position,
    ...names,
    dropped,
    ...(content && contentToJson(content, label)),
  };
  return encodePlain(json, 'json');
}

export function decodeJson(key: string, bytes: Uint8Array): SeriesDocument {
  const json = decodePlain(key, bytes, 'json') as JsonDocument;
  return { position: json.position, dropped: json.dropped, content: contentFromJson(json) };
}
