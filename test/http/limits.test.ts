import assert from 'node:assert/strict';
import { gzipSync } from 'node:zlib';
import type { ConfigInput } from '../../src/app/config.ts';
import { LIMITS } from '../../src/model/limits.ts';
import { eventually } from '../support/process.ts';
import { startTestService, type TestService } from '../support/service.ts';
import { openSocket, postHead } from '../support/socket.ts';

describe('limits of the HTTP server', () => {
  let service: TestService;
  const start = async (limits: ConfigInput['limits']) => (service = await startTestService({ config: { limits } }));
  const write = (body: string | Buffer) => service.request.post('/write').send(body);
  const padded = (bytes: number) => 'm v=1'.padEnd(bytes, '\n');
  afterEach(() => service.stop());

  it('takes a body at the limit and refuses one past it, plain or compressed', async () => {
    await start({ bodyBytes: 1000 });
    await write(padded(1000)).expect(204);
    await write(gzipSync(padded(1000)))
      .set('Content-Encoding', 'gzip')
      .expect(204);
    await write(padded(1001)).expect(413, /limit of 1000 bytes/);
    await write(gzipSync(padded(1001)))
      .set('Content-Encoding', 'gzip')
      .expect(413, /limit of 1000 bytes/);
  });

  it('refuses an announced length without asking for the body', async () => {
    await start({});
    const { closed } = await openSocket(service.url, postHead('/write', LIMITS.bodyBytes + 1, 'Expect: 100-continue'));
    assert.match(await closed, /^HTTP\/1.1 413/);
  });

  it('refuses a chunked body as soon as it is past the limit, and keeps the connection usable', async () => {
    await start({ bodyBytes: 10 });
    const head = 'POST /write HTTP/1.1\r\nHost: localhost\r\nTransfer-Encoding: chunked\r\n\r\n';
    const { socket, received, closed } = await openSocket(service.url, `${head}b\r\n${padded(11)}\r\n`);
    await eventually(() => assert.match(received(), /^HTTP\/1.1 413/));
    socket.write('1\r\nx\r\n0\r\n\r\nGET /ping HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n');
    assert.match(await closed, /HTTP\/1.1 204/);
  });

  it('is busy while bodies fill their budget, and recovers when their senders go', async () => {
    await start({ bodyBytes: 1000, bodyBytesInFlight: 1500 });
    const { socket } = await openSocket(service.url, postHead('/write', 1000) + padded(999));
    await eventually(() =>
      write(padded(600))
        .expect(503, /bodyBytesInFlight/)
        .expect('Retry-After', '1'),
    );
    socket.destroy();
    await eventually(() => write(padded(1000)).expect(204));
  });

  it('is busy past the number of concurrent requests, but still answers probes', async () => {
    await start({ concurrentRequests: 1 });
    const { socket } = await openSocket(service.url, postHead('/write', 5));
    await eventually(() =>
      write('m v=1')
        .expect(503, /concurrentRequests/)
        .expect('Content-Type', /json/),
    );
    await service.request.get('/health').expect(200);
    socket.end('m v=2');
    await eventually(() => write('m v=1').expect(204));
  });

  it('closes connections past their number', async () => {
    await start({ connections: 1 });
    const first = await openSocket(service.url, '');
    assert.equal(await (await openSocket(service.url, '')).closed, '');
    first.socket.destroy();
    await eventually(() => write('m v=1').expect(204));
  });

  it('drops a client that stops in its headers or its body, and stores none of that', async () => {
    await start({ stalledClientMs: 100, concurrentRequests: 1 });
    const inHeaders = await openSocket(service.url, 'POST /write HTTP/1.1\r\nHo');
    const inBody = await openSocket(service.url, `${postHead('/write', 50)}m v=1\n`);
    await inHeaders.closed;
    assert.match(await inBody.closed, /^HTTP\/1.1 408.*stalledClientMs/s);
    await eventually(() => service.request.get('/api/v1/databases').expect(200, { databases: [] }));
  });

  it('drops a client that stops reading its reply', async () => {
    await start({ stalledClientMs: 500 });
    const lines = Array.from({ length: 400 }, (_, n) => `m t="${'x'.repeat(60_000)}" ${n}000`);
    await write(lines.join('\n')).expect(204);
    const request = 'GET /api/v1/query?measurement=m HTTP/1.1\r\nHost: localhost\r\n\r\n';
    const { socket } = await openSocket(service.url, request);
    socket.pause();
    await eventually(() => service.request.get('/metrics').expect(/route="\/api\/v1\/query",status="499"/));
    socket.destroy();
  });

  it('frees the place of a stream that was queued behind another when their client goes', async () => {
    await start({ queryMs: 200 });
    const { socket } = await openSocket(
      service.url,
      'GET /api/v1/stream HTTP/1.1\r\nHost: localhost\r\n\r\n'.repeat(2),
    );
    await eventually(() => service.request.get('/metrics').expect(/^varve_http_requests_in_flight 3$/m));
    socket.destroy();
    await eventually(() => service.request.get('/metrics').expect(/^varve_http_requests_in_flight 1$/m), 5000);
  });

  it('ends a request that is past the time limit', async () => {
    await start({ queryMs: 50 });
    const { closed } = await openSocket(service.url, postHead('/write', 50));
    assert.match(await closed, /^HTTP\/1.1 503.*time limit of 50 ms/s);
  });

  it('names the limit of a URL, and what is wrong with a malformed request', async () => {
    await start({});
    await service.request.get(`/ping?verbose=${'x'.repeat(200_000)}`).expect(204);
    const long = await openSocket(service.url, `GET /ping?verbose=${'x'.repeat(LIMITS.headerBytes)}`);
    assert.match(await long.closed, /^HTTP\/1.1 431.*limit of 262144 bytes/s);
    const spaced = await openSocket(service.url, 'GET /query?q=SHOW DATABASES HTTP/1.1\r\n\r\n');
    assert.match(await spaced.closed, /^HTTP\/1.1 400.*percent-encoded/s);
  });
});
