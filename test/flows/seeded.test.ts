import assert from 'node:assert/strict';
import * as fc from 'fast-check';
import { batchOf } from '../../src/model/batch.ts';
import { seriesName } from '../../src/model/series-key.ts';
import { putDevices } from '../../src/query/devices.ts';
import { MINUTE, SECOND } from '../../src/time/units.ts';
import { openTestEngine } from '../support/engine.ts';
import { MemoryStore } from '../support/memory-store.ts';
import { assertSameValues, flowsOn, valuesOf } from './support.ts';

const START = Date.UTC(2024, 2, 31, 0, 45) * 1000;
const by = { every: '1m', groupBy: ['id'] };
const QUERIES = {
  tumbling: { ...by, aggregates: ['mean', 'count', 'stddev', 'median'] },
  pooled: { every: '2m', aggregates: ['sum', 'max'], tz: 'Europe/Prague' },
  'by device': { every: '1m', aggregates: ['sum'], groupBy: ['region'] },
  filtered: { ...by, aggregates: ['min'], where: { or: [{ id: { not: 'a' } }, { v: { gt: 4 } }] } },
  sliding: { ...by, aggregates: ['mean'], window: '3m' },
  'at each point': { groupBy: ['id'], aggregates: ['sum'], window: '150s' },
  copied: { where: { v: { gt: 2 } } },
  linear: { ...by, aggregates: ['mean', 'stddev'], fill: 'linear' },
  'linear, pooled': { every: '1m', aggregates: ['mean'], fill: 'linear', maxGap: '8m' },
  'linear, filtered': { ...by, aggregates: ['mean'], fill: 'linear', where: { v: { gt: 3 } } },
  previous: { ...by, aggregates: ['max'], fill: 'previous', maxGap: '6m' },
  'previous, sliding': { ...by, aggregates: ['sum'], fill: 'previous', window: '2m' },
  zero: { ...by, aggregates: ['count', 'sum'], fill: 0 },
  curve: { every: '1m', aggregates: ['time_weighted_mean', 'increase', 'value_at_end'] },
  steps: { ...by, aggregates: ['integral'], interpolate: 'previous' },
  'filled increase': { ...by, aggregates: ['increase'], fill: 'linear' },
  bounded: { ...by, aggregates: ['sum'], fill: 0, start: START / 1000 + 330_000, end: START / 1000 + 1_230_000 },
};

const id = fc.constantFrom('a', 'b', 'c');
const second = fc.integer({ min: 0, max: 90 }).map((n) => n * 20);
const point = fc.record({ id, second, field: fc.constantFrom('v', 'v', 'w'), v: fc.integer({ min: 0, max: 9 }) });
const step = fc.oneof(
  { weight: 5, arbitrary: fc.record({ write: fc.array(point, { minLength: 1, maxLength: 5 }) }) },
  {
    weight: 3,
    arbitrary: fc.record({ remove: fc.subarray(['a', 'b', 'c', 'd'], { minLength: 1 }), from: second, to: second }),
  },
  { weight: 4, arbitrary: fc.constant({ check: true }) },
  { weight: 3, arbitrary: fc.record({ headStart: fc.nat(30) }) },
  { weight: 2, arbitrary: fc.record({ crashAfter: fc.nat(45) }) },
  fc.record({ drop: id }),
  fc.record({ rename: id }),
  fc.record({ device: id, region: fc.constantFrom('north', 'south') }),
  fc.record({ wait: fc.nat(600) }),
  fc.constant({ fold: true }),
);

/** Lets some writes through, and then fails as if the process had died. */
function dying(store, writes) {
  const guard =
    (name) =>
    (...args) =>
      writes.left-- > 0 ? store[name](...args) : Promise.reject(new Error('crashed'));
  const overrides = {
    insert: guard('insert'),
    replace: guard('replace'),
    remove: guard('remove'),
    close: async () => {},
  };
  return new Proxy(store, {
    get: (_, key) => overrides[key] ?? (typeof store[key] === 'function' ? store[key].bind(store) : store[key]),
  });
}

