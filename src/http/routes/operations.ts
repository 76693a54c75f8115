import { z } from 'zod';
import type { Services } from '../../app/services.ts';
import { VERSION } from '../../app/version.ts';
import { InputError, messageOf, UnavailableError } from '../../model/errors.ts';
import type { Dispatcher } from '../dispatcher.ts';
import { INFLUX_VERSION } from '../influx-headers.ts';
import { Reply, type Route, route } from '../route.ts';
import { describeDatabase } from './databases.ts';

export function operationsRoutes(services: Services, dispatcher: Dispatcher): Route[] {
  const { engine, log, retention, flows, sources } = services;
  return [
    route({
      method: 'GET',
      path: '/ping',
      summary: 'Gives 204 once the service is ready.',
      scope: 'open',
      query: z.object({ verbose: z.string().optional(), wait_for_leader: z.string().optional() }),
      handle: ({ query }) => (query.verbose === 'true' ? { version: INFLUX_VERSION } : undefined),
    }),
    route({
      method: 'GET',
      path: '/health',
      summary: 'Liveness: passes while the process answers, whatever the state of the store.',
      scope: 'open',
      handle: () => ({
        name: 'varve',
        status: 'pass',
        message: 'ready for queries and writes',
        checks: [],
        version: INFLUX_VERSION,
      }),
    }),
    route({
      method: 'POST',
      path: '/api/v2/query',
      summary: 'Tells InfluxDB 2.x clients that Flux is not supported.',
      scope: 'read',
      query: z.looseObject({}),
      handle() {
        throw new InputError('unsupported', 'Flux is not supported. Use InfluxQL at /query, or /api/v1/query.');
      },
    }),
    route({
      method: 'GET',
      path: '/ready',
      summary: 'Readiness: gives 503 while the store does not answer or the service is stopping.',
      scope: 'open',
      async handle() {
        await engine.store.get('ready').catch((error: unknown) => {
          // This route is open, and the cause may name the store's address.
          log.warn({ err: error }, 'The store does not answer');
          throw new UnavailableError('not_ready', "The store does not answer. Varve's log has the cause.");
        });
        return { status: 'ready' };
      },
    }),
    route({
      method: 'GET',
      path: '/metrics',
      summary: 'Metrics in the text format of Prometheus.',
      scope: 'read',
      async handle(call) {
        call.authorize('read');
        const { scrape } = await import('../prometheus.ts');
        const registry = scrape(services, dispatcher);
        return new Reply(registry.contentType, await registry.metrics());
      },
    }),
    route({
      method: 'GET',
      path: '/api/v1/status',
      summary: 'Reports on the engine, the databases, expiry, flows and sources.',
      scope: 'read',
      async handle(call) {
        call.authorize('read');
        // The status is most wanted when the store is failing.
        const stored = await Promise.all([engine.databases(), flows.list()]).then(
          ([databases]) => ({ databases: databases.map(describeDatabase) }),
          (error: unknown) => ({ databases: [], storeError: messageOf(error) }),
        );
        return {
          version: VERSION,
          uptimeSeconds: Math.round(process.uptime()),
          engine: engine.metrics(),
          ...stored,
          retention: retention.status(),
          flows: flows.status(),
          sources: sources.status(),
        };
      },
    }),
  ];
}
