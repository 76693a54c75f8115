import assert from 'node:assert/strict';
import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import { MemoryStore } from '../support/memory-store.ts';
import { JANUARY_5, start, stopAll } from './support.ts';

const ARCHIVED = { keep: { raw: '7d' }, archive: true };
const THE_DAY = { start: '2025-01-05', end: '2025-01-06' };

type Service = Awaited<ReturnType<typeof start>>;

const textOf = (t: Service, file: string) => gunzipSync(readFileSync(path.join(t.archive, file))).toString();
const restore = (t: Service, body: object = THE_DAY) => t.ok('post', '/api/v1/restore', body);

async function startExpired(points: Record<string, number> = JANUARY_5, policy: object = ARCHIVED) {
  const t = await start();
  await t.write(points);
  await t.put('p', policy);
  await t.expire();
  return t;
}

describe('the archive', () => {
  afterEach(stopAll);

  it('holds a restore whatever grace is configured', async () => {
    const t = await start({ config: { expiry: { grace: '0s' } } });
    await t.write(JANUARY_5);
    await t.put('p', ARCHIVED);
    assert.equal((await t.expire({})).expired.values, 3);
    await t.ok('post', '/api/v1/restore', { start: '2025-01-05', end: '2025-01-06' });
    t.skipDays(6);
    assert.equal((await t.expire({})).waitingDays.restored, 1);
    assert.deepEqual(await t.column(), [4, 5, 9]);
  });

  it('takes many small days out and back in few log entries, around a file that is lost', async () => {
    const t = await start();
    const days = Array.from({ length: 150 }, (_, n) => [new Date(Date.UTC(2020, 0, 1 + n)).toISOString(), n]);
    for (const id of ['a', 'b']) await t.write(Object.fromEntries(days), { tags: { id } });
    await t.put('p', { keep: { raw: '7d' }, archive: true });
    assert.equal((await t.expire()).archivedFiles, 150);
    rmSync(`${t.archive}/${t.files()[70]}`);
    const db = await t.services.engine.database('default');
    const before = db.position;
    const range = { start: '2020-01-01', end: '2021-01-01' };
    await t.refused(409, /2020-03-11.*restored: 1\. .*others: 298/, 'post', '/api/v1/restore', range);
    assert.ok(db.position - before < 10);
    const others = days.map((_, n) => n).toSpliced(70, 1);
    assert.deepEqual(await t.column(), [...others, ...others]);
  });

  it('gets each day once it is over, and again when it changes', async () => {
    const t = await start();
    await t.write({ '2025-05-31T23:00Z': 1, '2025-06-01T01:00Z': 2 });
    await t.put('p', { keep: {}, archive: true });
    assert.equal((await t.ok('get', '/api/v1/retention')).archive.pendingDays, 1);
    await t.services.retention.scheduledPass();
    assert.match(t.files().join(), /^2025\/202505\/default_2025-05-31_\d+_\w+\.gz$/);
    assert.match(
      textOf(t, t.files()[0]!),
      /^# INFLUXDB EXPORT: .*\n# DDL\nCREATE DATABASE "default" WITH NAME "autogen"\n# DML\n/,
    );
    assert.equal((await t.expire()).archivedFiles, 0);

    await t.write({ '2025-05-31T23:00Z': 7 });
    t.skipDays(1);
    await t.expire();
    assert.deepEqual(
      t.files().map((file) => textOf(t, file).match(/^m .*/gm)),
      [['m v=7 1748732400000000000'], ['m v=2 1748739600000000000']],
    );
    assert.deepEqual((await t.ok('get', '/api/v1/retention')).archive, {
      days: 2,
      firstDay: '2025-05-31',
      lastDay: '2025-06-01',
      pendingDays: 0,
    });
  });

  it('writes a file again that was lost or altered before its day expired', async () => {
    const t = await startExpired({ ...JANUARY_5, '2025-01-06T00:00Z': 1 }, { keep: {}, archive: true });
    const [lost, altered] = t.files();
    rmSync(path.join(t.archive, lost!));
    writeFileSync(path.join(t.archive, altered!), gzipSync(textOf(t, altered!).replace('v=1', 'v=2')));
    await t.put('p', ARCHIVED);
    await t.expire();
    assert.deepEqual(await t.column(), []);
    await restore(t, { start: '2025', end: '2026' });
    assert.deepEqual(await t.column(), [4, 5, 9, 1]);
  });

  it('keeps the detail while it cannot be written, and shows that in the status', async () => {
    const t = await start();
    await t.write(JANUARY_5);
    mkdirSync(t.archive);
    writeFileSync(path.join(t.archive, '2025'), 'a file where the folder should go');
    await t.put('p', { keep: { raw: '7d', hour: '7d' }, archive: true });
    await t.refused(507, /Cannot write the archive file .*default_2025-01-05/, 'post', '/api/v1/expire', {
      grace: '0s',
    });
    assert.match((await t.status()).lastError, /Cannot write the archive/);
    assert.deepEqual([await t.column(), readdirSync(t.archive)], [[4, 5, 9], ['2025']]);
    rmSync(path.join(t.archive, '2025'));
    assert.equal((await t.expire()).expired.values, 3);
  });

  it('is a file that an import takes', async () => {
    const t = await startExpired();
    const file = readFileSync(path.join(t.archive, t.files()[0]!));
    await t.request
      .post('/api/v1/import?db=copy&filename=day.gz')
      .type('application/octet-stream')
      .send(file)
      .expect(200);
    assert.deepEqual(await t.column({ db: 'copy' }), [4, 5, 9]);
  });

  it('passes by a day that has a damaged document', async () => {
    const store = new MemoryStore();
    const t = await start({ store });
    await t.write({ '2024-01-05T00:00Z': 1 }, { measurement: 'harmed' });
    await t.write(JANUARY_5);
    await t.ok('post', '/api/v1/flush');
    store.documents.set('year::1.1::2024', { version: 'x', bytes: Buffer.from('noise') });
    await t.put('p', ARCHIVED);
    const { blocked, expired } = await t.expire();
    assert.match(blocked.join(), /2024-01-05 cannot be archived: .*year::1\.1::2024/);
    assert.equal(expired.values, 3);
  });

  it('names files safely, and never over those of an earlier database of the same name', async () => {
    const t = await start();
    const db = '.a "b"/ž:*';
    for (const v of [1, 2]) {
      await t.write({ '2025-01-05T08:00Z': v }, {}, db);
      await t.put('p', { ...ARCHIVED, db });
      await t.expire();
      await t.services.engine.dropDatabase(db);
    }
    assert.equal(
      t.files().filter((file) => file.startsWith('2025/202501/%2ea%20%22b%22%2f%c5%be%3a%2a_2025-01-05_')).length,
      2,
    );
  });
});

