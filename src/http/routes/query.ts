import { z } from 'zod';
import type { Services } from '../../app/services.ts';
import type { Series } from '../../engine/catalog.ts';
import type { Database } from '../../engine/database.ts';
import { parseSeriesKey } from '../../formats/line-protocol/parse.ts';
import { csvResults, jsonResults, rangeJson, stretchesJson, wholeIfSmall } from '../../formats/results.ts';
import { InputError, quote } from '../../model/errors.ts';
import { readEach, SERIES_PER_READ } from '../../query/batches.ts';
import { Caveats } from '../../query/caveats.ts';
import { deletePoints, dropSeries, renameSeries } from '../../query/corrections.ts';
import { attributesOf } from '../../query/devices.ts';
import { JsonQuery, parseRange, TimeInput, toQuery, zoneOf } from '../../query/json-query.ts';
import { measurementNamed } from '../../query/lookup.ts';
import type { Scan } from '../../query/model.ts';
import { pace } from '../../query/pace.ts';
import { explanationOf } from '../../query/plan.ts';
import { runQuery } from '../../query/run.ts';
import { selectSeries } from '../../query/select.ts';
import { toFilter, Where } from '../../query/where.ts';
import { jsonReply } from '../json-reply.ts';
import { countParameter, databaseToList, dbParameter, flagParameter, jsonParameter } from '../parameters.ts';
import { type Call, Reply, type Route, route } from '../route.ts';
import { validate } from '../validate.ts';

const inUrl = z.object({ db: dbParameter });

const queryBody = JsonQuery.extend({
  db: dbParameter,
  format: z.enum(['json', 'csv']).optional(),
  explain: z.boolean().optional().describe('Adds `plan` and `summaryOnly`'),
});

const text = z.string().optional();
const list = z
  .union([z.string(), z.array(z.string())])
  .optional()
  .describe('Parted by commas, repeated, or JSON');
const queryParameters = queryBody.extend({
  fields: list,
  aggregates: list,
  groupBy: list,
  columns: text.describe('JSON'),
  where: text.describe('JSON'),
  fill: text,
  limit: countParameter(),
  descending: flagParameter,
  explain: flagParameter,
});

const seriesParameters = inUrl.extend({
  measurement: text,
  where: text.describe('JSON, as in a query; needs `measurement`'),
  search: text.describe('Words that must all occur in the key or the device attributes, in any case'),
  offset: countParameter(),
  limit: countParameter(),
  extent: flagParameter.describe('Adds `start` and `end` of the data, and `summaryOnly`'),
});

function bodyOfParameters(given: z.output<typeof queryParameters>): z.output<typeof queryBody> {
  const listOf = (name: 'fields' | 'aggregates' | 'groupBy'): unknown => {
    const value = given[name];
    if (typeof value !== 'string') return value;
    return value.startsWith('[') ? jsonParameter(name, value) : value.split(',');
  };
  const body = {
    ...given,
    fields: listOf('fields'),
    aggregates: listOf('aggregates'),
    groupBy: listOf('groupBy'),
    columns: jsonParameter('columns', given.columns),
    where: jsonParameter('where', given.where),
    fill: given.fill?.trim() && Number.isFinite(Number(given.fill)) ? Number(given.fill) : given.fill,
  };
  return validate(queryBody, body, 'parameter');
}

/** The database may be named in the URL or in the body. */
function databaseOf(call: Call<{ db?: string | undefined }, { db?: string | undefined }>): Promise<Database> {
  const [inQuery, inBody] = [call.query.db, call.body.db];
  if (inQuery === undefined || inBody === undefined || inQuery === inBody) return call.database(inBody ?? inQuery);
  throw new InputError(
    'bad_parameter',
    `"db" is ${quote(inQuery)} in the URL but ${quote(inBody)} in the body. Give one.`,
  );
}

async function answerQuery(db: Database, json: z.output<typeof queryBody>, signal: AbortSignal): Promise<Reply> {
  const query = toQuery(db, json);
  const { zone } = query;
  const answer = await runQuery(db, query, signal);
  if (json.format === 'csv') {
    const body = await wholeIfSmall(csvResults(answer, zone));
    // Of a streamed answer it is not known yet that it will stay exact.
    const isKnown = typeof body === 'string' || !answer.caveats.exact;
    return new Reply('text/csv; charset=utf-8', body, {
      headers: isKnown ? { 'Varve-Exact': `${answer.caveats.exact}` } : {},
    });
  }
  const explanation = json.explain ? explanationOf(db.calendar, query, answer) : undefined;
  const more = explanation && {
    plan: stretchesJson(explanation.plan, zone),
    summaryOnly: stretchesJson(explanation.summaryOnly, zone),
  };
  return jsonReply(jsonResults(answer, zone, { more, named: json.groupBy }));
}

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

export function queryRoutes(_services: Services): Route[] {
  return [
    route({
      method: 'POST',
      path: '/api/v1/query',
      summary: 'Points or aggregates of many series, as JSON or CSV.',
      scope: 'read',
      query: inUrl,
      body: queryBody,
      handle: async (call) => answerQuery(await databaseOf(call), call.body, call.signal),
    }),
    route({
      method: 'GET',
      path: '/api/v1/query',
      summary: 'The same query, from the parameters of a URL.',
      scope: 'read',
      query: queryParameters,
      handle: async (call) =>
        answerQuery(await call.database(call.query.db), bodyOfParameters(call.query), call.signal),
    }),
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
      query: inUrl.extend({ series: z.string() }),
      handle: async (call) => dropSeries(await call.database(call.query.db), parseSeriesKey(call.query.series)),
    }),
    route({
      method: 'POST',
      path: '/api/v1/delete',
      summary: 'Deletes a range from the series that match, at every level.',
      scope: 'admin',
      query: inUrl,
      body: inUrl.extend({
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
      query: inUrl,
      body: inUrl.extend({ series: z.string(), to: z.string() }),
      async handle(call) {
        const to = parseSeriesKey(call.body.to);
        await renameSeries(await databaseOf(call), parseSeriesKey(call.body.series), to);
        return { series: to.key };
      },
    }),
  ];
}
