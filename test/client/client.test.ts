import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer, request } from 'node:http';
import type { AddressInfo } from 'node:net';
import { build } from 'esbuild';
import { Varve } from '../../src/client/index.ts';
import { startTestService, type TestService } from '../support/service.ts';

describe('the client', () => {
  let service: TestService;
  let url: string;
  let requests = 0;
  /** What becomes of the next replies, after the service has done the work. */
  const faults: ('lost' | 'busy')[] = [];
  const proxy = createServer((incoming, outgoing) => {
    requests++;
    const { method, headers } = incoming;
    incoming.pipe(
      request(service.url + incoming.url!, { method, headers }, (reply) => {
        const fault = faults.shift();
        if (!fault) return void reply.pipe(outgoing.writeHead(reply.statusCode!, reply.headers));
        reply.resume();
        if (fault === 'lost') outgoing.destroy();
        else outgoing.writeHead(503).end('busy');
      }),
    );
  });
  before(async () => {
    service = await startTestService();
    await once(proxy.listen(0, '127.0.0.1'), 'listening');
    url = `http://127.0.0.1:${(proxy.address() as AddressInfo).port}`;
  });
  beforeEach(() => (requests = faults.length = 0));
  after(() => (proxy.close().closeAllConnections(), service.stop()));

  const point = (v: number | string) => ({ measurement: 'm', fields: { v } });
  const valuesOf = async (varve: Varve) =>
    (await varve.query({ measurement: 'm' })).series[0]!.values.map(([, v]) => v);

  it('writes and queries, keeping dates and the sign of zero', async () => {
    const varve = new Varve({ url, db: 'plain' });
    await varve.write({ measurement: 'm', tags: { a: 'b' }, time: new Date(5000), fields: { v: -0, none: undefined } });
    const { series } = await varve.query({ measurement: 'm', start: new Date(0) });
    assert.deepEqual(series, [{ tags: { a: 'b' }, columns: ['time', 'v'], values: [['1970-01-01T00:00:05Z', -0]] }]);
    assert.equal((await varve.influxql('SELECT count(v) FROM m'))[0]!.series![0]!.values![0]![1], 1);
  });

  it('joins calls into batches, in order, and gives each its own time', async () => {
    const varve = new Varve({ url, db: 'batched', batchSize: 100 });
    const values = Array.from({ length: 250 }, (_, n) => n);
    await Promise.all(values.map((v) => varve.write(point(v))));
    assert.equal(requests, 3);
    assert.deepEqual(await valuesOf(varve), values);
  });

  it('retries without storing a point twice, and then gives up', async () => {
    const varve = new Varve({ url, db: 'retried', retries: 2, retryDelayMs: 1 });
    faults.push('lost', 'busy');
    await varve.write(point(1));
    assert.deepEqual([requests, await valuesOf(varve)], [3, [1]]);
    faults.push('busy', 'busy', 'busy');
    await assert.rejects(varve.write(point(2)), { status: 503 });
  });

  it('fails only the call with the bad point', async () => {
    const varve = new Varve({ url, db: 'mixed' });
    const results = await Promise.allSettled([1, 2, 'three', NaN, 5].map((v) => varve.write(point(v))));
    assert.deepEqual(
      results.map(({ status }) => status === 'fulfilled'),
      [true, true, false, false, true],
    );
    assert.deepEqual(await valuesOf(varve), [1, 2, 5]);
  });

  it('bounds what waits to be sent', async () => {
    const varve = new Varve({ url, db: 'bounded', maxWaiting: 1 });
    const first = varve.write(point(1));
    await assert.rejects(varve.write(point(2)), { code: 'queue_full' });
    await first;
  });

  it("loads no library and none of the service's code", async () => {
    const { metafile } = await build({
      entryPoints: ['src/client/index.ts'],
      bundle: true,
      platform: 'node',
      write: false,
      metafile: true,
    });
    const outside = Object.keys(metafile.inputs).filter((file) => !file.startsWith('src/client/'));
    assert.deepEqual(outside.toSorted(), [
      'src/formats/results-number.ts',
      'src/model/errors.ts',
      'src/model/node-http.ts',
    ]);
  });
});
