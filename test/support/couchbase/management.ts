import express from 'express';
import type { Bucket } from './bucket.ts';

/** The parts of the management and view services that the SDK calls for Varve. */
export function managementApp(name: string, bucket: Bucket, designs: Map<string, unknown>) {
  const { type = 'membase', replicas = 0, maxTTL = 0, storageBackend = 'couchstore' } = bucket.settings;
  return express()
    .get(`/pools/default/buckets/${name}`, (_, response) => {
      response.json({
        name,
        uuid: '0',
        bucketType: type,
        storageBackend,
        replicaNumber: replicas,
        maxTTL,
        quota: { rawRAM: 2 ** 28 },
        evictionPolicy: 'valueOnly',
        conflictResolutionType: 'seqno',
        controllers: {},
        nodes: [],
      });
    })
    .get(`/pools/default/buckets/${name}/scopes`, (_, response) => {
      const scopes = new Map();
      bucket.collections.forEach(({ path, maxTTL }, id) => {
        const [scope, collection] = path.split('.');
        if (!scopes.has(scope)) scopes.set(scope, { name: scope, uid: String(scopes.size), collections: [] });
        scopes.get(scope).collections.push({ name: collection, uid: id.toString(16), maxTTL });
      });
      response.json({ uid: '1', scopes: [...scopes.values()] });
    })
    .put(`/${name}/_design/:design`, express.json(), (request, response) => {
      designs.set(request.params.design, request.body);
      response.status(201).json({ ok: true });
    });
}
