import assert from 'node:assert/strict';
import { WireServer } from '../support/couchbase/server.ts';
import { startTestService, type TestService } from '../support/service.ts';

describe('the store operations that docs/couchbase.md states', () => {
  const START_S = Date.UTC(2016, 7, 25) / 1000;
  let server: WireServer, service: TestService;
  const write = (lines: string) => service.request.post('/write?precision=s').type('text').send(lines).expect(204);
  const fold = async () => (await service.services.engine.database('default')).fold();

  /** How many reads and writes reach the server, as `[reads, writes]`. */
  async function cost(work: () => PromiseLike<unknown>) {
    const counts = [0, 0];
    server.fault = (operation) => void counts[operation === 'get' ? 0 : 1]++;
    await work();
    return counts;
  }

  before(async () => {
    server = await WireServer.start();
    const tuning = { upkeepMs: 0, leafRows: 100 };
    service = await startTestService({ config: { store: server.url() }, tuning, jobs: false });
    // Two days of minutes, which with leaves of this size end up in hour documents.
    await write(Array.from({ length: 2880 }, (_, n) => `dense v=${n} ${START_S + 60 * n}`).join('\n'));
    await write(`sparse v=1 ${START_S}`);
    await fold();
  });
  after(async () => {
    await service.stop();
    await server.stop();
  });

  it('a query reads three documents, and those of its edges the first time', async () => {
    const query = (range: string) => () => service.request.get(`/service/agg?series=dense&${range}`).expect(200);
    assert.deepEqual(await cost(query('start=2000-01-01&end=2030-01-01')), [3 + 1, 0]);
    const ragged = query('start=2016-08-25T01:10&end=2016-08-26T13:20');
    // The year and the month, then a day and an hour for each edge.
    assert.deepEqual(await cost(ragged), [3 + 2 + 4, 0]);
    assert.deepEqual(await cost(ragged), [3, 0]);
  });

  it('a write makes four reads and one insert, whatever its size', async () => {
    assert.deepEqual(await cost(() => write(`dense v=1 ${START_S}\nsparse v=2 ${START_S}`)), [4, 1]);
  });

  it('a fold reads and writes each document on the way to a change once', async () => {
    const [dense, sparse, pages, state] = [5, 2, 1, 1];
    const [lookUp, catchUp] = [3, 2];
    const written = dense + sparse + pages + state;
    assert.deepEqual(await cost(fold), [lookUp + catchUp + written, written]);
  });
});
