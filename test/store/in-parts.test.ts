import assert from 'node:assert/strict';
import { StoreInParts } from '../../src/store/in-parts.ts';
import { MemoryStore } from '../support/memory-store.ts';
import { storeContract, textOf, versionOf } from './contract.ts';

describe('values in parts', () => {
  const [long, longer] = ['abcdefg', '0123456789'].map((text) => Buffer.from(text.repeat(30)));
  let inner: MemoryStore, store: StoreInParts;
  beforeEach(() => (store = new StoreInParts((inner = new MemoryStore()), 100)));

  const lasting = new StoreInParts(new MemoryStore(), 2 ** 20);
  storeContract(async () => lasting);

  it('leaves no part behind a lost race, a replace or a remove', async () => {
    assert.deepEqual(await Promise.all([store.insert('key', long), store.insert('key', long)]), [true, false]);
    const version = await versionOf(store, 'key');
    assert.equal(await store.replace('key', longer, version), true);
    assert.equal(await store.replace('key', long, version), false);
    assert.equal(await store.remove('key', version), false);
    assert.deepEqual((await store.getMany(['other', 'key']))[1]!.bytes, longer);
    assert.ok([...inner.documents.values()].every(({ bytes }) => bytes.length <= 100));
    assert.equal(await store.remove('key', await versionOf(store, 'key')), true);
    assert.equal(inner.documents.size, 0);
  });

  it('reads the new value when it is replaced between pointer and parts', async () => {
    await store.insert('key', long);
    const version = await versionOf(store, 'key');
    inner.getMany = async (keys) => {
      Reflect.deleteProperty(inner, 'getMany');
      await store.replace('key', longer, version);
      return inner.getMany(keys);
    };
    assert.equal(await textOf(store, 'key'), longer.toString());
  });

  it('reports a lost part as damage, not as absence', async () => {
    await store.insert('key', long);
    inner.documents.delete([...inner.documents.keys()][0]);
    await assert.rejects(store.get('key'), { code: 'damaged' });
  });
});
