import assert from 'node:assert/strict';
import { ask, firstDifference, writeLines } from '../support/influxql/compare.ts';
import { startTestService, type TestService } from '../support/service.ts';

describe('InfluxQL after DURATION has expired the points', () => {
  const START = Date.UTC(2024, 0, 1) / 1000;
  const DAYS = "time >= '2024-01-01' AND time < '2024-01-05'";
  const UNCHANGED = [
    'SELECT count(v), sum(v), mean(v), stddev(v), spread(v), first(v), last(v) FROM m',
    'SELECT max(v) FROM m GROUP BY id',
    `SELECT mean(v), min(v) FROM m WHERE ${DAYS} GROUP BY time(1h), id`,
    `SELECT derivative(mean(v)) FROM m WHERE ${DAYS} GROUP BY time(6h) tz('Europe/Prague')`,
    `SELECT median(v) FROM m WHERE ${DAYS} GROUP BY time(1h), id`,
    `SELECT integral(v), increase(v), time_weighted_mean(v) FROM m WHERE ${DAYS} GROUP BY time(1d), id`,
    `SELECT max(m) FROM (SELECT mean(v) AS m FROM m WHERE ${DAYS} GROUP BY time(1h))`,
    "SELECT v FROM m WHERE time >= '2024-01-03' LIMIT 3",
    "SHOW TAG VALUES WITH KEY = id WHERE time < '2024-01-02'",
  ];
  const earlier = new Map<string, unknown>();
  let service: TestService;
  const result = async (q: string) => JSON.parse((await ask(service.url, 'db', q)).text).results[0];

  before(async () => {
    service = await startTestService({ clock: () => Date.UTC(2024, 0, 5) * 1000 });
    await ask(service.url, '', 'CREATE DATABASE db WITH DURATION 2d');
    const lines = Array.from({ length: 4 * 288 }, (_, n) => `m,id=${n % 2} v=${(n * 37) % 101},w=1 ${START + n * 300}`);
    await writeLines(service.url, 'db=db&precision=s', lines.join('\n'));
    for (const q of UNCHANGED) earlier.set(q, await result(q));
    earlier.set('p', await result(`SELECT percentile(v, 90) FROM m WHERE ${DAYS} GROUP BY time(1d)`));
    await service.request.post('/api/v1/expire').send({ grace: '0s' }).expect(200);
  });
  after(() => service.stop());

  for (const q of UNCHANGED) {
    it(`gives the same, with no warning: ${q}`, async () => {
      const now = await result(q);
      assert.ok(now.series, JSON.stringify(now));
      assert.equal(firstDifference(now, earlier.get(q)), undefined);
    });
  }

  for (const q of [
    'SELECT v FROM m',
    'SELECT count(v) FROM m WHERE w = 1',
    'SELECT mode(v) FROM m',
    'SELECT top(v, 3) FROM m',
    'SELECT first(v), w FROM m',
    "SELECT sum(v) FROM m WHERE time >= '2024-01-01T00:30:00Z'",
    `SELECT mean(v) FROM m WHERE ${DAYS} GROUP BY time(10m)`,
    'SELECT sum(x) FROM (SELECT v * 2 AS x FROM m)',
  ]) {
    it(`answers from what is left, and says so: ${q}`, async () => {
      const { series, messages } = await result(q);
      assert.ok(series);
      assert.match(messages[0].text, /^Between 2024-01-01.*(expired|summaries)/);
    });
  }

  it('estimates percentiles only where the points have gone', async () => {
    const { series, messages } = await result(`SELECT percentile(v, 90) FROM m WHERE ${DAYS} GROUP BY time(1d)`);
    const exact = (earlier.get('p') as { series: typeof series }).series[0].values;
    assert.deepEqual(series[0].values.slice(2), exact.slice(2));
    assert.ok(Math.abs(series[0].values[0][1] - exact[0][1]) < 2);
    assert.match(messages[0].text, /estimated/);
  });
});
