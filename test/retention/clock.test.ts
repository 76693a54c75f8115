import assert from 'node:assert/strict';
import { pino } from 'pino';
import { batchOf } from '../../src/model/batch.ts';
import { ALL_TIME } from '../../src/model/range.ts';
import { policyOf, putPolicy } from '../../src/retention/policies.ts';
import { Retention } from '../../src/retention/retention.ts';
import { DAY } from '../../src/time/units.ts';
import { openTestEngine } from '../support/engine.ts';
import { at } from './support.ts';

const START = at('2025-06-01T12:00Z');

/** Points of 29, 27 and 1 days ago, kept for 30 days, with one pass behind them. */
async function setUp() {
  const time = { system: START, running: 0 };
  const engine = await openTestEngine({ clock: () => time.system });
  const db = await engine.database('default', { create: true });
  await db.write(
    batchOf([29, 27, 1].map((age) => ({ measurement: 'm', tags: {}, time: START - age * DAY, fields: { age } }))),
  );
  await putPolicy(db, policyOf('p', { keep: { raw: '30d' }, archive: false }));
  const open = () => new Retention(engine, { dataDir: 'unused' }, pino({ level: 'silent' }), () => time.running);
  const t = {
    time,
    engine,
    retention: open(),
    restart: () => (t.retention = open()),
    /** Runs for some days, with a scheduled pass first and after each, and gives the ages of the points that are left. */
    async run(days: number) {
      await t.retention.scheduledPass();
      for (let day = 0; day < days; day++) {
        time.system += DAY;
        time.running += DAY;
        await t.retention.scheduledPass();
      }
      return db.read((reader) => [...reader.points(db.catalog.byKey('m')!, 'age', ALL_TIME).values]);
    },
  };
  await t.run(0);
  return t;
}

describe('expiry by a clock that jumps', () => {
  it('follows a clock that runs as it should', async () => {
    const t = await setUp();
    assert.deepEqual([await t.run(1), await t.run(1), await t.run(2)], [[29, 27, 1], [27, 1], [1]]);
    assert.equal(t.retention.status().clockWarning, undefined);
  });

  for (const restarts of [0, 50]) {
    it(`takes nothing early after a jump forward, with ${restarts} restarts`, async () => {
      const t = await setUp();
      t.time.system += 3650 * DAY;
      for (let n = 0; n < restarts; n++) await t.restart().scheduledPass();
      assert.deepEqual(await t.run(2), [27, 1]);
      assert.match(t.retention.status().clockWarning!, /goes by 2025-06-03T12:00/);
      t.time.system -= 3650 * DAY;
      assert.deepEqual(await t.run(2), [1]);
      assert.equal(t.retention.status().clockWarning, undefined);
    });
  }

  it('tells a jump after a run that was too short for a pass', async () => {
    const t = await setUp();
    await t.engine.store.remove('retention::clock', (await t.engine.store.get('retention::clock'))!.version);
    t.restart().start();
    await t.retention.stop();
    t.time.system += 3650 * DAY;
    t.restart();
    assert.deepEqual(await t.run(0), [29, 27, 1]);
  });

  it('goes on after a long stop, and catches up by itself', async () => {
    const t = await setUp();
    t.time.system += 60 * DAY;
    t.restart();
    assert.deepEqual([await t.run(0), await t.run(4), await t.run(3)], [[29, 27, 1], [1], []]);
    assert.equal(t.retention.status().clockWarning, undefined);
  });

  it('is not held up by a clock that was set back for a while', async () => {
    const t = await setUp();
    t.time.system -= 3650 * DAY;
    assert.deepEqual(await t.run(2), [29, 27, 1]);
    t.time.system += 3650 * DAY;
    assert.deepEqual(await t.run(0), [27, 1]);
  });

  it('does not spare for years a day that was written to while the clock was ahead', async () => {
    const t = await setUp();
    t.time.system += 3650 * DAY;
    const db = await t.engine.database('default');
    await db.write(batchOf([{ measurement: 'm', tags: {}, time: START - 40 * DAY, fields: { age: 40 } }]));
    assert.deepEqual(await t.run(0), [40, 29, 27, 1]);
    t.time.system -= 3650 * DAY;
    assert.deepEqual(await t.run(2), [27, 1]);
  });

  it('holds back a pass that an operator asks for too, and says so', async () => {
    const t = await setUp();
    t.time.system += 3650 * DAY;
    const db = await t.engine.database('default');
    await db.write(batchOf([{ measurement: 'm', tags: {}, time: START - 40 * DAY, fields: { age: 40 } }]));
    const { expired, clockWarning } = await t.restart().expire({ grace: 0 });
    assert.equal(expired.values, 1);
    assert.match(clockWarning!, /goes by 2025-06-01T12:00.*trustClock/);
    assert.deepEqual(await t.run(0), [29, 27, 1]);
  });

  it('takes the clock at its word when an operator vouches for it', async () => {
    const t = await setUp();
    t.time.system += 60 * DAY;
    assert.equal((await t.restart().expire({ trustClock: true })).expired.values, 3);
    assert.equal(t.retention.status().clockWarning, undefined);
  });
});
