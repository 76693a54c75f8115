import type { Database } from '../engine/database.ts';
import { checkedSeriesName, checkedShape } from '../model/batch.ts';
import { InputError, quote } from '../model/errors.ts';
import { resultType } from '../query/evaluate.ts';
import { type JsonQuery, parseRange, toQuery, zoneOf } from '../query/json-query.ts';
import { fieldType } from '../query/lookup.ts';
import { runQuery } from '../query/run.ts';
import { parseDuration } from '../time/duration.ts';
import { gridOf } from '../time/grid.ts';
import type { Recipe } from './definition.ts';

export function jsonRecipe(json: JsonQuery, passThrough: readonly string[]): Recipe {
  return {
    names: [json.measurement],
    hasPattern: false,
    reads: (measurement) => measurement === json.measurement,
    timing(db) {
      const zone = zoneOf(db, json.tz);
      return {
        zone,
        grid: json.every === undefined ? undefined : gridOf(parseDuration(json.every, 'every'), zone),
        window: json.window === undefined ? undefined : parseDuration(json.window, 'window'),
      };
    },
    plan(db, measurement) {
      const query = toQuery(db, json);
      const { fields } = db.catalog.measurements.get(measurement)!;
      const outputs = query.columns.map(({ field, aggregate, name }, n) => ({
        name,
        type: resultType(aggregate, fields.get(field) ?? 'float'),
        valueOf: <T>(row: readonly T[]) => row[n],
      }));
      return { query, outputs, passThrough };
    },
  };
}

function refuse(message: string): never {
  throw new InputError('bad_flow', message);
}

function columnNames({ columns, fields = [], aggregates = [] }: JsonQuery): string[] {
  if (columns)
    return columns.map(({ field, aggregate, name }) => name ?? (aggregate ? `${field}_${aggregate}` : field));
  return aggregates.length ? fields.flatMap((field) => aggregates.map((name) => `${field}_${name}`)) : fields;
}

/** Refuses what can be seen to be wrong before there is any input. */
export function checkJsonFlow(db: Database, json: JsonQuery, passThrough: readonly string[], into: string): void {
  checkedSeriesName(into, {});
  const { zone, grid, window } = jsonRecipe(json, passThrough).timing(db);
  parseRange(db, zone, json);
  if (json.maxGap !== undefined) parseDuration(json.maxGap, 'maxGap');
  const hasAggregates = Boolean(json.aggregates?.length || json.columns?.some(({ aggregate }) => aggregate));
  if (hasAggregates && !grid && !window) refuse('A flow with aggregates needs windows. Add "every", such as "1m".');
  if (!hasAggregates && (grid || window))
    refuse('Windows work on aggregates. Add some, such as "aggregates": ["mean"].');
  for (const key of ['limit', 'descending'] as const) {
    if (json[key]) refuse(`"${key}": ${quote(json[key])} has no meaning in a flow, which writes every row. Remove it.`);
  }
  for (const time of [json.start, json.end]) {
    if (String(time).startsWith('now')) refuse(`The time ${quote(time)} moves. Give a flow a fixed time, or none.`);
  }
  const names = columnNames(json);
  const twice = passThrough.find((field) => names.includes(field));
  if (twice) refuse(`${quote(twice)} is both a column and a pass-through field. Give the column another "name".`);
  for (const name of [...names, ...passThrough]) checkedShape([name], ['float']);
}

/** Refuses names that the input, if there is any yet, does not have. */
export async function checkJsonNames(db: Database, json: JsonQuery, passThrough: readonly string[]): Promise<void> {
  const measurement = db.catalog.measurements.get(json.measurement);
  if (!measurement) return;
  await runQuery(db, { ...toQuery(db, json), groups: [] });
  for (const field of passThrough) fieldType(measurement, field);
}
