import { z } from 'zod';
import type { Services } from '../../app/services.ts';
import type { Database } from '../../engine/database.ts';
import { type Route, route } from '../route.ts';

/** A wildcard, since the name of a retention policy holds a slash. */
const ONE_DATABASE = '/api/v1/databases/*db';

export function describeDatabase({ name, policy, calendar, catalog }: Database): object {
  let series = 0;
  for (const measurement of catalog.measurements.values()) series += measurement.series.size;
  return { name, tz: calendar.zone.name, retentionPolicy: policy, measurements: catalog.measurements.size, series };
}

export function databasesRoutes({ engine }: Services): Route[] {
  return [
    route({
      method: 'GET',
      path: '/api/v1/databases',
      summary: 'Lists the databases that the caller may read.',
      scope: 'read',
      async handle(call) {
        const readable = (await engine.databases()).filter(({ name }) => call.may('read', name));
        return { databases: readable.sort((a, b) => (a.name < b.name ? -1 : 1)).map(describeDatabase) };
      },
    }),
    route({
      method: 'GET',
      path: ONE_DATABASE,
      summary: 'Describes a database.',
      scope: 'read',
      handle: async (call) => describeDatabase(await call.database(call.params.db)),
    }),
    route({
      method: 'PUT',
      path: ONE_DATABASE,
      summary: 'Creates a database. Its calendar zone can change only while it is empty.',
      scope: 'admin',
      body: z.object({ tz: z.string().optional().describe('An IANA zone such as Asia/Kolkata; UTC for a new one') }),
      async handle(call) {
        call.authorize('admin', call.params.db);
        return describeDatabase(await engine.createDatabase(call.params.db!, { zone: call.body.tz }));
      },
    }),
    route({
      method: 'DELETE',
      path: ONE_DATABASE,
      summary: 'Drops a database with its retention policies and all their data.',
      scope: 'admin',
      longRunning: true,
      async handle(call) {
        await call.database(call.params.db);
        await engine.dropDatabase(call.params.db!);
      },
    }),
  ];
}
