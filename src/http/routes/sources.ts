import { z } from 'zod';
import type { Services } from '../../app/services.ts';
import { Reply, type Route, route } from '../route.ts';

export function sourcesRoutes({ sources }: Services): Route[] {
  return [
    route({
      method: 'GET',
      path: '/api/v1/sources',
      summary: 'The pollers and MQTT sources, with their rates, errors and lag.',
      scope: 'read',
      handle: (call) => ({ sources: sources.status().filter(({ database }) => call.may('read', database)) }),
    }),
    route({
      method: 'GET',
      path: '/api/v1/stream',
      summary: 'Sends new points as server-sent events.',
      scope: 'read',
      query: z.strictObject({ db: z.string().min(1).default('default'), measurement: z.string().min(1).optional() }),
      longRunning: true,
      handle(call) {
        call.authorize('read', call.query.db);
        const events = sources.listen(call.query, call.signal, () => call.response.destroy());
        const headers = { 'cache-control': 'no-store', 'x-accel-buffering': 'no' };
        return new Reply('text/event-stream', events, { headers });
      },
    }),
  ];
}
