import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { promisify } from 'node:util';
import express from 'express';
import { openStore } from '../../src/store/open.ts';
import { WireServer } from '../support/couchbase/server.ts';
import { removeFolder, scratchFolder } from '../support/service.ts';

const run = promisify(execFile);

describe('Couchbase over TLS', () => {
  let folder: string, certificate: string, server: WireServer;
  before(async () => {
    folder = await scratchFolder();
    certificate = join(folder, 'root certificate.pem');
    const key = join(folder, 'key.pem');
    const request = 'req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=test -addext subjectAltName=IP:127.0.0.1';
    await run('openssl', [...request.split(' '), '-keyout', key, '-out', certificate]);
    server = await WireServer.start({ tls: { key: await readFile(key), cert: await readFile(certificate) } });
  });
  after(() => Promise.all([server?.stop(), removeFolder(folder)]));
  const open = (query: string) => openStore({ url: server.url({ query }), dataDir: '' });

  it('works with a trusted certificate', async () => {
    const store = await open(`trust_certificate=${encodeURIComponent(certificate)}`);
    assert.equal(await store.insert('key', Buffer.of(1)), true);
    await store.close();
  });

  it('refuses an unknown one', () => assert.rejects(open('timeout_ms=1500'), /trust_certificate/));
});

describe('docker-compose.yml', () => {
  it('describes two instances on one store, with ports on loopback only', async () => {
    const { services } = JSON.parse((await run('docker-compose', ['config', '--format', 'json'])).stdout);
    assert.deepEqual(Object.keys(services).sort(), ['couchbase', 'setup', 'varve-1', 'varve-2']);
    assert.deepEqual(services['varve-1'].environment, services['varve-2'].environment);
    assert.equal(services['varve-1'].environment.VARVE_STORE_PASSWORD, services.setup.environment.VARVE_STORE_PASSWORD);
    const ports = Object.values<any>(services).flatMap((service) => service.ports ?? []);
    assert.deepEqual([...new Set(ports.map((port) => port.host_ip))], ['127.0.0.1']);
  });
});

describe('the set-up script, against a stand-in for the REST interface', () => {
  it('waits for the node, and creates the cluster and the bucket only once', async () => {
    const changes: [string, Record<string, string>][] = [];
    const done = (path: string) => changes.filter(([changed]) => changed === path).map(([, form]) => form);
    let requests = 0;
    const server = express()
      .use(express.urlencoded(), (_, response, next) => (requests++ === 0 ? response.sendStatus(503) : next()))
      .get('/pools', (_, response) => response.json({ pools: done('/clusterInit'), isEnterprise: false }))
      .get('/pools/default/buckets/varve', (_, response) =>
        response.status(done('/pools/default/buckets').length ? 200 : 404).json({ nodes: [{ status: 'healthy' }] }),
      )
      .use((request, response) => (changes.push([request.path, request.body]), response.end()))
      .listen(0, '127.0.0.1');
    await once(server, 'listening');
    const args = [
      '--import',
      'tsx',
      'scripts/couchbase-setup.ts',
      `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    ];
    const env = { COUCHBASE_ADMIN_PASSWORD: 'admin', VARVE_STORE_USERNAME: 'ada', VARVE_STORE_PASSWORD: 'a&b c' };
    try {
      for (let i = 0; i < 2; i++) await run(process.execPath, args, { env });
    } finally {
      server.close();
    }
    assert.equal(done('/clusterInit').length, 1);
    assert.deepEqual(
      done('/pools/default/buckets').map((form) => form.replicaNumber),
      ['0'],
    );
    assert.equal(done('/settings/rbac/users/local/ada')[0].password, 'a&b c');
  });
});
