import assert from 'node:assert/strict';
import { batchOf } from '../../src/model/batch.ts';
import { UnavailableError } from '../../src/model/errors.ts';
import { ALL_TIME } from '../../src/model/range.ts';
import { openTestEngine } from '../support/engine.ts';
import { MemoryStore } from '../support/memory-store.ts';

const point = (time, fields, tags = {}) => ({ measurement: 'm', tags, time, fields });
const valuesOf = async (db, key = 'm') => [
  ...(await db.read((reader) => reader.points(db.catalog.byKey(key), 'v', ALL_TIME))).values,
];

async function open(options) {
  const engine = await openTestEngine(options);
  return { engine, db: await engine.database('d', { create: true }) };
}

describe('writing', () => {
  it('puts concurrent requests into one entry, the later one winning', async () => {
    const { db } = await open();
    await Promise.all([1, 2, 3].map((v) => db.write(batchOf([point(0, { v })]))));
    assert.deepEqual([db.position, await valuesOf(db)], [1, [3]]);
  });

  it('leaves no trace of a refused request, even in an entry that it shared', async () => {
    const { db } = await open();
    const bad = db.write(batchOf([point(1, { v: 1, extra: 1 }, { id: 'new' }), point(2, { v: 'text' })]));
    await Promise.all([
      assert.rejects(bad, /Point 2: field type conflict/),
      db.write(batchOf([point(0, { v: 5, extra: 'text' })])),
    ]);
    assert.deepEqual([[...db.catalog.all()].map(({ id, key }) => [id, key]), await valuesOf(db)], [[[1, 'm']], [5]]);
  });

  it('stores the rest of a partial write', async () => {
    const { db } = await open();
    const { refused } = await db.write(
      batchOf([point(1, { v: 1 }), point(2, { v: true }, { id: 'x' }), point(3, { v: 3 })]),
      { partial: true },
    );
    assert.deepEqual([refused.map(({ row }) => row), db.catalog.size, await valuesOf(db)], [[1], 1, [1, 3]]);
  });

  it('answers 503 while the head is full and cannot be folded, and recovers', async () => {
    const store = new MemoryStore();
    const { db } = await open({ store, tuning: { minFoldBytes: 100, maxFoldBytes: 100 } });
    const insert = store.insert.bind(store);
    store.insert = (key, bytes) =>
      key.startsWith('log') ? insert(key, bytes) : Promise.reject(new UnavailableError('full', 'no room'));
    await db.write(batchOf([point(1, { v: 1 })]));
    await assert.rejects(db.write(batchOf([point(2, { v: 2 })])), { status: 503, code: 'busy' });
    store.insert = insert;
    await db.write(batchOf([point(3, { v: 3 })]));
    assert.deepEqual(await valuesOf(db), [1, 3]);
  });

  it('keeps rows whole across the segments of the head', async () => {
    const { db } = await open();
    const values = Array.from({ length: 80_000 }, (_, n) => n);
    await db.write(
      batchOf(
        values.map((v) => point((v * 7919) % values.length, { v: (v * 7919) % values.length, note: String(v % 3) })),
      ),
    );
    assert.deepEqual(await valuesOf(db), values);
    await db.fold();
    assert.deepEqual(await valuesOf(db), values);
  });

  it('changes the zone only while the database is empty', async () => {
    const { engine, db } = await open();
    await engine.createDatabase('d', { zone: 'Asia/Kolkata' });
    await db.write(batchOf([point(0, { v: 1 })]));
    await assert.rejects(engine.createDatabase('d', { zone: 'UTC' }), { code: 'zone_fixed' });
    assert.equal((await engine.database('d/other', { create: true })).calendar.zone.name, 'Asia/Kolkata');
  });

  it('ends a fold whose database another instance has dropped', async () => {
    const store = new MemoryStore({ shared: true });
    const [a, b] = [await open({ store }), await open({ store })];
    await a.db.write(batchOf([point(0, { v: 1 })]));
    await a.db.fold();
    await a.db.write(batchOf([point(1, { v: 1 })]));
    await b.engine.dropDatabase('d');
    await b.engine.flush();
    await Promise.all([a.db.fold(), assert.rejects(a.engine.database('d'), { code: 'unknown_database' })]);
    assert.ok(!store.documents.has('state::1'));
  });
});