describe('restoring from the archive', () => {
  afterEach(stopAll);

  it('brings back every kind of value bit for bit, under the present name', async () => {
    const t = await start();
    const numbers = [-0, 5e-324, 1.7976931348623157e308, 0.1 + 0.2, 1e21];
    const lines = numbers.map(
      (f, n) =>
        `a\\ b,t\\=g=x\\,y f=${Object.is(f, -0) ? '-0' : f},i=${-n}i,on=${n > 1},s="\\"\\\\\n# series 1 bytes 1 crc 0\n" ${-1000 * (n + 1)}`,
    );
    await t.ok('post', '/write?db=default', lines.join('\n'));
    const before = (await t.query({ measurement: 'a b' })).series[0];
    await t.put('p', ARCHIVED);
    await t.expire();
    await t.ok('post', '/api/v1/rename', { series: 'a\\ b,t\\=g=x\\,y', to: 'm' });
    assert.deepEqual((await restore(t, { start: '1969-12-31T12:00', end: '1969-12-31T13:00' })).restored, {
      values: 20,
      periods: 1,
    });
    assert.deepEqual((await t.query({})).series[0].values, before.values);
    assert.deepEqual(
      (await t.ok('get', '/api/v1/series')).series.map(({ key }: { key: string }) => key),
      ['m'],
    );
  });

  it('brings back a day that takes several pages and log entries', async () => {
    const t = await start();
    const lines = Array.from(
      { length: 52_000 },
      (_, n) => `m,s=${n < 51_000 ? 'dense' : n % 300} a=${n},b=1,c=2,d=3,e=4 ${1736035200 + n}`,
    );
    await t.ok('post', '/write?db=default&precision=s', lines.join('\n'));
    await t.put('p', ARCHIVED);
    assert.equal((await t.expire()).expired.values, 260_000);
    assert.deepEqual((await restore(t)).restored, { values: 260_000, periods: 301 });
    assert.deepEqual(await t.column({ fields: ['a'], aggregates: ['sum'] }), [(52_000 * 51_999) / 2]);
  });

  it('holds the day for seven days, and archives what was changed meanwhile', async () => {
    const t = await startExpired();
    for (const values of [3, 0]) assert.equal((await restore(t)).restored.values, values);
    await t.ok('post', '/api/v1/delete', { measurement: 'm', start: '2025-01-05T08:20', end: '2025-01-05T08:21' });
    t.skipDays(6.9);
    assert.equal((await t.expire({})).waitingDays.restored, 1);
    t.skipDays(0.2);
    assert.equal((await t.expire({})).expired.values, 2);
    await restore(t);
    assert.deepEqual(await t.column(), [4, 9]);
  });

  it('never undoes a delete', async () => {
    const t = await startExpired({ ...JANUARY_5, '2025-01-06T00:00Z': 1 });
    await t.ok('post', '/api/v1/delete', { measurement: 'm', ...THE_DAY });
    await t.put('p', { keep: { raw: '7d', hour: '7d', day: '7d' }, archive: true });
    await t.expire();
    await restore(t);
    assert.deepEqual([await t.column(), await t.column({ aggregates: ['sum'] })], [[1], [1]]);
  });

  it('names a file that is missing or damaged, and restores the other days', async () => {
    const t = await startExpired({ ...JANUARY_5, '2025-01-06T00:00Z': 1 });
    const file = path.join(t.archive, t.files()[0]!);
    const range = { start: '2025-01-01', end: '2025-02-01' };
    renameSync(file, `${file}.away`);
    await t.refused(409, /Cannot read .*default_2025-01-05.*off-site/, 'post', '/api/v1/restore', range);
    writeFileSync(file, readFileSync(`${file}.away`).subarray(0, -20));
    await t.refused(409, /Cannot read .*default_2025-01-05/, 'post', '/api/v1/restore', range);
    assert.deepEqual([await t.column(), await t.column({ aggregates: ['sum'] })], [[1], [19]]);
    renameSync(`${file}.away`, file);
    await restore(t, range);
    assert.deepEqual(await t.column(), [4, 5, 9, 1]);
  });

  it('refuses a period of which any part expired without an archive', async () => {
    const t = await startExpired(JANUARY_5, { keep: { raw: '7d' } });
    await t.refused(409, /2025-01-05 expired without an archive/, 'post', '/api/v1/restore', THE_DAY);
    await t.write({ '2025-01-06T00:00Z': 1 });
    await t.put('p', { keep: { raw: '7d', hour: '7d', day: '7d' }, archive: true });
    await t.expire();
    await t.refused(409, /2025-01-01 expired without an archive/, 'post', '/api/v1/restore', THE_DAY);
    assert.deepEqual(await t.column({ aggregates: ['sum'] }), [19]);
    await t.refused(400, /not after the start/, 'post', '/api/v1/restore', { start: '2025-01-05', end: '2025-01-05' });
  });
});
