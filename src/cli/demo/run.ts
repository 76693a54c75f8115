import { mkdtempDisposable } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { parseConfig } from '../../app/config.ts';
import type { Services } from '../../app/services.ts';
import type { Database } from '../../engine/database.ts';
import { BatchBuilder, checkedSeriesName, checkedShape, type FieldValue, type Layout } from '../../model/batch.ts';
import type { Range } from '../../model/range.ts';
import { formatTime } from '../../time/format-time.ts';
import { DAY, floorTo, HOUR, MINUTE } from '../../time/units.ts';
import { UTC } from '../../time/zone.ts';
import { runServer, stopSignal } from '../serve.ts';
import { serveFeeds } from './feeds.ts';
import { quoteAt, STATIONS, weatherAt } from './world.ts';

const WEEK = 7 * DAY;

/** Writes a point every `step`, a week at a time. */
async function generate(
  db: Database,
  layout: Layout,
  { start, end }: Range,
  step: number,
  fieldsAt: (time: number) => Record<string, FieldValue>,
): Promise<void> {
  for (let from = start; from < end; from += WEEK) {
    const batch = new BatchBuilder();
    for (let time = from; time < Math.min(end, from + WEEK); time += step) {
      batch.addRow(layout, time, Object.values(fieldsAt(time)));
    }
    await db.write(batch.finish());
  }
}

/** A quote a minute. The stations report hourly, and three times a minute through the last day. */
async function writeHistory(db: Database): Promise<void> {
  const end = floorTo(db.clock(), MINUTE);
  const start = floorTo(end, DAY) - 366 * DAY;
  const lastDay = floorTo(end - DAY, HOUR);
  const quote = { series: checkedSeriesName('dax', {}), shape: checkedShape(['l', 'c'], ['float', 'float']) };
  await generate(db, quote, { start, end }, MINUTE, quoteAt);
  const shape = checkedShape(['temperature', 'humidity', 'tz'], ['float', 'float', 'string']);
  for (const [n, { id }] of STATIONS.entries()) {
    const layout = { series: checkedSeriesName('weather', { id }), shape };
    await generate(db, layout, { start, end: lastDay }, HOUR, (time) => weatherAt(n, time));
    await generate(db, layout, { start: lastDay, end }, MINUTE / 3, (time) => weatherAt(n, time));
  }
}

/** Each station by the minute, and that by three minutes. */
async function defineFlows({ flows }: Services, db: Database): Promise<void> {
  const chain = [
    ['minute', 'weather', '1m', 'weather_1m'],
    ['three-minutes', 'weather_1m', '3m', 'weather_3m'],
  ] as const;
  const columns = ['temperature', 'humidity'].map((field) => ({ field, aggregate: 'mean', name: field }));
  for (const [name, measurement, every, into] of chain) {
    const query = { measurement, columns, every, groupBy: ['id'] };
    await flows.put(db, name, { source: { query, passThrough: ['tz'] }, into }, db);
  }
  await flows.settle();
}

function invitation(url: string, now: number): string {
  const lastHour = formatTime(floorTo(now - HOUR, HOUR), UTC).slice(0, 16);
  const requests = [
    '/service/by_time?start=now-5m&end=now',
    `/service/agg_by_hour?hour=${lastHour}`,
    `/service/agg_by_month?month=${lastHour.slice(0, 7)}`,
    '/service/agg?start=now-1y&end=now&explain=true',
    '/service/views/stats?group_level=2',
    '/api/v1/query?measurement=weather_3m&start=now-10m',
    '/api/v1/flows',
    '/api/v1/stream?measurement=weather',
  ];
  return [
    `The demo is running. Open ${url} in a browser, or try:`,
    '',
    ...requests.map((request) => `  curl '${url}${request}'`),
    '',
    'The data is simulated. Ctrl-C stops the demo and removes it.',
  ].join('\n');
}

/** Ignores every VARVE_ variable and configuration file, so that it can never write into real data. */
export async function runDemo(port: string): Promise<void> {
  const signalled = stopSignal();
  await using folder = await mkdtempDisposable(path.join(tmpdir(), 'varve-demo-'));
  await using running = new AsyncDisposableStack();
  const feeds = await serveFeeds();
  running.defer(() => void feeds.server.close());
  const settings = {
    data: folder.path,
    port,
    logLevel: 'warn',
    service: { series: 'dax', field: 'l' },
    pollers: feeds.pollers,
  };
  const server = await runServer(parseConfig(settings));
  running.defer(() => server.stop());
  console.log('Generating a year of quotes and weather…');
  const db = await server.services.engine.database('default', { create: true });
  await writeHistory(db);
  await defineFlows(server.services, db);
  await db.fold();
  console.log(invitation(server.url, db.clock()));
  await signalled;
}
