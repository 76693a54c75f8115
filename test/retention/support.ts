import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import path from 'node:path';
import { DAY, MS } from '../../src/time/units.ts';
import { startTestService, type TestService } from '../support/service.ts';

export const at = (iso: string) => Date.parse(iso) * MS;

const running: TestService[] = [];

/** For `afterEach`. */
export async function stopAll() {
  for (const service of running.splice(0).toReversed()) await service.stop();
}

/** A service whose clock stands at 2025-06-01 until it is moved, and that runs no pass by itself. */
export async function start(options: Parameters<typeof startTestService>[0] = {}) {
  const time = { now: at('2025-06-01T12:00Z') };
  const service = await startTestService({
    clock: () => time.now,
    jobs: false,
    ...options,
    config: { logLevel: 'silent', ...options.config },
  });
  running.push(service);
  const call = (method: 'get' | 'post' | 'put' | 'delete', url: string, body?: object | string) =>
    service.request[method](url).send(body);
  const ok = async (...args: Parameters<typeof call>) => {
    const reply = await call(...args);
    assert.ok(reply.status < 300, `${args[0]} ${args[1]} gave ${reply.status} ${reply.text}`);
    return reply.body;
  };
  const query = (body: object) => ok('post', '/api/v1/query', { measurement: 'm', ...body });
  const archive = path.join(service.dataDir, 'archive');
  return {
    ...service,
    time,
    call,
    ok,
    query,
    archive,
    skipDays: (days: number) => (time.now += days * DAY),
    async refused(status: number, pattern: RegExp, ...args: Parameters<typeof call>) {
      const reply = await call(...args);
      assert.equal(reply.status, status, reply.text);
      assert.match(reply.body.error, pattern);
    },
    /** Field `v` of measurement `m`, from `{time: value}`. */
    write: (points: Record<string, number>, rest: object = {}, db = 'default') =>
      ok(
        'post',
        `/api/v1/write?db=${encodeURIComponent(db)}`,
        Object.entries(points).map(([time, v]) => ({ measurement: 'm', time, fields: { v }, ...rest })),
      ),
    put: (name: string, policy: object) => ok('put', `/api/v1/policies/${name}`, policy),
    /** To the service, a clock that a test has moved has jumped. */
    expire: (body: object = { grace: '0s' }) => ok('post', '/api/v1/expire', { trustClock: true, ...body }),
    column: async (body: object = {}): Promise<unknown[]> =>
      (await query(body)).series.flatMap((series: { values: unknown[][] }) => series.values.map((row) => row[1])),
    status: async () => (await ok('get', '/api/v1/status')).retention,
    files: () =>
      readdirSync(archive, { recursive: true, encoding: 'utf8' })
        .filter((name) => name.endsWith('.gz'))
        .toSorted(),
  };
}

export const JANUARY_5 = { '2025-01-05T08:00Z': 4, '2025-01-05T08:20Z': 5, '2025-01-05T10:00Z': 9 };
