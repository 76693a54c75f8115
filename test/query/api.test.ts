import assert from 'node:assert/strict';
import { BatchBuilder, checkedSeriesName, checkedShape } from '../../src/model/batch.ts';
import { assertHas, useService } from './support.ts';

describe('/api/v1/query', () => {
  const t = useService();

  it('gives points of every type, an entry a series', async () => {
    await t.lines('m,id=b v=-0,on=t 1\nm,id=b note="x" 2\nm v=1e19 3');
    const columns = ['time', 'note', 'on', 'v'];
    assert.deepEqual((await t.query({})).series, [
      { tags: {}, columns, values: [['1970-01-01T00:00:03Z', null, null, 1e19]] },
      {
        tags: { id: 'b' },
        columns,
        values: [
          ['1970-01-01T00:00:01Z', null, true, -0],
          ['1970-01-01T00:00:02Z', 'x', null, null],
        ],
      },
    ]);
    assert.deepEqual(await t.rows({ aggregates: ['last'], every: '1m' }), [['1970-01-01T00:00:00Z', 'x', true, 1e19]]);
    assert.deepEqual((await t.query({ aggregates: ['mean'] })).series[0].columns, ['time', 'on_mean', 'v_mean']);
    await t.refused(/"note" holds text/, 'post', '/api/v1/query', {
      measurement: 'm',
      fields: ['note'],
      aggregates: ['mean'],
    });
  });

  it('takes its keys from a URL, and names columns on request', async () => {
    await t.lines('m,id=a v=1,w=10 0\nm,id=a v=3,w=20 120\nm,id=b v=9 0');
    const url = '/api/v1/query?measurement=m&fields=v&aggregates=min,max&every=1m&fill=-1&where={"id":"a"}&limit=2';
    assert.deepEqual(
      (await t.get(url)).series[0].values.map((row) => row.slice(1)),
      [
        [1, 1],
        [-1, -1],
      ],
    );
    const { series } = await t.query({
      columns: [
        { field: 'w', aggregate: 'sum', name: 'total' },
        { field: 'v', aggregate: 'max' },
      ],
    });
    assertHas(series[0], { columns: ['time', 'total', 'v_max'], values: [['1970-01-01T00:00:00Z', 30, 9]] });
  });

  it('writes CSV in which text stays text', async () => {
    await t.lines('m,id=@a v=-1.5,note="=1+1" 0\nm,id=@a note="a,\\"b\\"" 1');
    assert.equal(
      (await t.call('post', '/api/v1/query', { measurement: 'm', format: 'csv' })).text,
      `time,id,note,v\n1970-01-01T00:00:00Z,'@a,'=1+1,-1.5\n1970-01-01T00:00:01Z,'@a,"a,""b""",\n`,
    );
  });

  it('names the buckets that the range cuts, and plans each', async () => {
    await t.write({ '2025-06-01T10:05Z': 1, '2025-06-01T10:40Z': 2, '2025-06-02T00:10Z': 8 });
    const reply = await t.query({
      aggregates: ['sum'],
      every: '1d',
      start: '2025-06-01T10:30',
      end: '2025-06-04T01:00',
      explain: true,
    });
    assert.deepEqual(reply.partial, ['2025-06-01T00:00:00Z', '2025-06-04T00:00:00Z']);
    assert.deepEqual(
      reply.plan.map(({ level }) => level),
      ['raw', 'hour', 'day', 'hour'],
    );
  });

  it('leaves no trace of a huge value once it is out of the window', async () => {
    await t.lines('m v=1e300 0\nm v=1 1\nm v=2 2\nm v=4 3');
    assert.deepEqual((await t.column({ aggregates: ['sum'], window: '2s' })).slice(2), [3, 6]);
    assert.deepEqual((await t.column({ aggregates: ['integral'], window: '1s' })).slice(2), [1.5, 3]);
  });

  it('fills a window from the nearest rows with data', async () => {
    await t.lines('m v=2 0\nm v=4 60\nm v=10 600');
    const query = { aggregates: ['sum'], every: '1m', window: '2m', start: 300_000, end: 420_000 };
    assert.deepEqual(await t.column({ ...query, fill: 'previous' }), [4, 4]);
    assert.deepEqual(await t.column({ ...query, fill: 'linear' }), [6.25, 7]);
  });

  it('streams answers of many slices without a seam', async () => {
    const count = 40_000;
    await t.lines(Array.from({ length: count }, (_, n) => `m,id=${n % 2} v=${n} ${2 * n}`).join('\n'));
    const isRun = (values: number[], length: number, valueAt: (n: number) => number) =>
      assert.ok(values.length === length && values.every((value, n) => value === valueAt(n)), `${values.length} rows`);
    const reply = await t.call('post', '/api/v1/query', { measurement: 'm' });
    assert.equal(reply.headers['transfer-encoding'], 'chunked');
    isRun(
      reply.body.series[1].values.map(([, v]) => v),
      count / 2,
      (n) => 2 * n + 1,
    );
    const filled = { aggregates: ['mean'], every: '1s', fill: 'linear' };
    isRun(await t.column(filled), 2 * count - 1, (n) => n / 2);
    isRun(await t.column({ ...filled, descending: true }), 2 * count - 1, (n) => count - 1 - n / 2);
    isRun(await t.column({ aggregates: ['median'], window: '6s' }), count, (n) => (n < 2 ? n / 2 : n - 1));
    const longWindow = { aggregates: ['median'], window: '70000s' };
    const middle = (n: number) => (n + Math.max(0, n - 34_999)) / 2;
    isRun(await t.column(longWindow), count, middle);
    isRun(await t.column({ ...longWindow, every: '2s', descending: true }), count, (n) => middle(count - 1 - n));
    isRun(
      await t.column({ aggregates: ['increase'], window: '6s' }),
      count,
      (n) => 2 * Math.min(3, Math.max(0, n - 1)),
    );
    isRun(await t.column({ where: { v: { gte: 30_000 }, id: '0' }, limit: 3 }), 3, (n) => 30_000 + 2 * n);
  });

  it('gives the one row of an open range that starts after all data', async () => {
    await t.write({ '2020-01-01': 5 });
    const start = '2021-01-01T00:00:00Z';
    assert.deepEqual(await t.rows({ aggregates: ['value_at_start'], interpolate: 'previous', start }), [[start, 5]]);
    assert.deepEqual(await t.rows({ aggregates: ['count'], fill: 0, start }), [[start, 0]]);
  });

  it('tests a condition on more points than one read takes', async () => {
    const builder = new BatchBuilder();
    const layout = { series: checkedSeriesName('m', {}), shape: checkedShape(['v'], ['float']) };
    for (let n = 0; n < 450_000; n++) builder.addRow(layout, n * 1e6, [n % 10]);
    await (await t.service().services.engine.database('default', { create: true })).write(builder.finish());
    const query = { aggregates: ['count', 'sum'], where: { v: { gte: 8 } } };
    assert.deepEqual(await t.rows(query), [['1970-01-01T00:00:00Z', 90_000, 45_000 * 17]]);
    assert.deepEqual(await t.column({ ...query, every: '4d' }), [69_120, 20_880]);
  });

  it('takes buckets and windows longer than all time', async () => {
    await t.write({ '1700-01-01': 1, '2200-01-01': 2 }, { tags: { id: 'a' } });
    await t.write({ '1701-01-01': 4 }, { tags: { id: 'b' } });
    assert.deepEqual(await t.column({ aggregates: ['sum', 'integral'], every: '1200y', tz: 'Europe/Prague' }), [5, 2]);
    assert.deepEqual(await t.column({ aggregates: ['sum', 'integral', 'median'], window: '1200y' }), [1, 5, 7]);
  });

  it('lists nothing before the first write, but names an unknown database', async () => {
    assert.deepEqual(await t.get('/api/v1/series'), { series: [], total: 0 });
    await t.refused(/"other"/, 'get', '/api/v1/series?db=other');
  });

  it('pools more series than one read takes', async () => {
    await t.lines(Array.from({ length: 700 }, (_, n) => `m,id=${n},half=${n % 2} v=${n} ${(n % 3) * 3600}`).join('\n'));
    const query = { aggregates: ['count'], every: '1h' };
    assert.deepEqual(await t.column({ ...query, groupBy: ['half'] }), [117, 116, 117, 117, 117, 116]);
    assert.equal((await t.column({ ...query, groupBy: ['*'] })).length, 700);
    assert.equal((await t.column({})).length, 700);
  });

  it('treats __proto__ as any other name', async () => {
    await t.lines('m,__proto__=a v=1 0\nm,__proto__=b v=2 0');
    const where = JSON.parse('{"__proto__": "b"}');
    const { series } = await t.query({ where, aggregates: ['sum'], groupBy: ['__proto__'] });
    assert.deepEqual(
      series.map(({ tags, values }) => [Object.entries(tags), values[0][1]]),
      [[[['__proto__', 'b']], 2]],
    );
  });

  it('pages through a long run of unfolded points, either way, beside a sparse series', async () => {
    const seconds = Array.from({ length: 200_000 }, (_, n) => n);
    await t.lines(seconds.map((n) => `m,id=a v=${n} ${n}` + (n % 9000 ? '' : `\nm,id=b v=${n} ${n}`)).join('\n'));
    const expected = seconds.flatMap((n) => (n % 9000 ? [n] : [n, n])).filter((n) => n >= 7);
    for (const order of ['ASC', 'DESC']) {
      const q = `SELECT v FROM m WHERE v >= 7 ORDER BY time ${order}`;
      const { results } = await t.get(`/query?${new URLSearchParams({ db: 'default', q, epoch: 's' })}`);
      const values = results[0].series[0].values.map((row) => row[1]);
      assert.deepEqual(order === 'ASC' ? values : values.toReversed(), expected);
    }
  });

  for (const [query, pattern] of [
    [{ measurement: 'x' }, /"x".*"m"/],
    [{ fields: ['w'] }, /"w".*"v"/],
    [{ where: { colour: 'red' } }, /"colour".*"id"/],
    [{ where: { id: { like: 'a' } } }, /"like"/],
    [{ where: { id: null } }, /null/],
    [{ where: { id: { matches: '(' } } }, /regular expression/],
    [
      { where: { or: ['a', 'b'].map((letter) => ({ id: { matches: `${letter}{1000}`.repeat(142) } })) } },
      /limit of 200000/,
    ],
    [{ where: { v: 'high' } }, /"high".*number/],
    [{ aggregates: ['avg'] }, /"avg".*mean/],
    [{ aggregates: ['p101'] }, /p101/],
    [{ aggregates: ['sum'], groupBy: ['site'] }, /"site"/],
    [{ aggregates: ['sum'], every: '0s' }, /"0s"/],
    [{ aggregates: ['sum'], fill: 'spline' }, /"spline".*linear/],
    [{ aggregates: ['sum'], every: '1s', start: '2020-01-01', end: '2021-01-01' }, /31622400 buckets.*"every" of 10s/],
    [{ every: '1h' }, /aggregates/],
    [{ evry: '1h' }, /"evry"/],
  ] as const) {
    it(`refuses ${JSON.stringify(query)}`, async () => {
      await t.lines('m,id=a v=1 0');
      await t.refused(pattern, 'post', '/api/v1/query', { measurement: 'm', ...query });
    });
  }
});

