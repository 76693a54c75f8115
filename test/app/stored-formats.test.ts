import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { cp } from 'node:fs/promises';
import path from 'node:path';
import { FORMAT } from '../../src/documents/envelope.ts';
import { MemoryStore } from '../support/memory-store.ts';
import { removeFolder, scratchFolder, startTestService } from '../support/service.ts';

const FIXTURES = path.join(import.meta.dirname, '../fixtures');

/** Replies may gain keys, and a computed number may change in its last digits. Stored ones are checked below. */
function assertHolds(got, want, where) {
  if (typeof want === 'number') return assert.ok(Math.abs(got - want) <= 1e-11 * Math.abs(want), `${where}: ${got}`);
  if (want === null || typeof want !== 'object') return assert.equal(got, want, where);
  if (Array.isArray(want)) assert.equal(got.length, want.length, where);
  for (const key of Object.keys(want)) assertHolds(got[key], want[key], `${where}/${key}`);
}

describe('stored data', () => {
  it('has a fixture for the present format', () => assert.ok(readdirSync(FIXTURES).includes(`format-${FORMAT}`)));

  for (const name of readdirSync(FIXTURES)) {
    const file = (part) => path.join(FIXTURES, name, part);
    const { now, answers } = JSON.parse(readFileSync(file('answers.json'), 'utf8'));

    describe(`of ${name}`, () => {
      let dataDir, service;
      beforeEach(async () => (dataDir = await scratchFolder()));
      afterEach(() => service.stop().finally(() => removeFolder(dataDir)));
      const start = async (parts = {}) => {
        service = await startTestService({ dataDir, clock: () => now, config: { views: file('views') }, ...parts });
      };
      const get = async (url) => (await service.request.get(url).expect(200)).body;

      async function checkBeforeAndAfterAFold() {
        for (const _ of ['as stored', 'folded']) {
          for (const { url, text } of answers) assertHolds(await get(url), JSON.parse(text), url);
          assert.deepEqual(Object.values(await get('/service/by_time?series=odd&start=1969&end=1971')), [
            { v: -0 },
            { v: 5e-324 },
            { v: 0.30000000000000004, t: 'ü"' },
          ]);
          await service.request.post('/api/v1/flush').expect(204);
        }
      }

      it('opens as a data folder, and its archive restores', async () => {
        await cp(file('data'), dataDir, { recursive: true });
        await start();
        await checkBeforeAndAfterAFold();
        await service.request.post('/api/v1/restore').send({ start: '2024-03-01', end: '2024-03-02' }).expect(200);
        assert.equal(
          Object.keys(await get('/service/by_time?series=trade&start=2024-03-01&end=2024-03-02')).length,
          300,
        );
      });

      it('restores from a backup', async () => {
        await start();
        await service.request
          .post('/api/v1/backup')
          .type('bin')
          .send(readFileSync(file('backup.varve')))
          .expect(200);
        await checkBeforeAndAfterAFold();
      });

      it('opens as JSON documents', async () => {
        const store = new MemoryStore({ encoding: 'json' });
        const documents = JSON.parse(readFileSync(file('json-documents.json'), 'utf8'));
        for (const key in documents) await store.insert(key, Uint8Array.fromBase64(documents[key]));
        await start({ store });
        await checkBeforeAndAfterAFold();
      });
    });
  }
});
