import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { type Fault, WireServer } from '../support/couchbase/server.ts';
import { Load } from '../support/load.ts';
import { eventually } from '../support/process.ts';
import { startTestService, type TestService } from '../support/service.ts';

/** Folds, splits and trims all the time. */
const tuning = { leafRows: 64, upkeepMs: 20, foldAfterMs: 50, floorLagMs: 100, retryMs: 10 };

function startTwo(store: string) {
  return Promise.all([0, 1].map(() => startTestService({ config: { store, logLevel: 'silent' }, tuning })));
}

/** Runs `during` under load, then checks all points and aggregates on both instances. */
async function underLoad(instances: TestService[], during: (load: Load) => Promise<void>) {
  const urls = instances.map(({ url }) => url);
  const load = new Load(urls, randomUUID());
  await during(load).finally(() => load.stop());
  await load.verify(urls[0]);
  await instances[0].request.post('/api/v1/flush').expect(({ ok }) => assert.ok(ok));
  await load.verify(urls[1]);
}

if (process.env.VARVE_TEST_COUCHBASE) {
  describe('two instances on a real Couchbase', () => {
    it('agree on every point and aggregate', async () => {
      const instances = await startTwo(process.env.VARVE_TEST_COUCHBASE!);
      await underLoad(instances, (load) => load.advance(200)).finally(() =>
        Promise.all(instances.map(({ stop }) => stop())),
      );
    });
  });
}

describe('two instances on the Couchbase wire server', () => {
  let server: WireServer;
  let instances: TestService[];
  beforeEach(async () => {
    server = await WireServer.start();
    instances = await startTwo(server.url({ query: 'timeout_ms=2000' }));
  });
  afterEach(async () => {
    await Promise.all(instances.map(({ stop }) => stop()));
    await server.stop();
  });

  it('agree on every point and aggregate through dropped connections, late commits and refusals', async () => {
    const faults: Fault[] = ['drop-before', 'drop-after', 'late-commit', 'abort', 'temporary', 'out-of-memory'];
    let writes = 0;
    let injected = 0;
    await underLoad(instances, async (load) => {
      server.fault = (operation) =>
        operation !== 'get' && ++writes % 23 === 0 ? faults[injected++ % faults.length] : undefined;
      await load.advance(120);
      server.fault = () => undefined;
      await load.advance(10);
    });
    assert.ok(injected > faults.length);
  });

  it('answer 503 with Retry-After during an outage, and recover by themselves', async () => {
    const [a, b] = instances;
    const write = (value: number) => a.request.post('/write?precision=s').type('text').send(`dax l=${value} ${value}`);
    const read = () => b.request.get('/service/agg_by_year?year=1970');
    await write(1).expect(204);
    await server.stop();
    await Promise.all([write(2), read()].map((call) => call.expect(503).expect('Retry-After', /^\d+$/)));
    await server.listen();
    await eventually(() => write(4).expect(204));
    assert.equal((await eventually(() => read().expect(200))).body.sum, 5);
  });
});
