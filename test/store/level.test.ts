import assert from 'node:assert/strict';
import { type ChildProcess, execFileSync, fork } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, readdirSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { LevelStore } from '../../src/store/level.ts';
import { storeContract, textOf, versionOf } from './contract.ts';

describe('the embedded store', () => {
  const [one, two] = [Buffer.from('one'), Buffer.from('two')];
  let root: string, folder: string;
  let child: ChildProcess | undefined;
  before(() => (root = mkdtempSync(join(tmpdir(), 'varve-level-'))));
  beforeEach(() => (folder = join(mkdtempSync(join(root, 'case-')), 'store')));
  afterEach(killWriter);
  after(() => rmSync(root, { recursive: true }));

  /** The same store, in a process of its own. */
  async function startWriter() {
    const writer = fork(new URL('level-writer.ts', import.meta.url), [folder], {
      serialization: 'advanced',
      silent: true,
    });
    child = writer;
    const calls: { resolve; reject }[] = [];
    await new Promise((resolve, reject) => {
      let errors = '';
      writer.stderr!.on('data', (chunk) => (errors += chunk));
      writer.once('message', resolve).once('close', () => reject(new Error(errors)));
    });
    writer.on('message', ({ id, result, error }: any) => (error ? calls[id].reject(error) : calls[id].resolve(result)));
    const remote =
      (method) =>
      (...args) =>
        new Promise<any>((resolve, reject) => writer.send({ id: calls.push({ resolve, reject }) - 1, method, args }));
    return { get: remote('get'), insert: remote('insert') };
  }

  async function killWriter() {
    if (child?.kill('SIGKILL')) await once(child, 'exit');
    child = undefined;
  }

  storeContract(() => LevelStore.open(join(root, 'contract')));

  it('shows a write only once it is committed', async () => {
    const store = await LevelStore.open(folder);
    const writes = [store.insert('key', one), store.insert('key', two)];
    assert.equal(store.getSync!('key'), undefined);
    assert.deepEqual(await Promise.all(writes), [true, false]);
    assert.deepEqual(store.getSync!('key')!.bytes, one);
    await store.close();
  });

  it('applies the writes of one batch in order, and finishes them before closing', async () => {
    let store = await LevelStore.open(folder);
    await store.insert('key', one);
    const version = await versionOf(store, 'key');
    const writes = [store.remove('key', version), store.insert('key', two), store.replace('key', one, version)];
    await store.close();
    assert.deepEqual(await Promise.all(writes), [true, true, false]);
    await assert.rejects(store.get('key'), { status: 503 });
    await assert.rejects(store.insert('other', one), { status: 503 });
    store = await LevelStore.open(folder);
    assert.equal(await textOf(store, 'key'), 'two');
    await store.close();
  });

  for (const count of [100, 3000]) {
    it(`compacts ${count} rewritten documents to little more than the live bytes, even after a restart`, async () => {
      let store = await LevelStore.open(folder);
      const keys = Array.from({ length: count }, (_, i) => `day::1.${i}::2016-08-25`);
      const folderBytes = () =>
        readdirSync(folder, { recursive: true, encoding: 'utf8' })
          .map((name) => statSync(join(folder, name)))
          .reduce((sum, stat) => sum + (stat.isFile() ? stat.size : 0), 0);
      await Promise.all(keys.map((key) => store.insert(key, randomBytes(2000))));
      for (let round = 0; round < 2; round++) {
        await Promise.all(keys.map(async (key) => store.replace(key, randomBytes(2000), await versionOf(store, key))));
      }
      await store.compact();
      assert.ok(folderBytes() < count * 2000 * 1.04, `${folderBytes()} bytes`);
      await Promise.all(keys.map(async (key) => store.remove(key, await versionOf(store, key))));
      await store.close();
      store = await LevelStore.open(folder);
      await store.compact();
      assert.ok(folderBytes() < 4000, `${folderBytes()} bytes`);
      await store.close();
    });
  }

  it('refuses a second owner, in this process or another', async () => {
    const store = await LevelStore.open(folder);
    await assert.rejects(LevelStore.open(folder), { code: 'data_in_use' });
    await assert.rejects(startWriter(), /in use by another Varve process/);
    await store.close();
  });

  it('keeps what it acknowledged through a kill, and reuses no version', async () => {
    const writer = await startWriter();
    const acknowledged: string[] = [];
    await writer.insert('first', one);
    const { version } = await writer.get('first');
    const write = async (key: string) => writer.insert(key, one).then(() => acknowledged.push(key));
    await Promise.race(Array.from({ length: 300 }, (_, i) => write(`key${i}`)));
    await killWriter();
    const store = await LevelStore.open(folder);
    for (const key of acknowledged) assert.equal(await textOf(store, key), 'one');
    await store.remove('first', version);
    await store.insert('first', two);
    assert.notEqual(await versionOf(store, 'first'), version);
    await store.close();
  });

  it('refuses writes on a full disk, reads on, and recovers without losing anything', async function () {
    // A limit on the size of files tears a record just as a full disk does, and needs no privileges.
    if (process.platform !== 'linux') this.skip();
    const writer = await startWriter();
    const limitFiles = (bytes) => execFileSync('prlimit', [`--pid=${child!.pid}`, `--fsize=${bytes}:`]);
    const value = randomBytes(30_000);
    let stored = 0;
    const insertNext = () => writer.insert(`key${stored}`, value).then(() => stored++);
    limitFiles(100_000);
    const full = { status: 503, message: /^Cannot write to .*Free some disk space/ };
    await assert.rejects(async () => {
      while (stored < 10) await insertNext();
    }, full);
    await sleep(600);
    await assert.rejects(insertNext(), full);
    assert.deepEqual((await writer.get('key0')).bytes, value);
    await assert.rejects(LevelStore.open(folder), { code: 'data_in_use' });

    limitFiles('unlimited');
    while (stored < 10) await Promise.all([insertNext().catch(() => sleep(50)), writer.get('key0')]);
    await killWriter();
    const store = await LevelStore.open(folder);
    for (let i = 0; i < stored; i++) assert.deepEqual((await store.get(`key${i}`))?.bytes, value, `key${i}`);
    await store.close();
  });
});
