import { z } from 'zod';
import type { Measurement } from '../engine/catalog.ts';
import type { Database } from '../engine/database.ts';
import { InputError, quote } from '../model/errors.ts';
import { LIMITS } from '../model/limits.ts';
import type { Range } from '../model/range.ts';
import { parseDuration } from '../time/duration.ts';
import { gridOf } from '../time/grid.ts';
import { parseTime } from '../time/parse-time.ts';
import { Zone } from '../time/zone.ts';
import { suitsText } from './evaluate.ts';
import { measurementNamed } from './lookup.ts';
import { type Aggregate, CURVE_AGGREGATES, type OutputColumn, type Query, SUMMARY_AGGREGATES } from './model.ts';
import { isTagKey } from './select.ts';
import { toFilter, unknownTag, Where } from './where.ts';

const NAMED_AGGREGATES: readonly string[] = [...SUMMARY_AGGREGATES, 'median', ...CURVE_AGGREGATES];
const PERCENTILE = /^p(100|\d\d?(\.\d+)?)$/;

const AggregateName = z.string().refine((name) => NAMED_AGGREGATES.includes(name) || PERCENTILE.test(name), {
  error: `choose from ${NAMED_AGGREGATES.join(', ')}, or a percentile from p0 to p100`,
});

export const TimeInput = z.union([z.string(), z.number()], { error: 'give ISO 8601, epoch milliseconds, or now-6h' });

export const JsonQuery = z.strictObject({
  measurement: z.string(),
  fields: z.array(z.string()).max(LIMITS.fieldsPerSeries).optional(),
  aggregates: z.array(AggregateName).max(LIMITS.columns).optional(),
  /** Instead of `fields` and `aggregates`, where each field has aggregates of its own. */
  columns: z
    .array(z.strictObject({ field: z.string(), aggregate: AggregateName.optional(), name: z.string().optional() }))
    .min(1)
    .max(LIMITS.columns)
    .optional(),
  where: Where.optional(),
  start: TimeInput.optional(),
  end: TimeInput.optional(),
  tz: z.string().optional(),
  every: z.string().optional(),
  groupBy: z.array(z.string()).max(LIMITS.tagsPerSeries).optional(),
  fill: z
    .union([z.enum(['none', 'null', 'previous', 'linear']), z.number(), z.null()], {
      error: 'choose from none, null, previous, linear, or a number',
    })
    .optional(),
  interpolate: z.enum(['linear', 'previous']).optional(),
  maxGap: z.string().optional(),
  window: z.string().optional(),
  limit: z.int().min(1).optional(),
  descending: z.boolean().optional(),
});
export type JsonQuery = z.infer<typeof JsonQuery>;

function refuse(message: string): never {
  throw new InputError('bad_query', message);
}

export function zoneOf(db: Database, tz: string | undefined): Zone {
  return tz === undefined ? db.calendar.zone : Zone.named(tz);
}

/** A side that is left out is infinite. */
export function parseRange(
  db: Database,
  zone: Zone,
  given: { readonly start?: string | number | undefined; readonly end?: string | number | undefined },
): Range {
  const now = db.clock();
  const start = given.start === undefined ? -Infinity : parseTime(given.start, zone, now, 'start');
  const end = given.end === undefined ? Infinity : parseTime(given.end, zone, now, 'end');
  if (start <= end) return { start, end };
  throw new InputError('bad_range', `The start ${quote(given.start)} is after the end ${quote(given.end)}. Swap them.`);
}

function columnsOf(measurement: Measurement, json: JsonQuery): OutputColumn[] {
  const column = (field: string, aggregate?: string, name?: string): OutputColumn => ({
    field,
    aggregate: aggregate as Aggregate | undefined,
    name: name ?? (aggregate ? `${field}_${aggregate}` : field),
  });
  if (json.columns) {
    if (json.fields ?? json.aggregates) refuse('"columns" replaces "fields" and "aggregates". Give one or the other.');
    return json.columns.map(({ field, aggregate, name }) => column(field, aggregate, name));
  }
  const named = json.fields?.length ? [...new Set(json.fields)] : undefined;
  const fields = named ?? [...measurement.fields.keys()].toSorted();
  const aggregates = [...new Set(json.aggregates)];
  if (aggregates.length === 0) return fields.map((field) => column(field));
  if (fields.length * aggregates.length > LIMITS.columns) {
    refuse(
      `${fields.length * aggregates.length} columns are past the limit of ${LIMITS.columns}. Name fewer "fields".`,
    );
  }
  const all = fields.flatMap((field) => aggregates.map((aggregate) => column(field, aggregate)));
  const suited = all.filter(
    ({ field, aggregate }) => measurement.fields.get(field) !== 'string' || suitsText(aggregate),
  );
  // A text field that nobody named is passed over; one that was named is refused when the query runs.
  return named || suited.length === 0 ? all : suited;
}

function checkColumns(columns: readonly OutputColumn[], json: JsonQuery): void {
  const names = new Set(['time']);
  const counts = new Map<string, number>();
  for (const { name, field } of columns) {
    counts.set(field, (counts.get(field) ?? 0) + 1);
    if (counts.get(field)! > LIMITS.columnsPerField) {
      refuse(`The field ${quote(field)} has more columns than the limit of ${LIMITS.columnsPerField}. Ask in parts.`);
    }
    if (names.has(name)) refuse(`Two columns would be named ${quote(name)}. Give one another "name" in "columns".`);
    names.add(name);
  }
  const plain = columns.find(({ aggregate }) => aggregate === undefined);
  if (!plain) return;
  if (columns.some(({ aggregate }) => aggregate)) {
    refuse(`The column ${quote(plain.name)} has no aggregate but others do. Give it one, such as "last".`);
  }
  for (const key of ['every', 'window', 'fill', 'interpolate', 'maxGap'] as const) {
    if (json[key] === undefined || json[key] === 'none') continue;
    refuse(`"${key}": ${quote(json[key])} works on aggregates. Add some, such as "aggregates": ["mean"].`);
  }
}

/** Looks up a JSON query's names and reads its times. Throws on whatever is unknown or makes no sense. */
export function toQuery(db: Database, json: JsonQuery): Query {
  const measurement = measurementNamed(db, json.measurement);
  const zone = zoneOf(db, json.tz);
  const columns = columnsOf(measurement, json);
  checkColumns(columns, json);
  for (const key of json.groupBy ?? []) {
    if (key !== '*' && !isTagKey(db, measurement, key)) throw unknownTag(db, measurement, key);
  }
  const [every, window, maxGap] = (['every', 'window', 'maxGap'] as const).map((key) => {
    const duration = json[key] === undefined ? undefined : parseDuration(json[key], key);
    if (duration?.count === 0 && key !== 'maxGap')
      refuse(`"${key}": ${quote(json[key])} holds no time. Use one like 5m.`);
    return duration;
  });
  return {
    measurement: measurement.name,
    filter: toFilter(db, measurement, json.where),
    columns,
    range: parseRange(db, zone, json),
    zone,
    grid: every && gridOf(every, zone),
    groupBy: json.groupBy,
    fill: json.fill === null ? 'null' : json.fill,
    interpolate: json.interpolate,
    maxGap,
    window,
    limit: json.limit,
    descending: json.descending,
  };
}
