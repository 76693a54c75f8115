import { z } from 'zod';
import type { Database } from '../../engine/database.ts';
import { csvResults, jsonResults, stretchesJson, wholeIfSmall } from '../../formats/results.ts';
import { JsonQuery, toQuery } from '../../query/json-query.ts';
import { explanationOf } from '../../query/plan.ts';
import { runQuery } from '../../query/run.ts';
import { jsonReply } from '../json-reply.ts';
import { countParameter, databaseOf, dbOnly, dbParameter, flagParameter, jsonParameter } from '../parameters.ts';
import { Reply, type Route, route } from '../route.ts';
import { validate } from '../validate.ts';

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

export function queryRoutes(): Route[] {
  return [
    route({
      method: 'POST',
      path: '/api/v1/query',
      summary: 'Points or aggregates of many series, as JSON or CSV.',
      scope: 'read',
      query: dbOnly,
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
  ];
}
