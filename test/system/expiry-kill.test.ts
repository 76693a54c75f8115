import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import path from 'node:path';
import supertest from 'supertest';
import { eventually, startVarve } from '../support/process.ts';
import { removeFolder, scratchFolder } from '../support/service.ts';

const DAYS = 120;

describe('a service that is killed during an expiry', () => {
  let folder: string;
  let server: Awaited<ReturnType<typeof startVarve>>;

  before(async () => (server = await startVarve((folder = await scratchFolder()))));
  after(async () => {
    await server.stop();
    await removeFolder(folder);
  });

  const post = (url: string, body: object | string) => supertest(server.url).post(url).send(body);
  const ask = async (query: object) =>
    (await post('/api/v1/query', { measurement: 'm', ...query }).expect(200)).body.series;

  it('keeps every aggregate, and can restore every point', async () => {
    const lines = Array.from({ length: DAYS * 96 }, (_, n) => `m,s=${n % 4} v=${n % 977} ${1577836800 + 900 * n}`);
    await post('/write?db=default&precision=s', lines.join('\n')).expect(204);
    const daily = { aggregates: ['count', 'sum', 'last'], every: '1d', groupBy: ['s'] };
    const [points, days] = [await ask({}), await ask(daily)];
    await supertest(server.url)
      .put('/api/v1/policies/p')
      .send({ keep: { raw: '7d', hour: '30d' }, archive: true })
      .expect(200);

    const files = () =>
      readdirSync(path.join(folder, 'archive'), { recursive: true, encoding: 'utf8' }).filter((name) =>
        name.endsWith('.gz'),
      );
    // While the archive is being written, and once it is whole, which is when points start to go.
    for (const written of [DAYS / 3, DAYS]) {
      const expiring = post('/api/v1/expire', { grace: '0s' }).catch(() => undefined);
      await eventually(() => assert.ok(files().length >= written));
      await server.stop('SIGKILL');
      await expiring;
      server = await startVarve(folder);
      assert.deepEqual(await ask(daily), days);
    }
    await post('/api/v1/expire', { grace: '0s' }).expect(200);
    assert.deepEqual([await ask({}), await ask(daily)], [[], days]);
    await post('/api/v1/restore', { start: '2020', end: '2021' }).expect(200);
    assert.deepEqual([await ask({}), await ask(daily)], [points, days]);
  });
});
