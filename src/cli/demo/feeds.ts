import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { ConfigInput } from '../../app/config.ts';
import { MS } from '../../time/units.ts';
import { quoteAt, STATIONS, weatherAt } from './world.ts';

/** As finance sites send it: behind a guard, with numbers written for people. */
function quoteReply(now: Date): string {
  const { l, c } = quoteAt(now.getTime() * MS);
  const written = (value: number, signDisplay: 'auto' | 'always'): string =>
    value.toLocaleString('en-US', { minimumFractionDigits: 2, signDisplay });
  return `\n// ${JSON.stringify([{ t: 'DAX', l: written(l, 'auto'), c: written(c, 'always'), lt_dts: now }])}`;
}

function weatherReply(now: Date): string {
  const stations = STATIONS.map(({ id }, n) => ({ id, observed: now, ...weatherAt(n, now.getTime() * MS) }));
  return JSON.stringify({ stations });
}

/** Serves the simulated feeds on a free loopback port, and gives the pollers that fetch them. */
export async function serveFeeds(): Promise<{ server: Server; pollers: ConfigInput['pollers'] }> {
  const server = createServer((request, response) => {
    response.end((request.url === '/weather' ? weatherReply : quoteReply)(new Date()));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const pollers: ConfigInput['pollers'] = [
    {
      name: 'dax',
      url: `${origin}/quote`,
      schedule: '*/2 * * * * *',
      stripPrefix: '//',
      rows: '$[*]',
      measurement: 'dax',
      time: '$.lt_dts',
      fields: { l: '$.l', c: '$.c' },
      slot: '1m',
    },
    {
      name: 'stations',
      url: `${origin}/weather`,
      schedule: '*/2 * * * * *',
      rows: '$.stations[*]',
      measurement: 'weather',
      tags: { id: '$.id' },
      time: '$.observed',
      fields: { temperature: '$.temperature', humidity: '$.humidity', tz: '$.tz' },
    },
  ];
  return { server, pollers };
}
