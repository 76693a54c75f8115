import type { Readable } from 'node:stream';
import { z } from 'zod';
import type { Services } from '../../app/services.ts';
import { readSnapshot } from '../../engine/snapshot-restore.ts';
import { writeSnapshot } from '../../engine/snapshot.ts';
import { verify } from '../../engine/verify.ts';
import { parseSeriesKey } from '../../formats/line-protocol/parse.ts';
import { InputError, messageOf, NotFoundError, quote, VarveError } from '../../model/errors.ts';
import { archiveStatus, describeGoverned } from '../../retention/describe.ts';
import { spaceOf, totalBytes } from '../../retention/usage.ts';
import { approximateMicros, parseDuration } from '../../time/duration.ts';
import { parseTime } from '../../time/parse-time.ts';
import type { Database } from '../../engine/database.ts';
import { type Call, Reply, type Route, route } from '../route.ts';
import { policyRoutes } from './policies.ts';

const db = z.string().optional();
const oneOrAll = z.string().optional().describe('All databases when left out');
const time = z.union([z.string(), z.number()]);

export function retentionRoutes(services: Services): Route[] {
  const { engine, retention, flows } = services;

  async function chosen(call: Call, name: string | undefined): Promise<Database[]> {
    if (name) return [await call.database(name)];
    call.authorize('admin');
    return engine.databases();
  }

  return [
    ...policyRoutes(services),
    route({
      method: 'GET',
      path: '/api/v1/retention',
      summary: "Reports a database's space by level, and the state of its archive.",
      scope: 'read',
      longRunning: true,
      query: z.object({ db }),
      async handle(call) {
        const database = await call.database(call.query.db);
        const levels = await spaceOf(database, call.signal);
        return { db: database.name, bytes: totalBytes(levels), levels, ...archiveStatus(database, retention.folder) };
      },
    }),
    route({
      method: 'GET',
      path: '/api/v1/retention/series',
      summary: 'Tells which policy governs a series, and where it survives only as summaries.',
      scope: 'read',
      query: z.object({ db, series: z.string().describe('A key such as quote,symbol=DAX') }),
      async handle(call) {
        const { query } = call;
        const database = await call.database(query.db);
        const series = database.catalog.byKey(parseSeriesKey(query.series).key);
        if (series) return describeGoverned(database, series);
        throw new NotFoundError(
          'unknown_series',
          `There is no series ${quote(query.series)}. GET /api/v1/series lists them.`,
        );
      },
    }),
    route({
      method: 'POST',
      path: '/api/v1/expire',
      summary: 'Runs the scheduled pass now: archives finished days, and expires what is due.',
      scope: 'admin',
      longRunning: true,
      body: z.object({
        db: oneOrAll,
        grace: z
          .string()
          .optional()
          .describe('Spare periods written to or restored within this time; 1d unless configured'),
        trustClock: z.boolean().optional().describe('Confirms that the clock is right after a jump or a long stop'),
      }),
      async handle(call) {
        const { body } = call;
        const grace = body.grace === undefined ? undefined : approximateMicros(parseDuration(body.grace, 'grace'));
        const databases = await chosen(call, body.db);
        await flows.settle();
        const { errors, ...report } = await retention.expire({ grace, databases, trustClock: body.trustClock });
        if (!errors[0]) return report;
        const { db: name, error } = errors[0];
        if (!(error instanceof VarveError)) throw error;
        throw new VarveError(error.status, error.code, `Expiry stopped in ${quote(name)}: ${messageOf(error)}`);
      },
    }),
    route({
      method: 'POST',
      path: '/api/v1/restore',
      summary: 'Brings archived detail back, and holds it for seven days.',
      scope: 'admin',
      longRunning: true,
      body: z.object({ db, start: time, end: time }),
      async handle(call) {
        const { body } = call;
        const database = await call.database(body.db);
        const read = (what: 'start' | 'end'): number =>
          parseTime(body[what], database.calendar.zone, engine.clock(), what);
        const range = { start: read('start'), end: read('end') };
        if (range.start < range.end) return retention.restore(database, range);
        const cause = `The end ${quote(body.end)} is not after the start ${quote(body.start)}`;
        throw new InputError('bad_range', `${cause}. A range leaves out its end, so one day ends with the next date.`);
      },
    }),
    route({
      method: 'GET',
      path: '/api/v1/backup',
      summary: 'Streams a consistent copy of one database, or of all.',
      scope: 'admin',
      longRunning: true,
      query: z.object({ db: oneOrAll }),
      handle: async (call) =>
        new Reply('application/octet-stream', writeSnapshot(engine.store, await chosen(call, call.query.db)), {
          headers: { 'content-disposition': 'attachment; filename="backup.varve"' },
        }),
    }),
    route({
      method: 'POST',
      path: '/api/v1/backup',
      summary: 'Restores a backup, whose databases must not exist here yet.',
      scope: 'admin',
      longRunning: true,
      body: 'stream',
      async handle(call) {
        call.authorize('admin');
        return readSnapshot(engine, call.body as Readable);
      },
    }),
    route({
      method: 'POST',
      path: '/api/v1/verify',
      summary: 'Rebuilds the aggregates from the living points, and reports any that differ.',
      scope: 'admin',
      longRunning: true,
      body: z.object({ db: oneOrAll }),
      handle: async (call) => verify(engine, await chosen(call, call.body.db), call.signal),
    }),
  ];
}