describe('devices', () => {
  const t = useService();
  const byRegion = async (where?: object) =>
    (await t.query({ aggregates: ['sum'], groupBy: ['region'], where })).series.map((one) => [
      one.tags.region,
      one.values[0][1],
    ]);

  it('joins attributes to all history, as they are now', async () => {
    await t.lines('m,serial=a v=1 0\nm,serial=b v=2 0\nm,serial=c v=4 0\nm,serial=d,region=own v=8 0');
    const device = (value: string, floor: number) => ({ tag: 'serial', value, attributes: { region: 'north', floor } });
    await t.ok('post', '/api/v1/devices', { devices: [device('a', 9), device('b', 10), device('d', 1)] });
    assert.deepEqual(await byRegion(), [
      ['', 4],
      ['north', 3],
      ['own', 8],
    ]);
    assert.deepEqual(await byRegion({ floor: { gt: 9 } }), [['north', 2]]);
    await t.ok('put', '/api/v1/devices/serial/b', { region: 'south' });
    await t.ok('delete', '/api/v1/devices/serial/a');
    assert.deepEqual(await byRegion(), [
      ['', 5],
      ['own', 8],
      ['south', 2],
    ]);
    assert.deepEqual(
      (await t.get('/api/v1/devices/serial')).devices.map(({ value }) => value),
      ['b', 'd'],
    );
    await t.refused(/"a"/, 'get', '/api/v1/devices/serial/a');
    assert.equal((await t.get('/api/v1/series?search=region%3Dsouth')).total, 1);
    const { series, total } = await t.get('/api/v1/series?search=SOUTH&extent=true');
    assert.equal(total, 1);
    assertHas(series[0], {
      key: 'm,serial=b',
      fields: ['v'],
      attributes: { region: 'south' },
      start: '1970-01-01T00:00:00Z',
    });
  });

  it('loads all of a list or none', async () => {
    await t.ok('put', '/api/v1/devices/serial/a', { name: 'A' });
    const devices = [{ name: 'B' }, { name: ['C'] }].map((attributes, n) => ({
      tag: 'serial',
      value: `${n}`,
      attributes,
    }));
    await t.refused(/"name".*"1"/, 'post', '/api/v1/devices', { devices });
    assertHas(await t.get('/api/v1/devices'), { total: 1 });
  });
});

