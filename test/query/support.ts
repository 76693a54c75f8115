import assert from 'node:assert/strict';
import { startTestService, type TestService } from '../support/service.ts';

/** A fresh service for each test of a suite, with short ways to write and query field `v` of measurement `m`. */
export function useService(options: () => Parameters<typeof startTestService>[0] = () => ({})) {
  let service: TestService;
  beforeEach(async () => (service = await startTestService(options())));
  afterEach(() => service.stop());

  type Method = 'get' | 'post' | 'put' | 'delete';
  const call = (method: Method, url: string, body?: object | string) => service.request[method](url).send(body);
  const ok = async (method: Method, url: string, body?: object | string) => {
    const reply = await call(method, url, body);
    assert.ok(reply.status < 300, `${url} gave ${reply.status} ${reply.text}`);
    return reply.body;
  };
  const query = (json: object) => ok('post', '/api/v1/query', { measurement: 'm', ...json });
  const rows = async (json: object) => (await query(json)).series.flatMap(({ values }) => values);
  return {
    call,
    ok,
    query,
    rows,
    service: () => service,
    get: (url: string) => ok('get', url),
    column: async (json: object) => (await rows(json)).map((row) => row[1]),
    lines: (text: string) => ok('post', '/write?db=default&precision=s', text),
    write: (points: object, rest?: object) =>
      ok(
        'post',
        '/api/v1/write',
        Object.entries(points).map(([time, v]) => ({ measurement: 'm', time, fields: { v }, ...rest })),
      ),
    async expire(keep: object = { raw: '7d' }, rest?: object) {
      await ok('put', '/api/v1/policies/test', { keep, ...rest });
      await ok('post', '/api/v1/expire', { grace: '0s' });
    },
    async refused(pattern: RegExp, method: Method, url: string, body?: object) {
      const reply = await call(method, url, body);
      assert.ok(reply.status >= 400 && reply.status < 500, `${url} gave ${reply.status} ${reply.text}`);
      assert.match(reply.body.error, pattern);
    },
  };
}

export function assertHas(actual: Record<string, unknown>, expected: object) {
  assert.deepEqual(Object.fromEntries(Object.keys(expected).map((key) => [key, actual[key]])), expected);
}
