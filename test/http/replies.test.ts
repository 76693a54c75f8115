import assert from 'node:assert/strict';
import { once } from 'node:events';
import http from 'node:http';
import type { AddressInfo } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { Dispatcher } from '../../src/http/dispatcher.ts';
import { type Call, Reply } from '../../src/http/route.ts';
import { InputError } from '../../src/model/errors.ts';
import { eventually } from '../support/process.ts';
import { startTestService, type TestService } from '../support/service.ts';
import { openSocket } from '../support/socket.ts';

describe('replies', () => {
  let service: TestService;
  let server: http.Server;
  let dispatcher: Dispatcher;
  before(async () => (service = await startTestService({ config: { logLevel: 'silent', limits: { queryMs: 1 } } })));
  after(() => service.stop());
  afterEach(() => server.close().closeAllConnections());

  async function serve(handle: (call: Call) => unknown) {
    dispatcher = new Dispatcher(service.services);
    const handler = dispatcher.handlerFor({ method: 'GET', path: '/', summary: '', scope: 'read', handle });
    server = http.createServer((request, response) => handler(request, response, {})).listen(0, '127.0.0.1');
    await once(server, 'listening');
    return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  }

  async function* failingAfter(...chunks: string[]) {
    yield* chunks;
    await sleep(10);
    throw new InputError('late', 'Too late.');
  }

  it('keep the status of a failure before the first chunk', async () => {
    const reply = await fetch(await serve(() => new Reply('text/csv', failingAfter())));
    assert.deepEqual([reply.status, await reply.json()], [400, { error: 'Too late.', code: 'late' }]);
  });

  it('break the connection on a failure after it, so that a part is never taken for the whole', async () => {
    const reply = await fetch(await serve(() => new Reply('text/csv', failingAfter('a,b\n'))));
    assert.equal(reply.status, 200);
    await assert.rejects(reply.text());
  });

  it('are made no faster than they are read, and stop when the client goes', async () => {
    let made = 0;
    let isClosed = false;
    async function* gigabyte() {
      try {
        while (++made < 1024) yield Buffer.alloc(1024 * 1024);
      } finally {
        isClosed = true;
      }
    }
    const url = await serve(() => new Reply('text/plain', gigabyte()));
    const { socket } = await openSocket(url, 'GET / HTTP/1.1\r\nHost: localhost\r\n\r\n');
    socket.pause();
    await eventually(() => assert.ok(made > 0));
    await sleep(100);
    socket.destroy();
    await eventually(() => assert.deepEqual([isClosed, dispatcher.active.size], [true, 0]));
    assert.ok(made < 64, `${made} MiB were made`);
  });

  it('hide the details of a fault in Varve itself', async () => {
    const reply = await fetch(await serve(() => assert.fail('private')));
    assert.equal(reply.status, 500);
    assert.doesNotMatch(await reply.text(), /private/);
  });

  it('come at the time limit, which the handler is told of', async () => {
    const reply = fetch(await serve(({ signal }) => once(signal, 'abort')));
    await eventually(() => assert.equal(dispatcher.active.size, 1));
    await eventually(() => {
      dispatcher.endOverdue();
      assert.equal(dispatcher.active.size, 0);
    });
    assert.match(await (await reply).text(), /time_limit/);
  });
});
