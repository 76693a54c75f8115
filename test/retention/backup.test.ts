import assert from 'node:assert/strict';
import { buffer } from 'node:stream/consumers';
import { decodeDocument, encodeDocument } from '../../src/documents/codec.ts';
import { EMPTY_LEAF, type Leaf } from '../../src/documents/document.ts';
import { runsOf } from '../../src/documents/run.ts';
import { writeSnapshot } from '../../src/engine/snapshot.ts';
import { MemoryStore } from '../support/memory-store.ts';
import { JANUARY_5, start, stopAll } from './support.ts';

type Service = Awaited<ReturnType<typeof start>>;

const download = async (t: Service) => Buffer.from(await (await fetch(`${t.url}/api/v1/backup`)).arrayBuffer());
const upload = (t: Service, backup: Buffer) =>
  t.request.post('/api/v1/backup').type('application/octet-stream').send(backup);

/** Puts the document of 2025 into the store as `change` makes it. */
async function tamper(
  t: Service,
  store: MemoryStore,
  change: (bytes: Uint8Array, key: string) => Uint8Array | undefined,
) {
  await t.write(JANUARY_5);
  await t.ok('post', '/api/v1/flush');
  const key = 'year::1.1::2025';
  const stored = store.documents.get(key)!;
  const bytes = change(stored.bytes, key);
  if (bytes) store.documents.set(key, { ...stored, bytes });
  else store.documents.delete(key);
}

describe('backup', () => {
  afterEach(stopAll);

  it('moves everything to another kind of store and back', async () => {
    const first = await start({ tuning: { leafRows: 4 } });
    await first.ok('put', '/api/v1/databases/plant/week', { tz: 'Europe/Prague' });
    for (const db of ['default', 'plant/week'])
      await first.write({ ...JANUARY_5, '2025-05-31T01:00Z': 1 }, { tags: { room: 'attic' } }, db);
    await first.ok('put', '/api/v1/devices/room/attic', { wing: 'east' });
    await first.put('p', { keep: { raw: '7d' } });
    await first.expire();
    await first.write({ '2025-05-31T02:00Z': 2 }, { tags: { room: 'attic' } });
    const answers = (t: Service) =>
      Promise.all([
        ...['databases', 'policies', 'series'].map((what) => t.ok('get', `/api/v1/${what}`)),
        t.query({ aggregates: ['sum', 'median'], every: '1h', where: { wing: 'east' } }),
        t.query({}),
        t.query({ db: 'plant/week' }),
      ]);

    const second = await start({ store: new MemoryStore({ shared: true, encoding: 'json' }) });
    await upload(second, await download(first)).expect(200, { databases: ['plant', 'plant/week', 'default'] });
    const third = await start();
    await upload(third, await download(second)).expect(200);
    for (const copy of [second, third]) assert.deepEqual(await answers(copy), await answers(first));
    await third.write({ '2025-05-31T03:00Z': 3 }, { tags: { room: 'new' } });
    assert.equal((await third.ok('post', '/api/v1/verify')).problemCount, 0);
  });

  it('is one moment of a database that is being written and folded', async () => {
    const source = await start({ tuning: { leafRows: 16, minFoldBytes: 4000, maxFoldBytes: 4000 } });
    let written = 0;
    const writeRound = async () => {
      const lines = Array.from(
        { length: 20 },
        (_, series) => `m,s=${series} v=${written} ${1736000000 + 3000 * written}`,
      );
      await source.ok('post', '/write?db=default&precision=s', lines.join('\n'));
      written++;
    };
    while (written < 20) await writeRound();
    const { engine } = source.services;
    const chunks: Buffer[] = [];
    for await (const chunk of writeSnapshot(engine.store, await engine.databases())) {
      if (chunks.push(chunk) % 4 === 0 && written < 60) await writeRound();
    }
    const copy = await start();
    await upload(copy, Buffer.concat(chunks)).expect(200);
    const [count] = (await copy.column({ aggregates: ['count'] })) as [number];
    assert.ok(count > 20 * 20);
    const end = (1736000000 + (3000 * count) / 20) * 1000;
    for (const query of [{}, { aggregates: ['sum', 'last'], every: '1d', groupBy: ['s'] }]) {
      assert.deepEqual((await copy.query(query)).series, (await source.query({ ...query, end })).series);
    }
    assert.equal((await engine.database('default')).records('holds').size, 0);
  });

  it('leaves nothing behind of a file that is cut short or damaged', async () => {
    const source = await start();
    for (const db of ['one', 'two']) await source.write(JANUARY_5, {}, db);
    const backup = await download(source);
    const store = new MemoryStore();
    const target = await start({ store });
    for (let at = 0; at < backup.length; at += Math.ceil(backup.length / 25)) {
      const flipped = Buffer.from(backup);
      flipped[at]! ^= 4;
      for (const bad of [backup.subarray(0, backup.length - 1 - at), flipped]) {
        assert.equal((await upload(target, bad)).body.code, 'bad_backup');
      }
    }
    assert.deepEqual(await target.ok('get', '/api/v1/databases'), { databases: [] });
    await target.ok('post', '/api/v1/flush');
    assert.deepEqual([...store.documents.keys()], ['databases']);
    await upload(target, backup).expect(200);
    assert.match((await upload(target, backup).expect(409)).body.error, /"one", which exists here/);
  });

  it('fails on a damaged document rather than leave it out', async () => {
    const store = new MemoryStore();
    const t = await start({ store });
    await tamper(t, store, (bytes) => bytes.subarray(1));
    await assert.rejects(
      buffer(writeSnapshot(store, await t.services.engine.databases())),
      /year::1\.1::2025 is damaged/,
    );
  });

  it('lets go of the log after a backup that crashed', async () => {
    const t = await start();
    const db = await t.services.engine.database('default', { create: true });
    await db.commit(() => ({ records: [['holds', `backup:${t.time.now}:1`, 0]] }));
    await t.expire();
    assert.equal(db.records('holds').size, 0);
  });
});