describe('corrections', () => {
  const t = useService();
  const sums = () => t.column({ aggregates: ['sum'], every: '1y', groupBy: ['id'] });
  beforeEach(async () => {
    await t.lines('m,id=a v=1 0\nm,id=a v=2 60\nm,id=b v=4 60');
    await t.ok('post', '/api/v1/flush');
  });

  it('deletes a range from the series that match, at every level', async () => {
    const request = { measurement: 'm', start: 60_000, end: 120_000 };
    await t.refused(/"start" is required/, 'post', '/api/v1/delete', { ...request, start: undefined });
    await t.refused(/"colour"/, 'post', '/api/v1/delete', { ...request, where: { colour: 'red' } });
    await t.refused(/field/, 'post', '/api/v1/delete', { ...request, where: { v: 2 } });
    assert.deepEqual(await t.ok('post', '/api/v1/delete', { ...request, where: { id: [] } }), { series: 0 });
    assert.deepEqual(await t.ok('post', '/api/v1/delete', { ...request, where: { id: 'a' } }), { series: 1 });
    assert.deepEqual(await sums(), [1, 4]);
    await t.ok('delete', '/api/v1/series?series=m,id=b');
    assertHas(await t.get('/api/v1/series'), { total: 1 });
  });

  it('renames a series with its history, but not onto another', async () => {
    await t.refused(/m,id=b/, 'post', '/api/v1/rename', { series: 'm,id=a', to: 'm,id=b' });
    await t.ok('post', '/api/v1/rename', { series: 'm,id=a', to: 'm,id=c' });
    assert.deepEqual(await sums(), [4, 3]);
    await t.refused(/m,id=a/, 'post', '/api/v1/rename', { series: 'm,id=a', to: 'm,id=d' });
  });
});
