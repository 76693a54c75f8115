import assert from 'node:assert/strict';
import { randomBytes, randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import * as fc from 'fast-check';
import type { Store } from '../../src/store/store.ts';

export async function textOf(store: Store, key: string) {
  const stored = await store.get(key);
  return stored && Buffer.from(stored.bytes).toString();
}

export async function versionOf(store: Store, key: string) {
  return (await store.get(key))!.version;
}

/** What the engine may assume of any store. Each call of `open` must reach the same documents. */
export function storeContract(open: () => Promise<Store>): void {
  describe('contract', () => {
    const [one, two] = [Buffer.from('one'), Buffer.from('two')];
    let store: Store;
    let key: string;
    before(async () => (store = await open()));
    beforeEach(() => (key = `contract::${randomUUID()}`));
    after(() => store?.close());

    it('inserts only what is absent', async () => {
      assert.equal(await store.get(key), undefined);
      assert.equal(await store.insert(key, one), true);
      assert.equal(await store.insert(key, two), false);
      assert.equal(await textOf(store, key), 'one');
    });

    it('gives any bytes back unchanged', async () => {
      const values = [
        new Uint8Array(),
        Uint8Array.from({ length: 256 }, (_, i) => i).subarray(3, 250),
        Buffer.from('{"zero": -0, "long": 0.10000000000000000555, "text": "é😀"}'),
        Buffer.from('123'),
        Buffer.from('{"type":"parts","parts":"0*1"}'),
        // Past what one document of Couchbase or MongoDB holds.
        Buffer.alloc(21 * 2 ** 20, randomBytes(100_003)),
      ];
      for (const [i, value] of values.entries()) {
        await store.insert(key + i, value);
        const stored = (await store.get(key + i))!;
        assert.equal(Buffer.compare(stored.bytes, value), 0, `value ${i}`);
        await store.remove(key + i, stored.version);
      }
    });

    it('takes no made-up version for a match', async () => {
      await store.insert(key, one);
      for (const version of ['', '0', '00', '-1', 'text', '18446744073709551616', '9'.repeat(30)]) {
        assert.equal(await store.replace(key, two, version), false, version);
        assert.equal(await store.remove(key, version), false, version);
      }
      assert.equal(await textOf(store, key), 'one');
    });

    it('reads many keys in order, with gaps and repeats', async () => {
      const numbers = Array.from({ length: 1200 }, (_, i) => i);
      await Promise.all(numbers.filter((i) => i % 7 === 0).map((i) => store.insert(key + i, Buffer.from(`#${i}`))));
      const asked = [...numbers.toReversed(), 7, 7];
      const found = await store.getMany(asked.map((i) => key + i));
      assert.deepEqual(
        found.map((stored) => stored && Buffer.from(stored.bytes).toString()),
        asked.map((i) => (i % 7 === 0 ? `#${i}` : undefined)),
      );
      assert.deepEqual(await store.getMany([]), []);
    });

    it('lets exactly one of many racing writers win', async () => {
      const race = async (write: (bytes: Buffer, i: number) => Promise<boolean>) => {
        const outcomes = await Promise.all(Array.from({ length: 20 }, (_, i) => write(Buffer.from(`#${i}`), i)));
        assert.equal(outcomes.filter(Boolean).length, 1);
        return outcomes.indexOf(true);
      };
      const inserter = await race((bytes) => store.insert(key, bytes));
      assert.equal(await textOf(store, key), `#${inserter}`);
      const version = await versionOf(store, key);
      const winner = await race((bytes, i) =>
        i % 3 === 2 ? store.remove(key, version) : store.replace(key, bytes, version),
      );
      assert.equal(await textOf(store, key), winner % 3 === 2 ? undefined : `#${winner}`);
    });

    it('loses no update when writers overlap', async () => {
      await store.insert(key, Buffer.from('0'));
      const increment = async () => {
        for (let done = 0; done < 10;) {
          const { bytes, version } = (await store.get(key))!;
          if (await store.replace(key, Buffer.from(String(Number(Buffer.from(bytes).toString()) + 1)), version)) done++;
        }
      };
      await Promise.all(Array.from({ length: 4 }, increment));
      assert.equal(await textOf(store, key), '40');
    });

    it('follows a model, and never repeats a version', async () => {
      const step = fc.tuple(fc.constantFrom('insert', 'replace', 'remove'), fc.constantFrom('a', 'b'), fc.nat(2));
      const property = fc.property(fc.array(step, { minLength: 20, maxLength: 30 }), async (steps) => {
        const name = `contract::${randomUUID()}`;
        const versions: string[] = [];
        let text: string | undefined;
        for (const [operation, value, age] of steps) {
          const version = versions.at(-1 - (age >> 1)) ?? '';
          const bytes = Buffer.from(value);
          const holds = operation === 'insert' ? !text : text !== undefined && version === versions.at(-1);
          if (operation === 'insert') assert.equal(await store.insert(name, bytes), holds);
          else if (operation === 'replace') assert.equal(await store.replace(name, bytes, version), holds);
          else assert.equal(await store.remove(name, version), holds);
          if (holds) text = operation === 'remove' ? undefined : value;
          if (holds && text) versions.push(await versionOf(store, name));
          assert.equal(await textOf(store, name), text);
        }
        assert.equal(new Set(versions).size, versions.length);
      });
      await fc.assert(property, { seed: 5, numRuns: 5 });
    });

    it('collects a document after its expiry, unless a later write cleared it', async () => {
      const expiresAt = new Date(Date.now() + 1000);
      await store.insert(`${key}cleared`, one, { expiresAt });
      await store.replace(`${key}cleared`, two, await versionOf(store, `${key}cleared`));
      await store.insert(`${key}distant`, one, { expiresAt: new Date(Date.now() + 90 * 86_400_000) });
      await store.insert(`${key}past`, one, { expiresAt: new Date(0) });
      await store.insert(key, one);
      await store.replace(key, two, await versionOf(store, key), { expiresAt });
      while ((await store.get(key)) ?? (await store.get(`${key}past`))) await sleep(50);
      assert.ok(Date.now() >= expiresAt.getTime());
      assert.equal(await textOf(store, `${key}cleared`), 'two');
      assert.equal(await textOf(store, `${key}distant`), 'one');
      assert.equal(await store.insert(key, one), true);
    });

    it('keeps documents and versions when reopened, and hands out no old version', async () => {
      await store.insert(key, one);
      await store.insert(`${key}gone`, one);
      const [kept, gone] = [await versionOf(store, key), await versionOf(store, `${key}gone`)];
      await store.remove(`${key}gone`, gone);
      await store.compact?.();
      await store.close();
      store = await open();
      assert.equal(await store.insert(`${key}gone`, one), true);
      assert.equal(await store.replace(`${key}gone`, two, gone), false);
      assert.equal(await store.replace(key, two, kept), true);
    });
  });
}
