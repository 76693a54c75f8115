import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import supertest from 'supertest';
import { eventually, startProcess, startVarve, VARVE } from '../support/process.ts';
import { removeFolder, scratchFolder } from '../support/service.ts';
import { openSocket, postHead } from '../support/socket.ts';

describe('varve serve', () => {
  let folder: string;
  let varve: Awaited<ReturnType<typeof startVarve>>;
  beforeEach(async () => (varve = await startVarve((folder = await scratchFolder()))));
  afterEach(async () => {
    await varve.stop('SIGKILL');
    await removeFolder(folder);
  });

  const query = async (body: object) =>
    (
      await supertest(varve.url)
        .post('/api/v1/query')
        .send({ measurement: 'm', ...body })
        .expect(200)
    ).body.series;

  it('finishes a write under way on SIGTERM, ends streams and idle connections, and logs JSON', async () => {
    const writer = await openSocket(varve.url, postHead('/write', 7, 'Expect: 100-continue'));
    await supertest(varve.url).post('/write').send('m v=1 0').expect(204);
    const listener = await openSocket(varve.url, 'GET /api/v1/stream HTTP/1.1\r\nHost: localhost\r\n\r\n');
    const idle = await openSocket(varve.url, 'GET /ping HTTP/1.1\r\nHost: localhost\r\n\r\n');
    await eventually(() =>
      assert.match(writer.received() + listener.received() + idle.received(), / 100 .* 200 .* 204 /s),
    );
    const exited = varve.stop();
    await Promise.all([listener.closed, idle.closed]);
    writer.socket.write('m v=2 0');
    assert.match(await writer.closed, / 204 .*Connection: close/s);
    assert.equal(await exited, 0);
    const messages = varve
      .output()
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line).msg);
    assert.deepEqual(messages, [`Varve is listening on ${varve.url}`, 'Stopping', 'Stopped']);

    varve = await startVarve(folder);
    assert.equal((await query({}))[0].values[0][1], 2);
  });

  it('refuses a folder or a port that is in use, and leaves their owner unharmed', async () => {
    const refusals = [
      [['--data', folder, '--port', '0'], /in use by another Varve process/],
      [['--data', `${folder}/other`, '--port', String(varve.port)], /in use.*another --port/],
    ] as const;
    for (const [args, pattern] of refusals) {
      const second = startProcess(process.execPath, [VARVE, 'serve', ...args]);
      assert.notEqual(await second.exited, 0);
      assert.match(second.output(), pattern);
    }
    await supertest(varve.url).post('/write').send('m v=1').expect(204);
  });

  it('keeps every acknowledged write, whole, through kill -9 amid writes and folds', async () => {
    const ROWS = 50;
    const acknowledged: number[] = [];
    let sent = 0;
    const post = (path: string, body?: string) =>
      fetch(varve.url + path, { method: 'POST', body }).then(
        ({ status }) => status,
        () => undefined,
      );
    async function keepWriting(lane: number) {
      for (;;) {
        const batch = sent++;
        const lines = Array.from({ length: ROWS }, (_, n) => `m,lane=${lane} v=${batch} ${batch * 60 + n}`);
        const status = await post('/write?precision=s', lines.join('\n'));
        if (status === undefined) return;
        assert.equal(status, 204);
        acknowledged.push(batch);
      }
    }
    async function keepFolding() {
      while (await post('/api/v1/flush')) await sleep(5);
    }

    for (const delayMs of [0, 40, 170, 400]) {
      const goal = acknowledged.length + 50;
      const load = Promise.all([keepFolding(), ...[0, 1, 2, 3].map(keepWriting)]);
      await eventually(() => assert.ok(acknowledged.length >= goal));
      await sleep(delayMs);
      await varve.stop('SIGKILL');
      await load;
      varve = await startVarve(folder);

      // Each batch has a minute of its own.
      const minutes: [string, number, number][] = (await query({ aggregates: ['count', 'sum'], every: '1m' }))[0]
        .values;
      const stored = new Set(minutes.map(([time]) => Date.parse(time) / 60_000));
      assert.deepEqual(
        acknowledged.filter((batch) => !stored.has(batch)),
        [],
      );
      assert.deepEqual(
        minutes.map((row) => row.slice(1)),
        [...stored].map((batch) => [ROWS, ROWS * batch]),
      );
      const [, ...totals] = (await query({ aggregates: ['count', 'sum'], every: '1y' }))[0].values[0];
      assert.deepEqual(totals, [ROWS * stored.size, ROWS * [...stored].reduce((a, b) => a + b)]);
    }
  });
});
