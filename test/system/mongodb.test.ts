import assert from 'node:assert/strict';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { openStore } from '../../src/store/open.ts';
import { storeContract } from '../store/contract.ts';
import { Load } from '../support/load.ts';
import { adminCommand, startMongo, startReplicaSet } from '../support/mongodb.ts';
import { startVarve } from '../support/process.ts';
import { removeFolder, scratchFolder } from '../support/service.ts';

describe('MongoDB', () => {
  const open = (url: string) => openStore({ url, dataDir: '' });
  let folder: string;
  before(async () => (folder = await scratchFolder()));
  after(() => removeFolder(folder));

  describe('as a lone server with a password', () => {
    let server;
    before(async () => {
      server = await startMongo(folder, '--auth');
      await adminCommand(server.host, { createUser: 'ada', pwd: 's3cr@t', roles: ['readWriteAnyDatabase'] });
    });
    after(() => server?.stop('SIGKILL'));

    storeContract(() => open(`mongodb://ada:s3cr%40t@${server.host}`));

    it('refuses a wrong password without showing it', () =>
      assert.rejects(
        open(`mongodb://ada:s3cret@${server.host}`),
        ({ message }) => /Authentication failed/.test(message) && !message.includes('s3cret'),
      ));
  });

  describe('as a replica set of three', () => {
    let set: Awaited<ReturnType<typeof startReplicaSet>>;
    before(async () => (set = await startReplicaSet(folder)));
    after(() => set?.stop());

    storeContract(() => open(set.url('contract')));

    describe('with failing nodes', () => {
      it('loses nothing when the primary and then an instance are killed under load', async () => {
        const start = (name: string) => startVarve(join(folder, name), { args: ['--store', set.url('load')] });
        const instances = await Promise.all([start('a'), start('b')]);
        const [a, b] = instances;
        const flush = (url: string) => fetch(`${url}/api/v1/flush`, { method: 'POST' }).catch(() => undefined);
        const load = new Load([a.url, b.url], 'load');
        try {
          await load.advance(60);
          // Both kills fall into a fold as well as into writes.
          const primary = await set.primary();
          const folds = [flush(a.url), flush(b.url)];
          await sleep(20);
          await primary.stop('SIGKILL');
          await load.advance(60);
          await Promise.all(folds);
          void flush(a.url);
          await sleep(20);
          await a.stop('SIGKILL');
          await load.advance(60);
          await load.stop();
          assert.ok(load.refusals > 0);
          await load.verify(b.url);

          assert.equal((await flush(b.url))?.ok, true);
          instances.push(await start('c'));
          await load.verify(instances.at(-1)!.url);
        } finally {
          await Promise.allSettled([load.stop(), ...instances.map((instance) => instance.stop('SIGKILL'))]);
        }
      });

      it('neither acknowledges nor reads without a majority, whatever the address asks for', async () => {
        const store = await open(`${set.url('minority')}&timeout_ms=1500&w=1&readConcernLevel=local`);
        const primary = await set.primary();
        await Promise.all(set.nodes.filter((node) => node !== primary).map((node) => node.stop('SIGKILL')));
        const insert = () => store.insert('key', Buffer.of(1));
        await Promise.all([insert(), insert(), store.get('key')].map((call) => assert.rejects(call, { status: 503 })));
        await store.close();
      });
    });
  });
});
