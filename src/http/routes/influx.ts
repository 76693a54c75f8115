import { parse as parseForm } from 'node:querystring';
import { z } from 'zod';
import type { Services } from '../../app/services.ts';
import type { Context } from '../../influxql/context.ts';
import { CsvEncoder } from '../../influxql/reply/csv.ts';
import type { Encoder } from '../../influxql/reply/encoder.ts';
import { JsonEncoder } from '../../influxql/reply/json.ts';
import { replyText } from '../../influxql/reply/reply.ts';
import { parseStatements } from '../../influxql/syntax/parse.ts';
import { InputError, messageOf } from '../../model/errors.ts';
import { LIMITS } from '../../model/limits.ts';
import { type Call, Reply, type Route, route } from '../route.ts';
import { validate } from '../validate.ts';

const DEFAULT_CHUNK_ROWS = 10_000;

/** InfluxDB takes the first of a repeated parameter, and ignores those that it does not know. */
const text = (description: string) =>
  z
    .union([z.string(), z.array(z.string())])
    .optional()
    .describe(description);

const Parameters = z.looseObject({
  q: text('InfluxQL statements, with semicolons between them'),
  db: text('The database of statements that name none'),
  rp: text('The retention policy of statements that name none'),
  epoch: text('Gives times as numbers of ns, u, ms, s, m or h, and not as RFC 3339'),
  params: text('A JSON object with the value of each `$name`'),
  chunked: text('`true` gives a JSON document a line'),
  chunk_size: text(`The most rows of a chunk; ${DEFAULT_CHUNK_ROWS} when left out`),
  pretty: text('`true` indents a short reply'),
});
type Parameters = z.infer<typeof Parameters>;

/** An empty parameter counts as absent. */
function first(value: string | string[] | undefined): string | undefined {
  return (Array.isArray(value) ? value[0] : value) || undefined;
}

async function formOf(body: Buffer, contentType = ''): Promise<Record<string, unknown>> {
  if (!/^multipart\/form-data/i.test(contentType)) return parseForm(body.toString());
  const form = await new Response(body, { headers: { 'content-type': contentType } }).formData().catch((error) => {
    throw new InputError('bad_form', `The body is not valid multipart/form-data: ${messageOf(error)}`);
  });
  const texts = [...form].map(async ([name, value]) => [name, typeof value === 'string' ? value : await value.text()]);
  return Object.fromEntries(await Promise.all(texts));
}

/** Not `parseJson`, which would refuse a time in nanoseconds for being past 2^53. */
function boundValues(json: string | undefined): Record<string, unknown> {
  if (json && json.length > LIMITS.influxqlChars) {
    throw new InputError('bad_parameter', `params is past the limit of ${LIMITS.influxqlChars} characters.`);
  }
  try {
    const values = json && JSON.parse(json);
    if (values && (typeof values !== 'object' || Array.isArray(values))) throw new Error('it must be a JSON object');
    return (values || {}) as Record<string, unknown>;
  } catch (error) {
    throw new InputError('bad_parameter', `error parsing query parameters: ${messageOf(error)}`);
  }
}

function encoderFor(parameters: Parameters, accept = ''): Encoder {
  const epoch = first(parameters.epoch);
  if (/^(application|text)\/csv/.test(accept)) return new CsvEncoder(epoch);
  const rows = Number(first(parameters.chunk_size));
  const chunkSize = Number.isInteger(rows) && rows > 0 ? rows : DEFAULT_CHUNK_ROWS;
  return new JsonEncoder(epoch, first(parameters.chunked) === 'true' ? chunkSize : undefined);
}

async function* continued(start: Buffer, rest: AsyncGenerator<Buffer, Buffer>): AsyncGenerator<Buffer> {
  yield start;
  yield yield* rest;
}

export function influxRoutes({ engine, flows }: Services): Route[] {
  async function answer(call: Call<Parameters>, parameters: Parameters): Promise<Reply> {
    const q = first(parameters.q);
    if (!q?.trim()) throw new InputError('bad_parameter', 'missing required parameter "q"');
    const statements = parseStatements(q, boundValues(first(parameters.params)));
    const context: Context = {
      engine,
      flows,
      database: first(parameters.db),
      policy: first(parameters.rp),
      now: engine.clock(),
      signal: call.signal,
      may: (scope, database) => call.may(scope, database),
      authorize: (scope, database) => call.authorize(scope, database),
      warnings: new Set(),
    };
    const encoder = encoderFor(parameters, call.request.headers.accept);
    const texts = replyText(statements, context, encoder, call.request.method !== 'POST');
    const { done, value } = await texts.next();
    if (!done) return new Reply(encoder.contentType, continued(value, texts));
    const isPretty =
      first(parameters.pretty) === 'true' && first(parameters.chunked) !== 'true' && encoder instanceof JsonEncoder;
    return new Reply(
      encoder.contentType,
      isPretty ? `${JSON.stringify(JSON.parse(value.toString()), null, 4)}\n` : value,
    );
  }

  return [
    route({
      method: 'GET',
      path: '/query',
      summary: 'Runs InfluxQL as InfluxDB 1.x does. Each statement needs its own scope.',
      scope: 'any',
      query: Parameters,
      handle: (call) => answer(call, call.query),
    }),
    route({
      method: 'POST',
      path: '/query',
      summary: 'Runs InfluxQL, with the parameters in the URL or in a form.',
      scope: 'any',
      query: Parameters,
      body: 'bytes',
      async handle(call) {
        const form = await formOf(call.body as Buffer, call.request.headers['content-type']);
        return answer(call, { ...call.query, ...validate(Parameters, form, 'body') });
      },
    }),
  ];
}
