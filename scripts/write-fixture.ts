// Saves data in the present format, with the answers that it gives, for every later release to open.
//   node --import tsx scripts/write-fixture.ts
import assert from 'node:assert/strict';
import { cp, mkdir, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { FORMAT } from '../src/documents/envelope.ts';
import { MemoryStore } from '../test/support/memory-store.ts';
import { startTestService, type TestService } from '../test/support/service.ts';

const FOLDER = path.resolve(`test/fixtures/format-${FORMAT}`);
const NOW = Date.parse('2024-06-01T00:00Z') * 1000;
const AGGREGATES = 'count,sum,min,max,first,last,stddev,median,increase,time_weighted_mean';

const QUESTIONS = [
  '/api/v1/series?db=plant',
  '/api/v1/policies',
  '/api/v1/devices?db=plant',
  '/service/by_time?db=plant&series=fan,id=a&start=2024-05-31T12:00&end=2024-05-31T12:12',
  '/service/by_time?db=plant&series=fan,id=a&start=2024-05-31T15:50&end=2024-06-01',
  '/service/by_time?series=odd&start=1960-01-01&end=2025-01-01',
  '/service/views/vwap?series=trade&group_level=3',
  `/api/v1/query?db=plant&measurement=fan&fields=speed&aggregates=${AGGREGATES}&every=1d&groupBy=region`,
  `/api/v1/query?measurement=trade&fields=price&aggregates=${AGGREGATES}&every=1h&start=2024-03-01&end=2024-03-02`,
  `/api/v1/query?measurement=trade&fields=price&aggregates=count,sum,p90&every=1mo`,
  '/api/v1/query?db=plant&measurement=fan_peaks',
];

function lines(count: number, from: string, stepMs: number, line: (n: number) => string): string {
  return Array.from({ length: count }, (_, n) => `${line(n)} ${Date.parse(from) + n * stepMs}`).join('\n');
}

/** Something of every stored kind: deep trees, each type, sealed periods, an archive, a view, a flow and a log's tail. */
async function fill({ request }: TestService): Promise<void> {
  const ok = async (call: ReturnType<typeof request.post>) => assert.ok((await call).ok, (await call).text);
  const write = (db: string, body: string) => ok(request.post(`/write?db=${db}&precision=ms`).send(body));
  const trade = (n: number) => `trade price=${(10_000 + ((n * 37) % 101)) / 100},size=${1 + (n % 7)}i`;
  const fan = (id: string) => (n: number) => `fan,id=${id} speed=${Math.sin(n) * 9},on=${n % 3 > 0},state="s${n % 4}"`;

  await ok(request.put('/api/v1/databases/plant').send({ tz: 'Asia/Kolkata' }));
  await write('plant', lines(240, '2024-05-31T06:30Z', 60_000, fan('a')));
  await write('plant', lines(90, '2024-05-29T00:00Z', 1_700_000, fan('b')));
  await ok(request.put('/api/v1/devices/id/a?db=plant').send({ region: 'north' }));
  await write('default', lines(50, '2023-01-30T00:00Z', 7_200_000, trade));
  await write('default', lines(300, '2024-03-01T09:00Z', 60_000, trade));
  await ok(
    request.post('/write?precision=u').send('odd v=-0 -1\nodd v=5e-324 1\nodd v=0.30000000000000004,t="ü\\"" 2'),
  );
  const query = { measurement: 'fan', fields: ['speed'], aggregates: ['max'], every: '12h', groupBy: ['id'] };
  await ok(request.put('/api/v1/flows/peaks').send({ db: 'plant', query, into: 'fan_peaks' }));
  const keep = { raw: '30d', hour: '200d', day: '1y' };
  await ok(request.put('/api/v1/policies/trades').send({ measurement: 'trade', keep, archive: true }));
  await ok(request.post('/api/v1/expire').send({ grace: '0s' }));
  await ok(request.post('/api/v1/flush'));
  await write('default', lines(3, '2024-05-31T09:00Z', 60_000, trade));
  await ok(
    request.post('/api/v1/delete').send({ measurement: 'trade', start: '2024-05-31T09:01', end: '2024-05-31T09:02' }),
  );
}

// An existing fixture is what released versions wrote, and must never be written again.
await mkdir(path.dirname(FOLDER), { recursive: true });
await mkdir(FOLDER);
await cp('views/vwap.mjs', path.join(FOLDER, 'views/vwap.mjs'));
const options = { clock: () => NOW, config: { views: path.join(FOLDER, 'views') }, tuning: { leafRows: 64 } };

const embedded = await startTestService({ ...options, dataDir: path.join(FOLDER, 'data') });
await fill(embedded);
const answers = [];
for (const url of QUESTIONS) answers.push({ url, text: (await embedded.request.get(url).expect(200)).text });
await writeFile(path.join(FOLDER, 'answers.json'), `${JSON.stringify({ now: NOW, answers }, null, 1)}\n`);
await writeFile(path.join(FOLDER, 'backup.varve'), await (await fetch(`${embedded.url}/api/v1/backup`)).bytes());
await embedded.stop();

const store = new MemoryStore({ encoding: 'json', now: () => NOW / 1000 });
const json = await startTestService({ ...options, store });
await fill(json);
await json.stop();
const documents = Array.from(store.documents, ([key, { bytes }]) => [key, bytes.toBase64()]);
await writeFile(
  path.join(FOLDER, 'json-documents.json'),
  `${JSON.stringify(Object.fromEntries(documents), null, 1)}\n`,
);
