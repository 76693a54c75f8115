import assert from 'node:assert/strict';
import { rawTtlOf, setRawTtl } from '../../src/retention/policies.ts';
import { DAY, HOUR } from '../../src/time/units.ts';
import { JANUARY_5, start, stopAll } from './support.ts';

describe('retention policies', () => {
  afterEach(stopAll);

  it('refuses a policy that is wrong, and stores none of them', async () => {
    const t = await start();
    const wrong: [RegExp, object][] = [
      [/keep/, {}],
      [/raw \(1y\) would outlive hour \(30d\)/, { keep: { raw: '1y', hour: '30d' } }],
      [/raw \(left out, so for ever\)/, { keep: { hour: '30d' } }],
      [/hour \(left out/, { keep: { raw: '1d', day: '1y' } }],
      [/"0s" would keep nothing/, { keep: { raw: '0s' } }],
      [/keep.raw "soon"/, { keep: { raw: 'soon' } }],
      [/raw/, { keep: { raw: 30 } }],
      [/minute/, { keep: { minute: '1d' } }],
      [/measurment/, { measurment: 'm', keep: { raw: '1d' } }],
      [/measurement/, { measurement: '', keep: { raw: '1d' } }],
      [/"room"/, { where: { room: [] }, keep: { raw: '1d' } }],
      [/where/, { where: 'room=attic', keep: { raw: '1d' } }],
    ];
    for (const [pattern, body] of wrong) await t.refused(400, pattern, 'put', '/api/v1/policies/p', body);
    assert.deepEqual(await t.ok('get', '/api/v1/policies'), { policies: [] });
  });

  it('can be put before its database exists, read, put back and deleted', async () => {
    const t = await start();
    const policy = {
      db: 'plant',
      measurement: 'm',
      where: { room: ['a', 'b'], floor: '1' },
      keep: { raw: '12mo', hour: '1y' },
      archive: true,
    };
    assert.deepEqual((await t.put('p', policy)).notes, ['No series matches this policy yet.']);
    await t.ok('put', '/api/v1/databases/plant', { tz: 'Asia/Kolkata' });
    const read = await t.ok('get', '/api/v1/policies/p');
    assert.deepEqual(read, { ...policy, name: 'p' });
    await t.put('p', read);
    await t.put('p', { db: 'other', keep: {} });
    await t.refused(400, /"plant","other"/, 'delete', '/api/v1/policies/p');
    await t.ok('delete', '/api/v1/policies/p?db=other');
    assert.deepEqual(await t.ok('get', '/api/v1/policies'), { policies: [read] });
    await t.refused(404, /"q"/, 'get', '/api/v1/policies/q');
  });

  it('reaches only the default database when it names none', async () => {
    const t = await start();
    for (const db of ['default', 'other']) await t.write(JANUARY_5, {}, db);
    await t.put('p', { keep: { raw: '7d' } });
    await t.expire();
    assert.deepEqual([await t.column(), await t.column({ db: 'other' })], [[], [4, 5, 9]]);
  });

  it('lets the most specific policy govern, and then the longest', async () => {
    const t = await start();
    for (const room of ['attic', 'cellar', 'hall']) await t.write(JANUARY_5, { tags: { room } });
    await t.write(JANUARY_5, { measurement: 'n' });
    await t.ok('put', '/api/v1/devices/room/hall', { wing: 'east' });
    await t.put('short', { keep: { raw: '1d', hour: '9y' } });
    await t.put('long', { keep: { raw: '2d', hour: '5y' } });
    await t.put('measurement', { measurement: 'm', keep: { raw: '3d' } });
    await t.put('tag', { where: { room: 'attic' }, keep: { raw: '1d' } });
    await t.put('device', { where: { wing: 'east' }, keep: {} });
    await t.ok('put', '/api/v1/policies/proto', JSON.parse('{"where": {"__proto__": "x"}, "keep": {"raw": "1s"}}'));
    const governing = async (series: string) => {
      const { policy, keep } = await t.ok('get', `/api/v1/retention/series?series=${series}`);
      return [policy, keep];
    };
    assert.deepEqual(await governing('n'), ['long', { raw: '2d', hour: '9y' }]);
    assert.deepEqual(await governing('m,room=cellar'), ['measurement', { raw: '3d' }]);
    assert.deepEqual(await governing('m,room=attic'), ['tag', { raw: '1d' }]);
    assert.deepEqual(await governing('m,room=hall'), ['device', {}]);
    await t.refused(404, /m,room=roof/, 'get', '/api/v1/retention/series?series=m,room=roof');
  });

  it('counts in a dry run what then expires, and changes nothing', async () => {
    const t = await start();
    const dryRun = async (body: object) => (await t.ok('put', '/api/v1/policies/p?dry_run=true', body)).wouldExpire;
    assert.equal((await dryRun({ keep: { raw: '7d' } })).points, 0);
    assert.deepEqual(await t.ok('get', '/api/v1/databases'), { databases: [] });

    for (const room of ['attic', 'cellar']) await t.write({ ...JANUARY_5, '2025-05-25T01:00Z': 1 }, { tags: { room } });
    await t.put('exempt', { where: { room: 'cellar' }, keep: {} });
    const { points, series, bytes } = await dryRun({ keep: { raw: '7d' } });
    assert.deepEqual({ points, series }, { points: 3, series: 1 });
    assert.ok(bytes > 0);
    assert.equal((await t.expire()).expired.values, 0);
    await t.put('p', { keep: { raw: '7d' } });
    assert.equal((await t.expire()).expired.values, 3);
    assert.equal((await dryRun({ keep: { raw: '7d' } })).points, 0);
    assert.equal((await t.ok('delete', '/api/v1/policies/exempt?dry_run=true')).wouldExpire.points, 3);
    assert.equal((await t.ok('get', '/api/v1/retention')).levels.raw.rows, 5);
  });

  it("sets and reads a database's raw time to live", async () => {
    const t = await start();
    const db = await t.services.engine.database('plant', { create: true });
    for (const ttl of [30 * DAY, 36 * HOUR, 0]) {
      await setRawTtl(db, ttl);
      assert.equal(rawTtlOf(db), ttl);
    }
  });
});