describe('verify', () => {
  afterEach(stopAll);

  const withOtherPoints = (bytes: Uint8Array, key: string) => {
    const document = decodeDocument(key, bytes, 'packed');
    const { times } = (document.content as Leaf).runs[0]!.column(0);
    const content = { ...EMPTY_LEAF, runs: runsOf([{ times, values: Float64Array.of(4, 6, 9) }]) };
    return encodeDocument({ ...document, content }, 'packed', {
      database: 1,
      id: 1,
      measurement: 'm',
      tags: {},
      fields: ['v'],
      types: ['float'],
    });
  };
  const cases: [string, Parameters<typeof tamper>[2], RegExp][] = [
    ['nothing in a sound store', (bytes) => bytes, /^$/],
    [
      'a summary that the points do not give',
      withOtherPoints,
      /year::1\.1::2025, the sum of "v" is 19, but is stored above as 18.*\n.*view "total"/,
    ],
    ['a damaged document', (bytes) => bytes.subarray(1), /year::1\.1::2025 is damaged: its checksum/],
    ['a missing document', () => undefined, /year::1\.1::2025 is damaged: it is missing/],
  ];
  for (const [what, change, pattern] of cases) {
    it(`reports ${what}`, async () => {
      const store = new MemoryStore();
      const reduce = (values: unknown[]) => (values as number[]).reduce((a, b) => a + b);
      const t = await start({
        store,
        views: [{ name: 'total', id: 'total@1', map: ({ fields }) => fields.v, reduce }],
      });
      await tamper(t, store, change);
      const { problems } = await t.ok('post', '/api/v1/verify');
      assert.match(problems.map(({ problem }: { problem: string }) => problem).join('\n'), pattern);
    });
  }
});