async function simulate(steps) {
  const store = new MemoryStore();
  let now = START + 15 * MINUTE;
  let writes, engine, db, flows;
  const boot = async () => {
    writes = { left: Infinity };
    engine = await openTestEngine({ store: dying(store, writes), clock: () => now });
    db = await engine.database('default', { create: true });
    flows = flowsOn(engine);
  };
  const shutDown = () => flows.stop().then(() => engine.close().catch(() => {}));
  const find = (name) => db.catalog.byKey(seriesName('m', { id: name }).key);
  const write = (points) =>
    db.write(
      batchOf(
        points.map((p) => ({
          measurement: 'm',
          tags: { id: p.id },
          time: START + p.second * SECOND,
          fields: { [p.field]: p.v },
        })),
      ),
    );
  const definitions = [
    ...Object.entries(QUERIES).map(([name, query]) => [name, { measurement: 'm', fields: ['v', 'w'], ...query }]),
    ['chained', { measurement: 'linear', fields: ['v_mean'], aggregates: ['sum'], every: '3m', groupBy: ['*'] }],
  ];
  const check = async () => {
    await flows.settle();
    assert.deepEqual(
      flows.status().filter(({ errors }) => errors),
      [],
    );
    for (const [name, query] of definitions) {
      const length = parseInt(query.every ?? '0') * MINUTE;
      const isOver = ([key]) => Number(key.split(' ')[1]) + length <= now;
      const afresh = new Map([...(await valuesOf(db, query))].filter(isOver));
      assertSameValues(await valuesOf(db, { measurement: name }), afresh, name);
    }
  };

  await boot();
  try {
    // This series stays, so that the queries' names are always known.
    await write(['v', 'w'].map((field) => ({ id: 'keeper', second: 600, field, v: 5 })));
    await putDevices(db, [{ tag: 'id', value: 'keeper', attributes: { region: 'north' } }]);
    for (const [name, query] of definitions)
      await flows.put(db, name, { source: { query, passThrough: [] }, into: name }, db);
    for (const one of steps) {
      if (one.write) await write(one.write);
      if (one.check) await check();
      if (one.headStart !== undefined) {
        // The steps after this one happen while the flows are at work.
        flows.settle().catch(() => {});
        for (let turn = 0; turn < one.headStart; turn++) await new Promise(setImmediate);
      }
      if (one.fold) await engine.flush();
      if (one.wait) now += one.wait * SECOND;
      if (one.device) await putDevices(db, [{ tag: 'id', value: one.device, attributes: { region: one.region } }]);
      if (one.remove) {
        const [start, end] = [one.from, one.to].toSorted((a, b) => a - b).map((at) => START + at * SECOND);
        await db.commit(() => ({
          deletes: [{ series: one.remove.flatMap((name) => find(name) ?? []), range: { start, end: end + 1 } }],
        }));
      }
      if (one.drop && find(one.drop)) {
        await db.commit(() => ({
          deletes: [{ series: [find(one.drop)], range: { start: -Infinity, end: Infinity }, drop: true }],
        }));
      }
      if (one.rename && find(one.rename) && !find('d')) {
        await db.commit(() => ({ renames: [{ series: find(one.rename), to: seriesName('m', { id: 'd' }) }] }));
      }
      if (one.crashAfter !== undefined) {
        writes.left = one.crashAfter;
        await flows.settle().catch(() => {});
        writes.left = 0;
        await shutDown();
        await boot();
      }
    }
    await check();
    now += 60 * MINUTE;
    await check();
  } finally {
    await shutDown();
  }
}

describe('flows, after any order of writes, deletes, renames and crashes', () => {
  it('hold what their queries give when run afresh', async function () {
    const numRuns = Number(process.env.VARVE_FLOW_RUNS ?? 25);
    this.timeout(60_000 + 2000 * numRuns);
    await fc.assert(fc.property(fc.array(step, { minLength: 4, maxLength: 24, size: 'max' }), simulate), {
      seed: 8,
      numRuns,
      endOnFailure: true,
    });
  });
});
