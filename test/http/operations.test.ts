import assert from 'node:assert/strict';
import { z } from 'zod';
import { openApiDocument } from '../../src/http/openapi/document.ts';
import { openApiPage } from '../../src/http/openapi/page.ts';
import { route } from '../../src/http/route.ts';
import { UnavailableError } from '../../src/model/errors.ts';
import { MemoryStore } from '../support/memory-store.ts';
import { startTestService, type TestService } from '../support/service.ts';

describe('operations', () => {
  let service: TestService;
  before(async () => (service = await startTestService()));
  after(() => service.stop());

  it('answers a ping as InfluxDB does', async () => {
    for (const method of ['get', 'head'] as const) {
      await service.request[method]('/ping').expect(204).expect('X-Influxdb-Version', /^1\./);
    }
  });

  it('names Flux as unsupported', () => service.request.post('/api/v2/query?org=x').send({}).expect(400, /Flux/));

  it('stays live but is not ready while the store does not answer', async () => {
    const store = new MemoryStore({ shared: true });
    const { request, stop } = await startTestService({ store, jobs: false, config: { logLevel: 'silent' } });
    try {
      await request.get('/ready').expect(200);
      store.get = () => Promise.reject(new UnavailableError('store_unavailable', 'Down at a private address.'));
      const { text } = await request.get('/ready').expect(503).expect('Retry-After', '1');
      assert.doesNotMatch(text, /private/);
      await request.get('/health').expect(200, /"status":"pass"/);
      await request.get('/api/v1/status').expect(200, /"storeError":"Down/);
      await request.get('/metrics').expect(200);
    } finally {
      Reflect.deleteProperty(store, 'get');
      await stop();
    }
  });

  it('explains an unknown path, method or escape in JSON', async () => {
    await service.request.get('/api/v1/nothing').expect(404, /"code":"unknown_route"/);
    await service.request
      .get('/write')
      .expect(405, /Use POST/)
      .expect('Allow', 'POST');
    await service.request.get('/api/v1/databases/%zz').expect(400, /"code":"bad_path"/);
    await service.request.get('/api/v1/databases?__proto__=x').expect(400, /__proto__/);
  });

  it('counts points, folds and requests for Prometheus and the status', async () => {
    await service.request.post('/write').send('m a=1,b=2 1000\nm a=3 2000').expect(204);
    await service.request.post('/write').send('bad').expect(400);
    const scrape = async () => {
      const { text } = await service.request
        .get('/metrics')
        .expect(200)
        .expect('Content-Type', /^text\/plain/);
      const samples = text.split('\n').filter((line) => /^\w/.test(line));
      return Object.fromEntries(samples.map((line) => [line.replace(/ \S+$/, ''), Number(line.split(' ').at(-1))]));
    };
    const metrics = await scrape();
    assert.equal(metrics.varve_points_written_total, 2);
    assert.equal(metrics.varve_values_written_total, 3);
    assert.equal(metrics.varve_points_expired_total, 0);
    assert.ok(metrics.varve_head_bytes! > 0 && metrics.process_resident_memory_bytes! > 0);
    const labels = 'method="POST",route="/write"';
    assert.equal(metrics[`varve_http_requests_total{${labels},status="400"}`], 1);
    assert.equal(metrics[`varve_http_request_duration_seconds_bucket{${labels},le="+Inf"}`], 2);
    assert.equal(metrics[`varve_http_request_duration_seconds_count{${labels}}`], 2);

    await service.request.post('/api/v1/flush').expect(204);
    assert.ok((await scrape()).varve_folds_total! > 0);
    const { body } = await service.request.get('/api/v1/status').expect(200);
    assert.deepEqual([body.engine.pointsWritten, body.databases[0].series], [2, 1]);
  });

  it('describes its routes from their schemas, with references that resolve', async () => {
    const { body } = await service.request.get('/openapi.json').expect(200);
    const precision = body.paths['/write'].post.parameters.find(({ name }: any) => name === 'precision');
    assert.ok(precision.schema.enum.includes('ms'));
    const { parameters, requestBody } = body.paths['/api/v1/databases/{db}'].put;
    assert.deepEqual([parameters[0].name, parameters[0].in], ['db', 'path']);
    assert.deepEqual(Object.keys(requestBody.content['application/json'].schema.properties), ['tz']);
    for (const [, reference] of JSON.stringify(body).matchAll(/"\$ref":"#([^"]*)"/g)) {
      assert.ok(
        reference!
          .split('/')
          .slice(1)
          .reduce((part, key) => part?.[key], body),
        reference,
      );
    }
    await service.request
      .get('/docs')
      .expect(200, /POST \/api\/v1\/write/)
      .expect('Content-Security-Policy', /'self'/);
  });

  it('keeps descriptions as text on the page', () => {
    const query = z.object({ db: z.string().describe('<db>/<rp>') });
    const routes = [route({ method: 'GET', path: '/', summary: 'a < b', scope: 'read', query, handle() {} })];
    assert.match(openApiPage(openApiDocument({ routes })), /a &lt; b.*&lt;db&gt;/);
  });
});
