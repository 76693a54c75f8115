import { z } from 'zod';
import type { Series } from '../../engine/catalog.ts';
import type { Database } from '../../engine/database.ts';
import { parseSeriesKey } from '../../formats/line-protocol/parse.ts';
import { rangeJson, stretchesJson } from '../../formats/results.ts';
import { InputError } from '../../model/errors.ts';
import { readEach, SERIES_PER_READ } from '../../query/batches.ts';
import { Caveats } from '../../query/caveats.ts';
import { deletePoints, dropSeries, renameSeries } from '../../query/corrections.ts';
import { attributesOf } from '../../query/devices.ts';
import { parseRange, TimeInput, zoneOf } from '../../query/json-query.ts';
import { measurementNamed } from '../../query/lookup.ts';
import type { Scan } from '../../query/model.ts';
import { pace } from '../../query/pace.ts';
import { selectSeries } from '../../query/select.ts';
import { toFilter, Where } from '../../query/where.ts';
import { jsonReply } from '../json-reply.ts';
import { countParameter, databaseOf, databaseToList, dbOnly, flagParameter, jsonParameter } from '../parameters.ts';
import { type Route, route } from '../route.ts';
import { validate } from '../validate.ts';

const text = z.string().optional();
const seriesParameters = dbOnly.extend({
  measurement: text,
  where: text.describe('JSON, as in a query; needs `measurement`'),
  search: text.describe('Words that must all occur in the key or the device attributes, in any case'),
  offset: countParameter(),
  limit: countParameter(),
  extent: flagParameter.describe('Adds `start` and `end` of the data, and `summaryOnly`'),
});

function findSeries(db: Database, given: z.output<typeof seriesParameters>): readonly Series[] {
  const where = validate(
    z.object({ where: Where.optional() }),
    { where: jsonParameter('where', given.where) },
    'parameter',
  ).where;
  if (where && given.measurement === undefined) {
    throw new InputError('bad_parameter', 'The parameter "where" needs a "measurement". Name one.');
  }
  const names = given.measurement === undefined ? [...db.catalog.measurements.keys()].toSorted() : [given.measurement];
  const all = names.flatMap((name) => {
    const measurement = measurementNamed(db, name);
    return where ? selectSeries(db, measurement, toFilter(db, measurement, where)) : measurement.sorted();
  });
  const words = [...new Set(given.search?.toLowerCase().match(/\S+/g))];
  if (words.length === 0) return all;
  return all.filter(({ key, tags }) => {
    const attributes = Object.entries(attributesOf(db, tags)).map(([name, value]) => `${name}=${value}`);
    const searched = [key, ...attributes].join(' ').toLowerCase();
    return words.every((word) => searched.includes(word));
  });
}

async function* seriesJson(scan: Scan, given: z.output<typeof seriesParameters>): AsyncGenerator<string> {
  const { db } = scan;
  const { zone } = db.calendar;
  const { offset = 0, limit = Infinity } = given;
  const found = findSeries(db, given);
  const listed = found.slice(offset, offset + limit);
  yield '{"series":[';
  for (let from = 0; from < listed.length; from += SERIES_PER_READ) {
    await pace(scan);
    const batch = listed.slice(from, from + SERIES_PER_READ);
    const extents = given.extent && (await readEach(scan, batch, (reader, series) => reader.extent(series)));
    const entries = batch.map(({ key, measurement, tags, fields, types, retired }, n) => ({
      key,
      measurement,
      tags,
      fields: fields.toSorted(),
      types: Object.fromEntries(fields.map((field, place) => [field, types[place]])),
      attributes: attributesOf(db, tags),
      ...(extents && { ...rangeJson(extents[n], zone), summaryOnly: stretchesJson(retired, zone) }),
    }));
    yield `${from > 0 ? ',' : ''}${JSON.stringify(entries).slice(1, -1)}`;
  }
  yield `],"total":${found.length}}`;
}

export function seriesRoutes(): Route[] {
  return [
    route({
      method: 'GET',
      path: '/api/v1/series',
      summary: 'Lists series, with their fields and device attributes.',
      scope: 'read',
      query: seriesParameters,
      async handle(call) {
        const { query, signal } = call;
        const db = await databaseToList(call, query.db);
        return db ? jsonReply(seriesJson({ db, signal, caveats: new Caveats() }, query)) : { series: [], total: 0 };
      },
    }),
    route({
      method: 'DELETE',
      path: '/api/v1/series',
      summary: 'Deletes all of one series, summaries included, and forgets it.',
      scope: 'admin',
      query: dbOnly.extend({ series: z.string() }),
      handle: async (call) => dropSeries(await call.database(call.query.db), parseSeriesKey(call.query.series)),
    }),
    route({
      method: 'POST',
      path: '/api/v1/delete',
      summary: 'Deletes a range from the series that match, at every level.',
      scope: 'admin',
      query: dbOnly,
      body: dbOnly.extend({
        measurement: z.string(),
        where: Where.optional(),
        start: TimeInput,
        end: TimeInput,
        tz: text,
      }),
      async handle(call) {
        const { body } = call;
        const db = await databaseOf(call);
        return {
          series: await deletePoints(db, body.measurement, body.where, parseRange(db, zoneOf(db, body.tz), body)),
        };
      },
    }),
    route({
      method: 'POST',
      path: '/api/v1/rename',
      summary: 'Gives a series another measurement or other tags, for all of its history.',
      scope: 'admin',
      query: dbOnly,
      body: dbOnly.extend({ series: z.string(), to: z.string() }),
      async handle(call) {
        const to = parseSeriesKey(call.body.to);
        await renameSeries(await databaseOf(call), parseSeriesKey(call.body.series), to);
        return { series: to.key };
      },
    }),
  ];
}
