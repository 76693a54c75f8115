import assert from 'node:assert/strict';
import { batchOf } from '../../src/model/batch.ts';
import { ALL_TIME } from '../../src/model/range.ts';
import { Stat, Summaries } from '../../src/rollup/summaries.ts';
import { DAY, MINUTE, MS } from '../../src/time/units.ts';
import { openTestEngine } from '../support/engine.ts';
import { MemoryStore } from '../support/memory-store.ts';
import { Random } from '../support/random.ts';
import { assertRow } from './model.ts';

const START = Date.parse('2016-08-25T00:00Z') * 1000;
const SECOND_DAY = { start: START + DAY, end: START + 2 * DAY };
const SECOND_DAY_KEY = 'day::1.1::2016-08-26';

const points = (count, step, from = START) =>
  batchOf(
    Array.from({ length: count }, (_, n) => ({ measurement: 'm', tags: {}, time: from + n * step, fields: { v: n } })),
  );
const keysOf = (store) =>
  [...store.documents.keys()].filter((key) => key.includes('::1.1')).toSorted((a, b) => a.localeCompare(b));

async function folded(batch, options = {}) {
  const store = new MemoryStore(options);
  const engine = await openTestEngine({ store });
  const db = await engine.database('d', { create: true });
  await db.write(batch);
  await db.fold();
  return { store, engine, db };
}

function count(db, range) {
  return db.read((reader) => {
    const rows = new Summaries();
    reader.summarize(db.catalog.byKey('m'), 'v', range, undefined, rows);
    return rows.length && rows.get(0, Stat.Count);
  });
}

