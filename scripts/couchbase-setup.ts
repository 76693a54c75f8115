// Turns a fresh Couchbase node into a one-node cluster with a bucket and a user for Varve. Safe to run again.
// It imports nothing of the project, so that a bare Node image can run it.
import { setTimeout as sleep } from 'node:timers/promises';

const BUCKET = 'varve';
const ADMIN = 'Administrator';
const PATIENCE_MS = 180_000;

const [, , node] = process.argv;
const { COUCHBASE_ADMIN_PASSWORD, VARVE_STORE_USERNAME, VARVE_STORE_PASSWORD } = process.env;
if (!node || !COUCHBASE_ADMIN_PASSWORD || !VARVE_STORE_USERNAME || !VARVE_STORE_PASSWORD) {
  console.error('Usage: couchbase-setup.ts http://HOST:8091');
  console.error('Set COUCHBASE_ADMIN_PASSWORD, VARVE_STORE_USERNAME and VARVE_STORE_PASSWORD.');
  process.exit(2);
}

const deadline = Date.now() + PATIENCE_MS;
const authorization = `Basic ${Buffer.from(`${ADMIN}:${COUCHBASE_ADMIN_PASSWORD}`).toString('base64')}`;

async function pause(awaited: string): Promise<void> {
  if (Date.now() > deadline) throw new Error(`Gave up waiting for ${awaited}. See the log of Couchbase.`);
  await sleep(500);
}

/** Waits out a node that is still starting. A read of something that is not there gives undefined. */
async function call<T>(method: string, path: string, form?: Record<string, string>): Promise<T | undefined> {
  for (;;) {
    const request = { method, headers: { authorization }, body: form && new URLSearchParams(form) };
    const response = await fetch(new URL(path, node), request).catch(() => undefined);
    if (response && response.status < 500) {
      if (method === 'GET' && response.status === 404) return undefined;
      if (!response.ok) throw new Error(`${method} ${path} gave ${response.status}: ${await response.text()}`);
      return method === 'GET' ? ((await response.json()) as T) : undefined;
    }
    await pause(`${method} ${path} on ${node}`);
  }
}

const { pools, isEnterprise } = (await call<{ pools: unknown[]; isEnterprise: boolean }>('GET', '/pools'))!;
if (pools.length === 0) {
  await call('POST', '/clusterInit', {
    hostname: '127.0.0.1',
    port: 'SAME',
    username: ADMIN,
    password: COUCHBASE_ADMIN_PASSWORD,
    // Varve needs only `kv`; the others are for SQL++.
    services: 'kv,index,n1ql',
    memoryQuota: '512',
    indexMemoryQuota: '256',
  });
}
await call('POST', '/settings/indexes', { storageMode: isEnterprise ? 'plasma' : 'forestdb' });

const readBucket = () => call<{ nodes: { status: string }[] }>('GET', `/pools/default/buckets/${BUCKET}`);
if (!(await readBucket())) {
  await call('POST', '/pools/default/buckets', {
    name: BUCKET,
    bucketType: 'couchbase',
    ramQuota: '512',
    // With a replica, a single node could not make a write durable.
    replicaNumber: '0',
    // Map-reduce views run on no other.
    storageBackend: 'couchstore',
  });
}
await call('PUT', `/settings/rbac/users/local/${encodeURIComponent(VARVE_STORE_USERNAME)}`, {
  password: VARVE_STORE_PASSWORD,
  roles: `bucket_full_access[${BUCKET}]`,
});
while ((await readBucket())?.nodes[0]?.status !== 'healthy') await pause(`the bucket ${BUCKET} to warm up`);
console.log(`The bucket ${BUCKET} is ready for the user ${VARVE_STORE_USERNAME}.`);
