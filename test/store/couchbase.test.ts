import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { inspect } from 'node:util';
import { UnavailableError } from '../../src/model/errors.ts';
import { openStore } from '../../src/store/open.ts';
import { CREDENTIALS, type Fault, WireServer } from '../support/couchbase/server.ts';
import { storeContract, textOf, versionOf } from './contract.ts';

const open = (url: string) => openStore({ url, dataDir: '' });
const [one, two] = [Buffer.from('one'), Buffer.from('two')];

if (process.env.VARVE_TEST_COUCHBASE) {
  describe('Couchbase, on a real cluster', () => storeContract(() => open(process.env.VARVE_TEST_COUCHBASE!)));
}

describe('Couchbase, through the SDK and the wire server', () => {
  let server: WireServer;
  before(async () => (server = await WireServer.start({ collections: { 'plant.history': 0 } })));
  after(() => server.stop());

  storeContract(() => open(server.url()));

  describe('on the wire', () => {
    let store;
    before(async () => (store = await open(server.url({ query: 'timeout_ms=1500' }))));
    afterEach(() => (server.fault = () => undefined));
    after(() => store.close());

    function failOnce(fault: Fault) {
      const faults = [fault];
      server.fault = () => faults.pop();
    }

    /** A read is resent until the connection is back. */
    async function reconnected() {
      while (await store.get('any').catch(() => true));
    }

    it('marks JSON as JSON and the rest as binary, and asks for the disks of a majority', async () => {
      await store.insert('json', Buffer.from('{"a":1}'));
      await store.insert('binary', Buffer.of(1, 2));
      await store.replace('binary', Buffer.of(3), await versionOf(store, 'binary'));
      const seen = ['json', 'binary'].map((key) => server.documents.get(key)!);
      assert.deepEqual(
        seen.map(({ flags, isJson, durability, expiry }) => [flags.toString('hex'), isJson, durability, expiry]),
        [
          ['02000000', true, 3, 0],
          ['03000002', false, 3, 0],
        ],
      );
    });

    it('sends an expiry as an absolute time, rounded up', async () => {
      await store.insert('retired', one, { expiresAt: new Date('2100-01-01T00:00:00.001Z') });
      assert.equal(server.documents.get('retired')!.expiry, Date.UTC(2100, 0) / 1000 + 1);
    });

    it('sends no key that the SDK would cut', async () => {
      await assert.rejects(store.insert('k'.repeat(300), one), /1 to 246 bytes/);
      await assert.rejects(store.get(''), /1 to 246 bytes/);
    });

    it('keeps a named collection apart', async () => {
      const named = await open(server.url({ path: 'varve/plant/history' }));
      await named.insert('apart', one);
      await named.close();
      assert.ok(server.bucket.collections[1].documents.has('apart'));
      assert.equal(await store.get('apart'), undefined);
    });

    const faults: [Fault, isApplied: boolean][] = [
      ['drop-before', false],
      ['drop-after', true],
      ['late-commit', true],
      ['abort', false],
      ['out-of-memory', false],
      ['silence', false],
    ];
    for (const [fault, isApplied] of faults) {
      it(`claims no outcome after ${fault}, and a second insert settles it`, async () => {
        failOnce(fault);
        await assert.rejects(store.insert(fault, one), UnavailableError);
        await reconnected();
        assert.equal(await store.insert(fault, two), !isApplied);
        assert.equal(await textOf(store, fault), isApplied ? 'one' : 'two');
      });
    }

    it('does not report a replace or remove that landed as a lost race', async () => {
      await store.insert('landed', one);
      for (const write of [(cas) => store.replace('landed', two, cas), (cas) => store.remove('landed', cas)]) {
        const version = await versionOf(store, 'landed');
        failOnce('drop-after');
        await assert.rejects(write(version), UnavailableError);
        await reconnected();
      }
      assert.equal(await store.get('landed'), undefined);
    });

    it('rides out a temporary failure', async () => {
      failOnce('temporary');
      assert.equal(await store.insert('patient', one), true);
    });

    it('bounds what it sends to a silent server, and fails the backlog with the first timeout', async () => {
      let sent = 0;
      server.fault = () => (sent++, 'silence');
      const keys = Array.from({ length: 3000 }, (_, i) => `key${i}`);
      await assert.rejects(store.getMany(keys), UnavailableError);
      assert.ok(sent <= 128, `${sent} sent`);
      await sleep(500);
      sent = 0;
      const outcomes = await Promise.allSettled(keys.map((key) => store.get(key)));
      assert.ok(outcomes.every(({ reason }) => reason instanceof UnavailableError));
      assert.equal(sent, 512);
    });

    it('never takes an outage for absence, and recovers by itself', async () => {
      await store.insert('lasting', one);
      await server.stop();
      await assert.rejects(store.get('lasting'), { status: 503, message: /^Couchbase at couchbase:\/\/127.*timeout/ });
      await server.listen();
      await reconnected();
      assert.equal(await textOf(store, 'lasting'), 'one');
    });
  });
});

describe('Couchbase at start-up', () => {
  const named = 'varve/plant/history';
  const cases = [
    { rule: 'an ephemeral bucket', bucket: { type: 'ephemeral' }, refusal: /memory only/ },
    { rule: "a bucket's maxTTL", bucket: { maxTTL: 3600 }, refusal: /maxTTL/ },
    { rule: "a collection's maxTTL", bucket: { collections: { 'plant.history': 60 } }, path: named, refusal: /maxTTL/ },
    {
      rule: 'an inherited maxTTL',
      bucket: { maxTTL: 60, collections: { 'plant.history': 0 } },
      path: named,
      refusal: /maxTTL/,
    },
    { rule: 'a collection that opts out', bucket: { maxTTL: 60, collections: { 'plant.history': -1 } }, path: named },
    { rule: 'a replica on a single node', bucket: { replicas: 1 }, refusal: /set its replicas to 0/ },
  ];

  async function attempt(bucket, address, refusal?: RegExp) {
    const server = await WireServer.start(bucket);
    const opening = open(server.url(address)).then((store) => store.close());
    try {
      if (!refusal) return await opening;
      await assert.rejects(opening, (error: Error) => {
        assert.match(error.message, refusal);
        assert.doesNotMatch(inspect(error, { depth: null }), /w(:|%3A)rd/);
        return true;
      });
    } finally {
      await server.stop();
    }
  }

  for (const { rule, bucket, path, refusal } of cases) {
    for (const management of [true, false]) {
      it(`${refusal ? 'refuses' : 'accepts'} ${rule}, ${management ? 'with' : 'without'} the management port`, () =>
        attempt({ ...bucket, management }, { path }, refusal));
    }
  }

  it('names a missing collection', () => attempt({}, { path: named }, /no collection "plant.history"/));
  it('names a missing bucket', () => attempt({}, { path: 'other', query: 'timeout_ms=1500' }, /no bucket "other"/));
  it('points at the credentials without showing them', () =>
    attempt({}, { password: `${CREDENTIALS.password}!` }, /VARVE_STORE_PASSWORD/));
  it('refuses a scope without a collection', () => attempt({}, { path: 'varve/plant' }, /\/bucket\/scope\/collection/));
  it('refuses a timeout that would wrap around', () => attempt({}, { query: 'timeout_ms=80000' }, /1 to 70000/));
});
