import assert from 'node:assert/strict';
import { batchOf } from '../../src/model/batch.ts';
import { DAY, SECOND } from '../../src/time/units.ts';
import { openTestEngine } from '../support/engine.ts';
import { MemoryStore } from '../support/memory-store.ts';
import { flowsOn, valuesOf } from './support.ts';

describe('a flow on several instances', () => {
  let now, instances;
  const write = ({ db }, second, v) =>
    db.write(batchOf([{ measurement: 'm', tags: {}, time: second * SECOND, fields: { v } }]));
  const sums = async ({ db }) =>
    db.catchUp().then(async () => [...(await valuesOf(db, { measurement: 'out' })).values()]);

  beforeEach(async () => {
    now = DAY;
    const store = new MemoryStore({ shared: true, now: () => now / 1000 });
    instances = [];
    for (const _ of [1, 2]) {
      const engine = await openTestEngine({ store, clock: () => now });
      instances.push({ engine, db: await engine.database('default', { create: true }), flows: flowsOn(engine) });
    }
    const [{ flows, db }] = instances;
    const query = { measurement: 'm', aggregates: ['sum'], every: '1m' };
    await flows.put(db, 'f', { source: { query, passThrough: [] }, into: 'out' }, db);
  });

  afterEach(() => Promise.all(instances.map(({ flows, engine }) => flows.stop().then(() => engine.close()))));

  it('has one owner, which a flush on any instance waits for', async () => {
    const [owner, other] = instances;
    owner.flows.start();
    await write(other, 0, 1);
    await other.flows.settle();
    assert.deepEqual(await sums(other), [1]);
    assert.deepEqual(
      instances.map(({ flows }) => flows.status().map(({ state, eventsOut }) => [state, eventsOut])),
      [[['running', 1]], [['standby', 0]]],
    );
  });

  it('is taken over from an owner that stalls, which then writes nothing', async () => {
    const [owner, other] = instances;
    await write(owner, 0, 1);
    await owner.flows.settle();
    await write(other, 1, 2);
    now += 20 * SECOND;
    await other.flows.settle();
    assert.deepEqual(await sums(other), [3]);
    await write(other, 2, 4);
    await (await owner.flows.list())[0].work(true);
    assert.deepEqual(await sums(other), [3]);
    await other.flows.settle();
    assert.deepEqual(await sums(other), [7]);
  });
});
