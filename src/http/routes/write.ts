import { z } from 'zod';
import type { Services } from '../../app/services.ts';
import { RowError } from '../../engine/write/draft.ts';
import { parseJsonPoints, placeOfItem } from '../../formats/json-points.ts';
import { parseLines } from '../../formats/line-protocol/parse.ts';
import { InputError, messageOf, NotFoundError, VarveError } from '../../model/errors.ts';
import { LIMITS } from '../../model/limits.ts';
import { UTC, Zone } from '../../time/zone.ts';
import { DEFAULT_DATABASE } from '../exchange.ts';
import { parseJson } from '../json.ts';
import { tzParameter } from '../parameters.ts';
import { type Call, type Route, route } from '../route.ts';

type ParsedLines = ReturnType<typeof parseLines>;

const MAX_LISTED_PROBLEMS = 10;

const PRECISIONS = {
  '': 'ns',
  n: 'ns',
  ns: 'ns',
  u: 'us',
  us: 'us',
  µ: 'us',
  ms: 'ms',
  s: 's',
  m: 'm',
  h: 'h',
} as const;
const precision = z
  .enum(Object.keys(PRECISIONS) as (keyof typeof PRECISIONS)[])
  .optional()
  .describe('The unit of the timestamps; nanoseconds when left out');
const db = z.string().optional().describe('The database, which is created if need be; `default` when left out');
const ignored = z.string().optional().describe('Accepted for InfluxDB clients, and ignored');

const values = z.record(z.string(), z.union([z.number(), z.string(), z.boolean(), z.null()]));
const point = z.strictObject({
  measurement: z.string(),
  tags: values.optional(),
  time: z.union([z.string(), z.number()]).optional().describe('ISO 8601 or epoch milliseconds; now when left out'),
  fields: values.describe('At least one; a null is left out'),
});

/** In InfluxDB's words, by which its clients decide whether to send again. */
function linesRefusal(parsed: ParsedLines, refused: readonly { row: number; error: VarveError }[]): InputError {
  const problems = [
    ...parsed.errors.map(({ line, text, reason }) => `unable to parse '${text}': ${reason} (line ${line})`),
    ...refused.slice(0, MAX_LISTED_PROBLEMS).map(({ row, error }) => `${error.message} (line ${parsed.lineOf(row)})`),
  ].slice(0, MAX_LISTED_PROBLEMS);
  const unlisted = parsed.errorCount + refused.length - problems.length;
  const text = [...problems, ...(unlisted ? [`and ${unlisted} more`] : [])].join('\n');
  if (parsed.batch.rowCount === 0) return new InputError('bad_line', text);
  return new InputError('partial_write', `partial write: ${text} dropped=${refused.length}`);
}

export function writeRoutes({ engine, flows }: Services): Route[] {
  async function writeLines(call: Call<{ precision?: keyof typeof PRECISIONS }>, name: string): Promise<void> {
    call.authorize('write', name);
    const unit = PRECISIONS[call.query.precision ?? ''];
    const parsed = parseLines(call.body as Buffer, { precision: unit, now: engine.clock() });
    if (parsed.errorCount > 0 && parsed.batch.rowCount === 0) throw linesRefusal(parsed, []);
    const database = await engine.database(name, { create: true });
    const { refused } = await database.write(parsed.batch, { partial: true });
    if (parsed.errorCount > 0 || refused.length > 0) throw linesRefusal(parsed, refused);
  }

  return [
    route({
      method: 'POST',
      path: '/api/v1/write',
      summary: 'Writes one JSON point or a list of them, all or nothing.',
      scope: 'write',
      query: z.object({ db, tz: tzParameter }),
      body: 'bytes',
      bodyShape: z.union([point, z.array(point)]),
      async handle(call) {
        const source = call.body as Buffer;
        const points = parseJson(source, LIMITS.jsonWriteItems);
        const now = engine.clock();
        const zone = call.query.tz === undefined ? undefined : Zone.named(call.query.tz);
        const database = await call.database(call.query.db).catch((error: unknown) => {
          if (!(error instanceof NotFoundError)) throw error;
          // A refused first write must leave no database behind.
          parseJsonPoints(points, zone ?? UTC, now, source);
          return call.database(call.query.db, { create: true });
        });
        const batch = parseJsonPoints(points, zone ?? database.calendar.zone, now, source);
        await database.write(batch).catch((error: unknown) => {
          if (!(error instanceof RowError)) throw error;
          throw new VarveError(error.status, error.code, placeOfItem(points, error.row) + messageOf(error.cause));
        });
      },
    }),
    route({
      method: 'POST',
      path: '/write',
      summary: 'Writes line protocol as InfluxDB 1.x does: good lines are stored even if others are refused.',
      scope: 'write',
      query: z.object({
        db,
        rp: z.string().optional().describe('A retention policy'),
        precision,
        consistency: ignored,
      }),
      body: 'bytes',
      handle(call) {
        const name = call.query.db || DEFAULT_DATABASE;
        return writeLines(call, call.query.rp ? `${name}/${call.query.rp}` : name);
      },
    }),
    route({
      method: 'POST',
      path: '/api/v2/write',
      summary: 'Writes line protocol for InfluxDB 2.x clients.',
      scope: 'write',
      query: z.object({
        bucket: z.string().optional().describe('`db` or `db/rp`'),
        precision,
        org: ignored,
        orgID: ignored,
        consistency: ignored,
      }),
      body: 'bytes',
      handle: (call) => writeLines(call, call.query.bucket?.replace(/\/$/, '') || DEFAULT_DATABASE),
    }),
    route({
      method: 'POST',
      path: '/api/v1/flush',
      summary: 'Returns when everything written so far is folded, flows have caught up and the store is compacted.',
      scope: 'write',
      query: z.object({ db: z.string().optional().describe('Ignored: all databases are flushed') }),
      longRunning: true,
      async handle() {
        await flows.settle();
        await engine.flush();
      },
    }),
  ];
}
