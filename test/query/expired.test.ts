import assert from 'node:assert/strict';
import { assertHas, useService } from './support.ts';

const MORNING = { '2025-01-05T08:00Z': 4, '2025-01-05T08:20Z': 5, '2025-01-05T08:40Z': 30, '2025-01-05T10:00Z': 9 };
const DAY = { start: '2025-01-05', end: '2025-01-06' };

describe('queries over expired time', () => {
  const t = useService();

  it('moves an edge inward, for series that keep their points too', async () => {
    for (const id of ['gone', 'kept']) await t.write(MORNING, { tags: { id } });
    await t.expire({ raw: '7d' }, { measurement: 'm', where: { id: 'gone' } });
    const range = { start: '2025-01-05T08:30', end: '2025-01-06' };
    const reply = await t.query({ ...range, aggregates: ['sum'] });
    assertHas(reply, { start: '2025-01-05T09:00:00Z', exact: false });
    assert.deepEqual(reply.series[0].values, [['2025-01-05T09:00:00Z', 18]]);
    assert.match(reply.notes[0], /08:00.*moved inward/);
    assert.deepEqual(await t.column({ ...range, aggregates: ['sum'], where: { id: 'kept' } }), [39]);
    assertHas(await t.get('/service/agg?series=m,id=gone&start=2025-01-05T08:10&end=2025-01-05T08:50'), {
      count: 0,
      exact: false,
    });
  });

  it('never moves an open side', async () => {
    await t.write({ '2025-01-05T08:20Z': 5, '2025-01-05T10:10Z': 9 });
    await t.expire({ raw: '7d', hour: '7d' });
    for (const every of [undefined, '1d']) {
      const reply = await t.query({ aggregates: ['sum', 'time_weighted_mean', 'median'], every });
      assert.deepEqual(reply.series[0].values[0].slice(1), [14, 7, 7]);
      assert.deepEqual(reply.partial, []);
      assert.equal((await t.query({ aggregates: ['sum', 'value_at_end'], every })).exact, true);
    }
  });

  it('lets no fill stand in for a summary that the buckets cut', async () => {
    await t.write(MORNING);
    await t.expire();
    const query = { start: '2025-01-05T07:00', end: '2025-01-05T10:00', every: '30m', aggregates: ['count'], fill: 0 };
    assert.deepEqual(await t.column(query), [0, 0, null, null, 0, 0]);
    assertHas(await t.query(query), { exact: false });
  });

  it('carries the last value out of a summary that is longer than the buckets', async () => {
    await t.write(MORNING);
    await t.expire({ raw: '7d', hour: '7d' });
    const reply = await t.query({
      start: '2025-01-07',
      end: '2025-01-07T00:05',
      every: '5m',
      aggregates: ['last'],
      fill: 'previous',
    });
    assert.deepEqual([reply.series[0].values[0][1], reply.exact], [9, true]);
  });

  it('keeps hourly medians exact, and marks other percentiles, which are within 1% of rank', async () => {
    const lines = Array.from(
      { length: 2 * 1440 },
      (_, n) => `m v=${(n * 7) % 1440} ${Date.parse(DAY.start) / 1000 + n * 60}`,
    );
    await t.lines(lines.join('\n'));
    const hourly = { aggregates: ['median'], every: '1h' };
    const before = await t.query(hourly);
    await t.expire();
    assert.deepEqual(await t.query(hourly), before);
    for (const every of ['1d', '1mo']) {
      const reply = await t.query({ aggregates: ['p95', 'median'], every });
      assert.equal(reply.exact, false);
      for (const [, p95, median] of reply.series[0].values) {
        assert.ok(Math.abs(p95 - 0.95 * 1439) < 14.4 && Math.abs(median - 719.5) < 14.4, `${p95} ${median}`);
      }
    }
    assertHas(await t.query({ aggregates: ['p95'], start: '2025-01-05T12:00' }), { start: '2025-01-06T00:00:00Z' });
    assertHas(await t.query({ aggregates: ['p95'], every: '1h' }), { series: [], exact: false });
  });

  it('says so when points are missing from an answer that needs them', async () => {
    await t.write(MORNING);
    await t.expire();
    assertHas(await t.query(DAY), { series: [], exact: false });
    assertHas(await t.query({ ...DAY, aggregates: ['sum'], where: { v: { gt: 0 } } }), { series: [], exact: false });
    assert.deepEqual(await t.column({ ...DAY, aggregates: ['p50'], where: { v: { gt: 0 } }, fill: 0 }), [null]);
    assertHas(await t.query({ start: '2025-01-05T11:00', end: DAY.end }), { exact: true });
    assert.equal(
      (await t.call('get', '/service/by_time?start=2025-01-05&end=2025-01-06')).headers['varve-exact'],
      'false',
    );
    const { summaryOnly } = await t.query({ ...DAY, explain: true });
    assert.deepEqual(summaryOnly, [{ level: 'hour', start: '2025-01-05T00:00:00Z', end: '2025-01-06T00:00:00Z' }]);
  });

  it('says so when the neighbour that meets a condition may have expired', async () => {
    await t.write({ '2025-01-05T23:59Z': 1, '2025-01-06T00:01Z': 3 });
    const query = { start: '2025-01-06', end: '2025-01-07', aggregates: ['increase'], where: { v: { gt: 0 } } };
    assert.deepEqual([await t.column(query), (await t.query(query)).exact], [[2], true]);
    await t.expire({ raw: '7d' }, { archive: true });
    await t.call('post', '/api/v1/restore', { start: query.start, end: query.end });
    const reply = await t.query(query);
    assert.equal(reply.exact, false);
    assert.match(reply.notes.join(), /2025-01-05T23:00:00Z and 2025-01-06T00:00:00Z points have expired/);
  });

  it('deletes whole summary-only periods, and refuses to cut one', async () => {
    await t.write(MORNING);
    await t.expire();
    await t.refused(/2025-01-05/, 'post', '/api/v1/delete', { measurement: 'm', ...DAY, start: '2025-01-05T08:30' });
    assert.deepEqual(await t.column({ aggregates: ['sum'] }), [48]);
    await t.ok('post', '/api/v1/delete', { measurement: 'm', ...DAY });
    assert.deepEqual(await t.column({ aggregates: ['sum'] }), []);
  });
});
