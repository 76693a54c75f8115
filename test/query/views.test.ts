import assert from 'node:assert/strict';
import { copyFile, writeFile } from 'node:fs/promises';
import { Summaries } from '../../src/rollup/summaries.ts';
import { statsAt, statsView } from '../../views/stats.ts';
import { removeFolder, scratchFolder } from '../support/service.ts';
import { useService } from './support.ts';

describe('the stats view', () => {
  const t = useService();
  const sums = async (parameters: string) =>
    (await t.get(`/service/views/stats?${parameters}`)).rows.map(({ key, value }) => `${key?.join('-')}: ${value.sum}`);

  it('maps and reduces to what its fast path gives', () => {
    const values = [3, -1, 8, 8, 0.5];
    const { map, reduce, finish } = statsView('v', 'float');
    const mapped = values.map((v, time) => map({ time, tags: {}, fields: { v } })!);
    const summary = reduce([reduce(mapped.slice(0, 2), false), reduce(mapped.slice(2), false)], true);
    const table = new Summaries();
    const column = { times: Float64Array.from(values, (_, n) => n * 1000), values: Float64Array.from(values) };
    table.addPoints(table.addRow(0, 5000), column, 0, values.length);
    assert.deepEqual(finish(summary), { count: 5, sum: 18.5, min: -1, max: 8, avg: 3.7, first: 3, last: 0.5 });
    assert.deepEqual(finish(summary), statsAt(table, 0, 'float'));
  });

  for (const [parameters, expected] of [
    ['', ['undefined: 31']],
    ['group_level=1', ['2015: 1', '2016: 30']],
    ['group_level=3&startkey=[2016,2,29]&endkey=[2016,3,1]', ['2016-2-29: 14']],
    ['group_level=3&startkey=[2016,2,29]&endkey=[2016,3,1,{}]', ['2016-2-29: 14', '2016-3-1: 16']],
    ['group_level=2&startkey=[2016,2,29,0,1]&endkey=[2016,2,31]', ['2016-2: 12']],
    ['group_level=1&startkey=[2016]&endkey=[2016,2,29,0,30]', ['2016: 6']],
    ['group_level=1&startkey=[2016]&endkey=[2016,2,29,0,30]&inclusive_end=false', ['2016: 2']],
    ['group_level=2&descending=true&startkey=[2016,3]', ['2016-2: 14', '2015-12: 1']],
    ['group_level=1&descending=true&endkey=[2016,2,29,0,30]', ['2016: 28']],
    ['group_level=1&descending=true&endkey=[2016,2,29,0,30]&inclusive_end=false', ['2016: 24']],
    ['group=true&skip=1&limit=2', ['2016-2-29-0-0: 2', '2016-2-29-0-30: 4']],
    ['group_level=5&descending=true&limit=1', ['2016-3-1-0-0: 16']],
    ['group_level=1&startkey=null&endkey={}', ['2015: 1', '2016: 30']],
    ['key=[2016,2,29,0,30]', ['undefined: 4']],
    ['startkey=[2017]', []],
    ['limit=0', []],
  ] as const) {
    it(`compares keys as CouchDB does: ${parameters}`, async () => {
      await t.write({
        '2015-12-31T23:59Z': 1,
        '2016-02-29T00:00Z': 2,
        '2016-02-29T00:30:59Z': 4,
        '2016-02-29T23:59Z': 8,
        '2016-03-01T00:00Z': 16,
      });
      assert.deepEqual(await sums(parameters), expected);
    });
  }

  it('gives the repeated hour one key', async () => {
    await t.write({ '2025-10-26T00:10Z': 1, '2025-10-26T00:40Z': 2, '2025-10-26T01:10Z': 4, '2025-10-26T01:20Z': 8 });
    const tz = 'tz=Europe/Berlin';
    assert.deepEqual(await sums(`${tz}&group_level=4`), ['2025-10-26-2: 15']);
    assert.deepEqual(await sums(`${tz}&group_level=5`), [
      '2025-10-26-2-10: 5',
      '2025-10-26-2-20: 8',
      '2025-10-26-2-40: 2',
    ]);
    assert.deepEqual(await sums(`${tz}&group_level=3&startkey=[2025,10,26,2,15]`), ['2025-10-26: 10']);
    assert.deepEqual(await sums(`${tz}&group_level=3&endkey=[2025,10,26,2,15]`), ['2025-10-26: 5']);
  });

  it('names mistakes', async () => {
    await t.write({ '2016-01-01': 1 });
    await t.refused(/"candles".*"stats"/, 'get', '/service/views/candles');
    await t.refused(/group_level.*"6"/, 'get', '/service/views/stats?group_level=6');
    await t.refused(/startkey.*\[2016,/, 'get', '/service/views/stats?startkey=[2016,');
    await t.refused(/descending=true/, 'get', '/service/views/stats?startkey=[2017]&endkey=[2016]');
  });
});

describe("the user's views", () => {
  let views: string;
  before(async () => {
    views = await scratchFolder();
    for (const name of ['ohlc.mjs', 'vwap.mjs']) await copyFile(`views/${name}`, `${views}/${name}`);
    await writeFile(
      `${views}/broken.mjs`,
      "export default { measurement: 'm', map: (p) => p.no.such, reduce: () => 0 }",
    );
  });
  after(() => removeFolder(views));
  const t = useService(() => ({ config: { views } }));
  const trade = (time: string, price: number, size: number) =>
    t.ok('post', '/api/v1/write', { measurement: 'trade', time: `2024-06-03T${time}Z`, fields: { price, size } });
  const values = async (url: string) => (await t.get(`/service/views/${url}`)).rows.map(({ value }) => value);

  it('keeps the examples right under late data and expiry', async () => {
    await trade('09:30', 20, 3);
    await trade('15:00', 40, 4);
    await t.ok('post', '/api/v1/flush');
    await trade('09:00', 10, 1);
    for (const step of [() => Promise.resolve(), () => t.ok('post', '/api/v1/flush'), () => t.expire()]) {
      await step();
      assert.deepEqual(await values('vwap?group_level=4'), [17.5, 40]);
      assert.deepEqual(await values('ohlc?group_level=1'), [{ open: 10, high: 40, low: 10, close: 40, volume: 8 }]);
    }
    assert.equal((await t.get('/service/views/vwap?group_level=5')).exact, false);
  });

  it('reports a view that throws by name, and harms nothing else', async () => {
    await t.write({ '2024-06-03': 5 });
    await trade('09:00', 10, 1);
    await t.ok('put', '/api/v1/policies/test', { keep: { raw: '7d' } });
    await t.call('post', '/api/v1/expire', { grace: '0s' });
    await t.refused(/"broken"/, 'get', '/service/views/broken');
    await t.refused(/"trade"/, 'get', '/service/views/vwap?series=m');
    assert.deepEqual(await values('vwap'), [10]);
    assert.deepEqual(await t.column({}), [5]);
  });
});

describe('a view whose file cannot be loaded', () => {
  let views: string;
  before(async () => {
    views = await scratchFolder();
    await writeFile(`${views}/torn.mjs`, 'export default {');
  });
  after(() => removeFolder(views));
  const t = useService(() => ({ config: { views, logLevel: 'silent' } }));

  it('is reported before a series is asked for', async () => {
    await t.lines('a v=1 1\nb v=1 1');
    await t.refused(/torn\.mjs cannot be loaded/, 'get', '/service/views/torn');
  });
});
