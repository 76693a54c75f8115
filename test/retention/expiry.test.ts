import assert from 'node:assert/strict';
import { readdirSync, statSync } from 'node:fs';
import path from 'node:path';
import { BatchBuilder, checkedShape } from '../../src/model/batch.ts';
import { UnavailableError } from '../../src/model/errors.ts';
import { seriesName } from '../../src/model/series-key.ts';
import { FLOW_PROGRESS } from '../../src/retention/flow-progress.ts';
import type { View } from '../../src/rollup/view.ts';
import { MemoryStore } from '../support/memory-store.ts';
import { eventually } from '../support/process.ts';
import { at, JANUARY_5, start, stopAll } from './support.ts';

describe('expiry', () => {
  afterEach(stopAll);

  it('takes nothing without a policy, or once a longer one has replaced it', async () => {
    const t = await start();
    await t.write(JANUARY_5);
    await t.expire();
    await t.put('p', { keep: { raw: '7d' } });
    await t.put('p', { keep: { raw: '1y' } });
    await t.expire();
    assert.deepEqual(await t.column(), [4, 5, 9]);
  });

  it("takes whole days of the database's zone, and leaves days without data open", async () => {
    const t = await start();
    await t.ok('put', '/api/v1/databases/default', { tz: 'Asia/Kolkata' });
    await t.write({ '2025-05-22T00:00': 1, '2025-05-24T23:59:59.999999': 2, '2025-05-25T00:00': 3 });
    await t.put('p', { keep: { raw: '7d' } });
    await t.expire();
    assert.deepEqual(await t.column(), [3]);
    await t.write({ '2025-05-23T12:00': 4 });
    await t.refused(409, /2025-05-24.*Restore/, 'post', '/api/v1/write', {
      measurement: 'm',
      time: '2025-05-24T01:00',
      fields: { v: 1 },
    });
    assert.equal((await t.expire()).expired.values, 1);
    assert.deepEqual(await t.column({ aggregates: ['sum'], every: '1d' }), [1, 4, 2, 3]);
  });

  it('takes each level in whole parent periods', async () => {
    const t = await start();
    await t.write({
      '2019-03-01T01:00Z': 1,
      '2022-03-01T01:00Z': 2,
      '2024-03-05T01:00Z': 3,
      '2025-03-05T01:00Z': 4,
      '2025-05-05T01:00Z': 5,
      '2025-05-30T01:00Z': 6,
    });
    await t.put('p', { keep: { raw: '7d', hour: '60d', day: '1y', month: '2y', year: '5y' } });
    await t.expire();
    const { summaryOnly } = await t.ok('get', '/api/v1/retention/series?series=m');
    assert.deepEqual(
      summaryOnly.map(
        ({ start, end, finest }: Record<string, string>) => `${start!.slice(0, 10)} ${end!.slice(0, 10)} ${finest}`,
      ),
      [
        '2022-01-01 2023-01-01 year',
        '2024-03-01 2024-04-01 month',
        '2025-03-05 2025-03-06 day',
        '2025-05-05 2025-05-06 hour',
      ],
    );
    assert.deepEqual(await t.column({ aggregates: ['sum'], every: '1y' }), [2, 3, 15]);
    assert.deepEqual((await t.expire()).expired, { values: 0, periods: 0 });
  });

  it('spares a day until it has been quiet for the grace period', async () => {
    const t = await start();
    await t.write(JANUARY_5);
    await t.put('p', { keep: { raw: '7d' } });
    t.skipDays(0.9);
    assert.equal((await t.expire({})).waitingDays.grace, 1);
    assert.deepEqual(await t.column(), [4, 5, 9]);
    t.skipDays(0.2);
    await t.expire({});
    assert.deepEqual(await t.column(), []);
    await t.refused(400, /grace "soon"/, 'post', '/api/v1/expire', { grace: 'soon' });
  });

  it('runs by itself', async () => {
    const t = await start({ jobs: true, config: { expiry: { every: '1s', grace: '0s' } } });
    await t.write(JANUARY_5);
    await t.put('p', { keep: { raw: '7d' } });
    await eventually(async () => assert.equal((await t.status()).pointsExpired, 3));
    assert.deepEqual(await t.column(), []);
  });

  it('keeps the detail that a view cannot summarize, and says so', async () => {
    const map: View['map'] = ({ tags }) => (tags.room === 'attic' ? assert.fail('no attics') : 1);
    const t = await start({ views: [{ name: 'picky', id: 'picky@1', map, reduce: (values) => values.length }] });
    for (const room of ['attic', 'cellar']) await t.write(JANUARY_5, { tags: { room } });
    await t.put('p', { keep: { raw: '7d', hour: '7d', day: '7d' } });
    for (const _ of [1, 2]) {
      await t.expire();
      assert.match((await t.status()).lastError, /room=attic.*"picky" failed: no attics/);
    }
    assert.deepEqual(
      [await t.column({ where: { room: 'attic' } }), await t.column({ where: { room: 'cellar' } })],
      [[4, 5, 9], []],
    );
  });

  it('waits for a flow that has not seen a day, or has still to read it', async () => {
    const t = await start();
    await t.write(JANUARY_5);
    await t.put('p', { keep: { raw: '7d' } });
    const db = await t.services.engine.database('default');
    const need = { start: at('2025-01-05T09:00Z'), end: at('2025-01-05T09:01Z') };
    const expiredWith = async (progress: object) => {
      await db.commit(() => ({ records: [[FLOW_PROGRESS, 'f', progress]] }));
      return (await t.services.retention.expire({ grace: 0 })).expired.values;
    };
    assert.equal(await expiredWith({ position: 0, needs: [] }), 0);
    assert.equal(await expiredWith({ position: 99, needs: [{ ...need, measurement: 'm' }] }), 0);
    assert.equal((await t.status()).lastPass.waitingDays.flows, 1);
    assert.equal(await expiredWith({ position: 99, needs: [{ ...need, measurement: 'other' }] }), 3);
  });

  it('takes a series that needs several log entries in one pass', async () => {
    const t = await start({ store: new MemoryStore() });
    const builder = new BatchBuilder();
    const fields = Array.from({ length: 20 }, (_, n) => `f${n}`);
    const layout = {
      series: seriesName('m', {}),
      shape: checkedShape(
        fields,
        fields.map(() => 'float'),
      ),
    };
    for (let n = 0; n < 60_000; n++)
      builder.addRow(
        layout,
        at('2025-01-05') + 5e6 * n,
        fields.map(() => 1),
      );
    await (await t.services.engine.database('default', { create: true })).write(builder.finish());
    await t.put('p', { keep: { raw: '7d' } });
    assert.deepEqual((await t.expire()).expired, { values: 1_200_000, periods: 4 });
  });

  it('reads no series for a pass that has nothing new to do', async () => {
    const store = new MemoryStore();
    const t = await start({ store, tuning: { cacheBytes: 1, upkeepMs: 0 } });
    for (let day = 10; day < 20; day++) await t.write({ [`2025-01-${day}`]: day }, { tags: { day: `${day}` } });
    await t.put('p', { keep: { raw: '7d', hour: '30d' }, archive: true });
    await t.expire();
    const keys: string[] = [];
    const get = store.get.bind(store);
    store.get = (key) => (keys.push(key), get(key));
    await t.expire();
    assert.deepEqual(keys, ['retention::clock']);
  });

  it('gives the disk space back', async () => {
    const t = await start();
    const lines = Array.from({ length: 60_000 }, (_, n) => `m v=${Math.sin(n)} ${1736000000 + 5 * n}`);
    await t.ok('post', '/write?db=default&precision=s', lines.join('\n'));
    await t.ok('post', '/api/v1/flush');
    const size = () =>
      readdirSync(t.dataDir, { recursive: true, encoding: 'utf8' }).reduce(
        (sum, name) => sum + statSync(path.join(t.dataDir, name)).size,
        0,
      );
    const [before, sums] = [size(), await t.column({ aggregates: ['sum'], every: '1h' })];
    await t.put('p', { keep: { raw: '7d' } });
    await t.expire();
    assert.ok(size() < before / 4, `${before} bytes became ${size()}`);
    assert.deepEqual(await t.column({ aggregates: ['sum'], every: '1h' }), sums);
  });

  it('loses nothing while the store takes no writes, and goes on afterwards', async () => {
    const store = new MemoryStore();
    const t = await start({ store, tuning: { retryMs: 0 } });
    await t.write(JANUARY_5);
    await t.put('p', { keep: { raw: '7d' } });
    const insert = store.insert.bind(store);
    store.insert = () => Promise.reject(new UnavailableError('store_unavailable', 'The disk is full.'));
    await t.refused(503, /disk is full/, 'post', '/api/v1/expire', { grace: '0s' });
    assert.match((await t.status()).lastError, /disk is full/);
    assert.deepEqual(await t.column(), [4, 5, 9]);
    store.insert = insert;
    await t.expire();
    assert.deepEqual([await t.column(), (await t.status()).lastError], [[], undefined]);
  });

  it('stops in the middle of a pass, and finishes it after the restart', async () => {
    const folder = await start();
    const dataDir = path.join(folder.dataDir, 'inner');
    const first = await start({ dataDir });
    const days = Array.from({ length: 100 }, (_, n) => [new Date(Date.UTC(2024, 0, 1 + n)).toISOString(), n]);
    await first.write(Object.fromEntries(days));
    await first.put('p', { keep: { raw: '7d' } });
    const db = await first.services.engine.database('default');
    let stopped: Promise<void> | undefined;
    db.onEntry(() => void (stopped ??= first.services.retention.stop().then(first.stop)));
    const { expired, errors } = await first.services.retention.expire({ grace: 0 });
    await stopped;
    assert.ok(expired.values > 0 && expired.values < 100 && errors.length === 1);

    const second = await start({ dataDir });
    const sums = () => second.column({ aggregates: ['sum'], every: '1d' });
    assert.deepEqual(
      await sums(),
      days.map(([, n]) => n),
    );
    assert.equal((await second.expire()).expired.values, 100 - expired.values);
    assert.deepEqual([await second.column(), await sums()], [[], days.map(([, n]) => n)]);
  });
});
