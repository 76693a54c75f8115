import assert from 'node:assert/strict';
import { eventually } from '../support/process.ts';
import { useService } from './support.ts';

const DAY = 86_400;
const means = (measurement, every, rest = {}) => ({
  measurement,
  columns: [{ field: 'v', aggregate: 'mean', name: 'v' }],
  every,
  ...rest,
});

describe('flows', () => {
  const t = useService({ jobs: false });
  const remove = (measurement, start, end) =>
    t.send('post', '/api/v1/delete', { measurement, start: start * 1000, end: end * 1000 });
  const expire = async (measurement, keep = { raw: '1d' }) => {
    await t.send('put', `/api/v1/policies/${measurement}`, { measurement, keep, archive: true });
    await t.send('post', '/api/v1/expire', { grace: '0s' });
  };
  const database = () => t.service.services.engine.database('default');

  it('take a query that names its database, but not two databases', async () => {
    await t.write('m v=1 0', 'other');
    const flow = { query: means('m', '1m', { db: 'other' }), into: 'out' };
    await t.put('f', flow);
    assert.deepEqual(await t.rows('out', 'other'), ['0 1']);
    await t.service.request
      .put('/api/v1/flows/f?db=third')
      .send(flow)
      .expect(400, /intoDb/);
  });

  it('gives each field its own aggregate and name, and passes the last text through', async () => {
    await t.write('m,id=a t=1,rain=2,tz="x" 0\nm,id=a t=3,rain=5,tz="y" 30\nm,id=a t=7 120');
    const columns = [
      { field: 't', aggregate: 'mean', name: 'a' },
      { field: 'rain', aggregate: 'sum', name: 'b' },
    ];
    await t.put('f', {
      query: { measurement: 'm', columns, every: '1m', groupBy: ['id'], fill: 0 },
      into: 'out',
      passThrough: ['tz'],
    });
    assert.deepEqual(await t.rows('out'), ['a 0 2 7 y', 'a 60 0 0 ', 'a 120 7 0 ']);
  });

  it('passes through the last value within a window at each point', async () => {
    await t.write('m tz="x" 0\nm v=1 30\nm v=3 70');
    await t.put('f', { query: means('m', undefined, { window: '1m' }), into: 'out', passThrough: ['tz'] });
    assert.deepEqual(await t.rows('out'), ['30 x 1', '70  2']);
  });

  it('may be defined before its input and its database exist', async () => {
    await t.put('f', { db: 'new', query: means('m', '1m'), into: 'out', intoDb: 'other' });
    await t.write('m v=4 0', 'new');
    assert.deepEqual(await t.rows('out', 'other'), ['0 4']);
  });

  it('writes only the windows whose input changed, and nothing while idle', async () => {
    await t.write(Array.from({ length: 100 }, (_, n) => `m,id=${n % 2} v=${n} ${n * 60}`).join('\n'));
    await t.put('f', { query: means('m', '1m', { groupBy: ['id'] }), into: 'out' });
    await t.put('g', { query: means('out', '1h'), into: 'end' });
    await t.flush();
    await t.write('m,id=1 v=0 61');
    await t.flush();
    const { flows } = await t.send('get', '/api/v1/flows');
    assert.deepEqual(
      flows.map(({ eventsOut }) => eventsOut),
      [101, 3],
    );
    const db = await database();
    const { position } = db;
    await t.flush();
    assert.equal(db.position, position);
    assert.deepEqual([...db.records('holds').values()], [position, position]);
  });

  it('tidies up after its old definition', async () => {
    await t.write('m,id=a v=1 0\nm,id=b v=3 60');
    await t.put('f', { query: { measurement: 'm', aggregates: ['max'], every: '1m', groupBy: ['id'] }, into: 'out' });
    await t.flush();
    await t.put('f', { query: means('m', '5m'), into: 'out' });
    assert.deepEqual(await t.rows('out'), ['0 2 ']);
  });

  it('keeps its output when it is removed, and stops', async () => {
    await t.write('m v=1 0');
    await t.put('f', { query: means('m', '1m'), into: 'out' });
    await t.flush();
    await t.send('delete', '/api/v1/flows/f');
    await t.write('m v=5 1');
    assert.deepEqual(await t.rows('out'), ['0 1']);
    assert.equal((await database()).records('holds').size, 0);
    await t.service.request.get('/api/v1/flows/f').expect(404);
  });

  it('leaves alone what others wrote into its measurement', async () => {
    await t.write('out v=9 0\nout note=7 600\nout,id=z v=8 600\nm v=1 600');
    await t.put('f', { query: means('m', '1m'), into: 'out' });
    await t.flush();
    await remove('m', 0, DAY);
    assert.deepEqual(await t.rows('out'), ['0  9', '600 7 ', 'z 600  8']);
  });

  it('skips the empty years between sparse points, and fills no gap that a query could not', async () => {
    await t.write('m v=1 0\nm v=2 1600000000\nm v=4 1600000002');
    await t.put('f', { query: means('m', '1s', { fill: 'linear' }), into: 'out' });
    await t.flush();
    const { series } = await t.send('post', '/api/v1/query', { measurement: 'out', start: '1971-01-01' });
    assert.deepEqual(
      series[0].values.map(([, v]) => v),
      [2, 3, 4],
    );
  });

  it('changes no output when its input expires, is worked out again, or is restored', async () => {
    await t.write(`m v=1 0\nm v=5 240\nm v=7 ${3 * DAY}`);
    await t.put('f', { query: means('m', '2m', { fill: 'linear', maxGap: '1h' }), into: 'out' });
    await expire('m');
    assert.deepEqual(await t.rows('m'), []);
    const rows = ['0 1', '120 3', '240 5', `${3 * DAY} 7`];
    assert.deepEqual(await t.rows('out'), rows);
    await t.put('f', { query: means('m', '2m', { fill: 'linear', maxGap: '2h' }), into: 'out' });
    assert.deepEqual(await t.rows('out'), rows);
    await t.send('post', '/api/v1/restore', { start: '1970-01-01', end: '1970-01-02' });
    assert.deepEqual(await t.rows('out'), rows);
  });

  const restore = (day) => t.send('post', '/api/v1/restore', { start: day * DAY * 1000, end: (day + 1) * DAY * 1000 });

  it('covers restored input that it never saw, and fills across the seam between two restores', async () => {
    await t.write(`m v=1 ${DAY - 120}\nm v=4 ${DAY + 60}`);
    await expire('m');
    await t.put('f', { query: means('m', '1m', { fill: 'linear' }), into: 'out' });
    await t.flush();
    await restore(1);
    assert.deepEqual(await t.rows('out'), [`${DAY + 60} 4`]);
    await restore(0);
    assert.deepEqual(await t.rows('out'), [`${DAY - 120} 1`, `${DAY - 60} 2`, `${DAY} 3`, `${DAY + 60} 4`]);
  });

  it('drops a fill towards a deleted point once the day that it lies in is restored', async () => {
    await t.write(`m v=1 ${DAY - 120}\nm v=3 ${DAY}`);
    await t.put('f', { query: means('m', '1m', { fill: 'linear' }), into: 'out' });
    await t.flush();
    await expire('m');
    await remove('m', DAY, 2 * DAY);
    await t.flush();
    await restore(0);
    assert.deepEqual(await t.rows('out'), [`${DAY - 120} 1`]);
  });

  it('keeps the rows that rest on expired points through a condition on values', async () => {
    await t.write(`m v=1 ${DAY - 60}\nm v=0 ${DAY}\nm v=3 ${DAY + 60}\nm v=9 ${DAY + 120}`);
    const where = { v: { gt: 0 } };
    await t.put('f', { query: means('m', '1m', { where, fill: 'previous' }), into: 'held' });
    await t.put('g', { query: { measurement: 'm', where, aggregates: ['increase'], every: '1m' }, into: 'rises' });
    const held = [`${DAY - 60} 1`, `${DAY} 1`, `${DAY + 60} 3`];
    assert.deepEqual(await t.rows('held'), [...held, `${DAY + 120} 9`]);
    await expire('m');
    await restore(1);
    assert.deepEqual(await t.rows('held'), [...held, `${DAY + 120} 9`]);
    assert.deepEqual((await t.rows('rises')).slice(-2), [`${DAY + 60} 2`, `${DAY + 120} 6`]);
    await t.write(`m v=3 ${DAY + 60}\nm v=0 ${DAY + 120}\nm v=5 ${DAY + 180}`);
    assert.deepEqual(await t.rows('held'), [...held, `${DAY + 120} 3`, `${DAY + 180} 5`]);
  });

  it('keeps a difference from an expired row when a point is sent again', async () => {
    const later = `m v=5 ${DAY}\nm v=6 ${DAY + 60}\nm v=9 ${DAY + 120}`;
    await t.write(`m v=1 0\n${later}`);
    const select = 'SELECT non_negative_difference(max(v)) INTO out FROM m GROUP BY time(1m)';
    await t.influxql(`CREATE CONTINUOUS QUERY c ON "default" BEGIN ${select} END`);
    await t.flush();
    await expire('m');
    await restore(1);
    await t.write(`${later}\nm v=2 ${DAY + 120}`);
    assert.deepEqual(await t.rows('out'), [`${DAY} 4`, `${DAY + 60} 1`]);
  });

  it('works from summaries where they are enough, and keeps a percentile where they are not', async () => {
    await t.write('m v=1 0\nm v=3 60');
    await t.put('f', { query: { measurement: 'm', aggregates: ['max', 'p25'], every: '1mo' }, into: 'out' });
    await expire('m');
    await t.write(`m v=8 ${5 * DAY}`);
    await t.put('g', { query: means('m', '1h'), into: 'hourly' });
    assert.deepEqual(await t.rows('out'), ['0 8 1.5']);
    assert.deepEqual(await t.rows('hourly'), ['0 2', `${5 * DAY} 8`]);
  });

  it('covers the history of one series where that of another has expired', async () => {
    await t.write('m,id=a v=1 0\nm,id=b v=2 0');
    await t.send('put', '/api/v1/policies/p', { measurement: 'm', where: { id: 'a' }, keep: { raw: '1d' } });
    await t.send('post', '/api/v1/expire', { grace: '0s' });
    await t.put('f', { query: means('m', '1m', { groupBy: ['id'] }), into: 'out' });
    assert.deepEqual(await t.rows('out'), ['b 0 2']);
  });

  it('follows a delete next to, and of, a summary-only period', async () => {
    await t.write(`m v=1 ${DAY - 60}`);
    await t.put('f', { query: means('m', '1m', { fill: 'linear' }), into: 'out' });
    await expire('m');
    await t.write(`m v=3 ${DAY + 60}\nm v=4 ${DAY + 120}`);
    await t.flush();
    await remove('m', DAY, DAY + 61);
    assert.deepEqual(await t.rows('out'), [`${DAY - 60} 1`, `${DAY + 120} 4`]);
    await remove('m', 0, DAY);
    assert.deepEqual(await t.rows('out'), [`${DAY + 120} 4`]);
  });

  it('takes over the rows that a removed flow left', async () => {
    await t.write('m v=1 0\nm v=2 60');
    const flow = { query: means('m', '1m'), into: 'out' };
    await t.put('f', flow);
    await t.flush();
    await t.send('delete', '/api/v1/flows/f');
    await t.put('f', flow);
    await t.flush();
    await remove('m', 0, 1);
    assert.deepEqual(await t.rows('out'), ['60 2']);
  });

  it('loses its rows with its measurement, and follows a series into it', async () => {
    await t.write('m,id=a v=1 0\nn,id=b v=2 60');
    await t.put('f', { query: means('m', '1m', { groupBy: ['id'] }), into: 'out' });
    await t.flush();
    await t.influxql('DROP MEASUREMENT m');
    assert.deepEqual(await t.rows('out'), []);
    await t.send('post', '/api/v1/rename', { series: 'n,id=b', to: 'm,id=b' });
    assert.deepEqual(await t.rows('out'), ['b 60 2']);
  });

  it('backfills a history of many slices, of buckets and of points', async () => {
    await t.write(Array.from({ length: 40_000 }, (_, n) => `m v=${n} ${2 * n}`).join('\n'));
    await t.put('f', { query: means('m', '1s', { fill: 'linear' }), into: 'even' });
    await t.put('g', { query: means('m', undefined, { window: '3s' }), into: 'smooth' });
    await t.flush();
    const totals = async (measurement) => {
      const { series } = await t.send('post', '/api/v1/query', { measurement, aggregates: ['count', 'sum'] });
      return series[0].values[0].slice(1);
    };
    assert.deepEqual(await totals('even'), [79_999, (79_999 * 39_999) / 2]);
    assert.deepEqual(await totals('smooth'), [40_000, (40_000 * 39_999) / 2 - 39_999 / 2]);
  });

  it('makes expiry wait until it has read the input', async () => {
    await t.write('m v=1 0');
    await t.put('f', { query: means('m', '1m'), into: 'out' });
    await t.send('put', '/api/v1/policies/p', { measurement: 'm', keep: { raw: '1d' } });
    await t.service.services.retention.expire({ grace: 0 });
    assert.deepEqual(await t.rows('m'), ['0 1']);
    assert.deepEqual(await t.rows('out'), ['0 1']);
  });

  it('goes on when its own output has expired, or is refused', async () => {
    await t.write('m,id=a v=1 0\nother v="text" 0');
    await t.put('f', { query: means('m', '1m'), into: 'out' });
    await t.put('g', { query: means('m', '1m'), into: 'other' });
    await expire('out');
    await t.write(`m,id=a v=3 1\nm,id=a v=4 ${DAY}`);
    assert.deepEqual(await t.rows('out'), [`${DAY} 4`]);
    const { state, lastError } = await t.send('get', '/api/v1/flows/g');
    assert.equal(state, 'running');
    assert.match(lastError.message, /"v"/);
  });

  it('reports a dropped target, and fills it again once it is back', async () => {
    await t.write('m v=1 0');
    await t.put('f', { query: means('m', '1m'), into: 'out', intoDb: 'other' });
    await t.flush();
    await t.influxql('DROP DATABASE other');
    await t.flush();
    assert.equal((await t.send('get', '/api/v1/flows/f')).state, 'failing');
    await t.influxql('CREATE DATABASE other');
    assert.deepEqual(await t.rows('out', 'other'), ['0 1']);
  });

  const refusals = [
    ['one that feeds itself', { query: means('m', '1m'), into: 'm' }, /feed itself/],
    [
      'a cycle through another database',
      { db: 'other', query: means('out', '1m'), into: 'm', intoDb: 'default' },
      /"x" → "f" → "x"/,
    ],
    ['aggregates without windows', { query: means('m', undefined), into: 'o' }, /every/],
    ['a moving range', { query: means('m', '1m', { start: 'now-1h' }), into: 'o' }, /now-1h/],
    ['a bad duration', { query: means('later', 'often'), into: 'o' }, /often/],
    ['an unknown tag', { query: means('m', '1m', { groupBy: ['idd'] }), into: 'o' }, /idd/],
    ['an unknown field', { query: means('m', '1m'), into: 'o', passThrough: ['zone'] }, /zone/],
    ['a field named twice', { query: means('m', '1m'), into: 'o', passThrough: ['v'] }, /both/],
  ] as const;
  for (const [what, flow, pattern] of refusals) {
    it(`refuses ${what}`, async () => {
      await t.write('m v=1 0');
      await t.put('f', { query: means('m', '1m'), into: 'out', intoDb: 'other' });
      const reply = await t.service.request.put('/api/v1/flows/x').send(flow);
      assert.ok(reply.clientError);
      assert.match(reply.body.error, pattern);
      assert.equal((await t.send('get', '/api/v1/flows')).flows.length, 1);
    });
  }
});

describe('flows in a running service', () => {
  let now;
  const t = useService({ clock: () => now * 1e6 });
  before(() => (now = 30));

  it('write a window once it is over, unasked', async () => {
    await t.put('f', { query: means('m', '1m'), into: 'out' });
    await t.write('m v=2 10');
    await t.flush();
    await t.service.request.get('/api/v1/query?measurement=out').expect(404);
    now = 60;
    await eventually(async () =>
      assert.equal((await t.send('get', '/api/v1/query?measurement=out')).series[0].values[0][1], 2),
    );
  });
});

describe('flows with tokens', () => {
  const token = 'a-token-for-one-database';
  const t = useService({ config: { tokens: [{ token, scopes: ['admin'], databases: ['mine'] }] } });

  it('need the scope on both databases', async () => {
    const put = (db, intoDb) =>
      t.service.request
        .put('/api/v1/flows/f')
        .auth(token, { type: 'bearer' })
        .send({ db, intoDb, query: means('m', '1m'), into: 'out' });
    await put('mine', 'theirs').expect(403);
    await put('theirs', 'mine').expect(403);
    await put('mine', 'mine').expect(200);
  });
});
