import assert from 'node:assert/strict';
import { parseAddress } from '../../src/store/address.ts';
import { publishDesign } from '../../src/store/couchbase-design.ts';
import { DESIGN_NAME, DESIGN_VIEWS } from '../../views/couchbase/design.ts';
import { WireServer } from '../support/couchbase/server.ts';

describe('publishing the native view', () => {
  let server: WireServer;
  afterEach(() => server.stop());
  const publish = (path?: string) => publishDesign(parseAddress(server.url({ path })), DESIGN_NAME, DESIGN_VIEWS);

  it('stores it as a production design document', async () => {
    server = await WireServer.start();
    await publish();
    assert.deepEqual([...server.designs], [['varve', { views: DESIGN_VIEWS }]]);
  });

  it('refuses where Couchbase would not run it', async () => {
    server = await WireServer.start({ storageBackend: 'magma' });
    await assert.rejects(publish(), /Magma/);
    await assert.rejects(publish('varve/plant/history'), /default collection only/);
    assert.equal(server.designs.size, 0);
  });
});