describe("a series' documents", () => {
  it('are a day each for a point a minute', async () => {
    const { store } = await folded(points(4 * 1440, MINUTE));
    const days = ['25', '26', '27', '28'].map((day) => `day::1.1::2016-08-${day}`);
    assert.deepEqual(keysOf(store), [...days, 'month::1.1::2016-08', 'series::1.1', 'year::1.1::2016']);
  });

  it('are a year each for a point a day', async () => {
    assert.deepEqual(keysOf((await folded(points(400, DAY))).store), [
      'series::1.1',
      'year::1.1::2016',
      'year::1.1::2017',
    ]);
  });

  it('are a minute each for a hundred points a second', async () => {
    const { store } = await folded(points(12_000, 10 * MS));
    assert.deepEqual(
      keysOf(store).filter((key) => key.startsWith('minute')),
      ['minute::1.1::2016-08-25T00:00:00Z', 'minute::1.1::2016-08-25T00:01:00Z'],
    );
  });

  it('answer a long, ragged range from summaries and the leaves at its edges', async () => {
    const { store, db } = await folded(points(40 * 1440, MINUTE));
    const asked = [];
    const getMany = store.getMany.bind(store);
    store.getMany = (keys) => (asked.push(...keys), getMany(keys));
    assert.equal(await count(db, { start: START + MINUTE, end: START + 39 * DAY + MINUTE }), 39 * 1440);
    assert.deepEqual(
      asked.filter((key) => key.startsWith('day')),
      ['day::1.1::2016-08-25'],
    );
    assert.ok(asked.includes('month::1.1::2016-10') && !asked.includes('month::1.1::2016-09'));
  });

  it('shrink by over a third when minute quotes expire, and give the same hours', async () => {
    const random = new Random(1);
    let cents = 1_000_000;
    const quotes = Array.from({ length: 4 * 1440 }, (_, n) => [
      START + n * MINUTE,
      (cents += random.below(601) - 300) / 100,
    ]);
    // One hour is uneven, so its integrals cannot be told from its sum.
    quotes.splice(70, 5);
    const { store, db } = await folded(
      batchOf(quotes.map(([time, v]) => ({ measurement: 'm', tags: {}, time, fields: { v } }))),
    );
    const size = () => keysOf(store).reduce((sum, key) => sum + store.documents.get(key).bytes.length, 0);
    const before = size();
    const range = { start: START, end: START + 4 * DAY };
    await db.commit(() => ({
      expiries: [{ series: [db.catalog.byKey('m')], range, level: 'raw', basis: db.checkpoint }],
    }));
    await db.fold();
    assert.ok(size() < (before * 2) / 3, `${size()} of ${before} bytes`);
    const hours = await db.read((reader) => {
      const rows = new Summaries();
      reader.summarize(db.catalog.byKey('m'), 'v', range, db.calendar.grids.hour, rows);
      return rows;
    });
    const expected = [...Map.groupBy(quotes, ([time]) => db.calendar.grids.hour.floor(time)).values()];
    assert.equal(hours.length, expected.length);
    expected.forEach((hour, row) => assertRow(hours, row, hour));
  });

  it('are not taken for damaged when two stale copies of a parent list one that a fold has removed', async () => {
    const { store, db: other } = await folded(points(400, DAY), { shared: true });
    const db = await (await openTestEngine({ store })).database('d');
    const [reached, released] = [Promise.withResolvers(), Promise.withResolvers()];
    const [getMany, replace] = [store.getMany.bind(store), store.replace.bind(store)];
    store.getMany = async (keys) => {
      if (keys.includes('year::1.1::2016')) await (reached.resolve(), released.promise);
      return getMany(keys);
    };
    const paused = count(db, { start: START + DAY, end: Infinity });
    await reached.promise;
    // The cache lets go of the paused read's copy, and another read loads its own.
    db.follower.replica.forgetTrees();
    assert.equal(await count(db, ALL_TIME), 400);
    // The other instance removes the year, but does not get as far as its checkpoint.
    store.replace = (key, ...rest) =>
      key.startsWith('state') ? Promise.reject(new Error('stop')) : replace(key, ...rest);
    // In two parts, since a read would not look beneath a row that one delete covers.
    const { start, end } = other.calendar.periodAt('year', START);
    for (const range of [
      { start, end: START + 9 * DAY },
      { start: START + 9 * DAY, end },
    ]) {
      await other.commit(() => ({ deletes: [{ series: [other.catalog.byKey('m')], range }] }));
    }
    await assert.rejects(other.fold(), /stop/);
    released.resolve();
    assert.equal(await paused, 400 - 129);
  });

  it('are not written again by a fold that slept through their removal and its tombstone', async () => {
    const { store, db: other } = await folded(points(400, DAY), { shared: true });
    const db = await (await openTestEngine({ store })).database('d');
    await db.write(points(1, DAY, START + 1));
    const [reached, released] = [Promise.withResolvers(), Promise.withResolvers()];
    const get = store.get.bind(store);
    store.get = async (key) => {
      if (key !== 'year::1.1::2016') return get(key);
      store.get = get;
      await (reached.resolve(), released.promise);
      return get(key);
    };
    const paused = db.fold();
    await reached.promise;
    const range = other.calendar.periodAt('year', START);
    await other.commit(() => ({ deletes: [{ series: [other.catalog.byKey('m')], range }] }));
    await other.fold();
    assert.ok(store.documents.delete('year::1.1::2016'));
    released.resolve();
    await paused;
    assert.deepEqual(keysOf(store), ['series::1.1', 'year::1.1::2017']);
    assert.equal(await count(db, ALL_TIME), 400 - 129);
  });

  it('all go when their database is dropped', async () => {
    const { store, engine } = await folded(points(5000, MINUTE));
    await engine.dropDatabase('d');
    assert.deepEqual([...store.documents.keys()], ['databases']);
    assert.equal((await engine.database('d', { create: true })).catalog.size, 0);
  });

  for (const encoding of ['packed', 'json']) {
    it(`give every value back bit for bit as ${encoding}`, async () => {
      const values = [-0, 0.30000000000000004, 5e-324, -Number.MAX_VALUE, Number.MAX_VALUE, 2 ** 53];
      const batch = batchOf(
        values.map((v, n) => ({
          measurement: 'm',
          tags: {},
          time: n * 333 - 700,
          fields: { v, on: n % 2 === 0, note: `\ud800${n}` },
        })),
      );
      const { db } = await folded(batch, { encoding });
      const [v, on, note] = await db.read((reader) =>
        ['v', 'on', 'note'].map((field) => reader.points(db.catalog.byKey('m'), field, ALL_TIME)),
      );
      assert.deepEqual([[...v.values], [...v.times]], [values, values.map((_, n) => n * 333 - 700)]);
      assert.deepEqual([[...on.values], note.values[5]], [[1, 0, 1, 0, 1, 0], '\ud8005']);
    });
  }

  const harms = {
    'a flipped byte': (store) => (store.documents.get(SECOND_DAY_KEY).bytes[20] ^= 1),
    'a lost document': (store) => store.documents.delete(SECOND_DAY_KEY),
  };
  for (const [name, harm] of Object.entries(harms)) {
    it(`report ${name} by key, before and after a fold meets it, until the period is deleted`, async () => {
      const { store, db } = await folded(points(4 * 1440, MINUTE));
      harm(store);
      await assert.rejects(
        count(db, { start: START + DAY + MINUTE, end: START + 2 * DAY }),
        new RegExp(SECOND_DAY_KEY),
      );
      await db.write(points(3, DAY, START + 1));
      await db.fold();
      await assert.rejects(count(db, ALL_TIME), new RegExp(SECOND_DAY_KEY));
      assert.equal(await count(db, { start: START, end: START + DAY }), 1441);
      await db.commit(() => ({ deletes: [{ series: [db.catalog.byKey('m')], range: SECOND_DAY }] }));
      assert.equal(await count(db, ALL_TIME), 3 * 1440 + 2);
      await db.fold();
      assert.equal(await count(db, ALL_TIME), 3 * 1440 + 2);
    });
  }
});
