import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { gzipSync } from 'node:zlib';
import { pino } from 'pino';
import { sourcesConfig } from '../../src/sources/config.ts';
import { Poller } from '../../src/sources/poller.ts';
import { SECOND } from '../../src/time/units.ts';
import { valuesOf } from '../flows/support.ts';
import { openTestEngine } from '../support/engine.ts';
import { MemoryStore } from '../support/memory-store.ts';
import { eventually } from '../support/process.ts';

describe('a poller', () => {
  let engine, answer, url, logged, cleanUps;

  async function serve(handler) {
    const server = createServer(handler);
    await once(server.listen(0, '127.0.0.1'), 'listening');
    cleanUps.push(() => server.close().closeAllConnections());
    return `http://127.0.0.1:${server.address().port}`;
  }

  function pollerOn(on, settings = {}) {
    const base = {
      name: 'p',
      url,
      schedule: '* * * * * *',
      rows: '$[*]',
      measurement: 'm',
      time: '$[0]',
      timeUnit: 's',
      fields: { v: '$[1]' },
    };
    const [config] = sourcesConfig.parse({ pollers: [{ ...base, ...settings }] }).pollers;
    const poller = new Poller(on, config, pino({}, { write: (line) => (logged += line) }));
    cleanUps.unshift(() => poller.stop());
    return poller;
  }

  async function poll(poller, ...replies) {
    for (const reply of replies) {
      answer = (_, response) => response.end(JSON.stringify(reply));
      await poller.poll();
    }
  }

  const database = () => engine.database('default', { create: true });
  const stored = async () => [...(await valuesOf(await database(), { measurement: 'm' })).values()];

  beforeEach(async () => {
    engine = await openTestEngine();
    [logged, cleanUps] = ['', [() => engine.close()]];
    url = await serve((request, response) => answer(request, response));
  });

  afterEach(async () => {
    for (const cleanUp of cleanUps) await cleanUp();
  });

  it('keeps a mean across a restart, counting a repeated reading once and a corrected one anew', async () => {
    const settings = { slot: '1m', keep: 'mean' };
    await poll(pollerOn(engine, settings), [[0, 1]], [[10, 2]], [[10, 2]]);
    await poll(
      pollerOn(engine, settings),
      [
        [10, 2],
        [20, 0],
      ],
      [[20, 6]],
      [[0, 1]],
      [[60, 9]],
    );
    assert.deepEqual(await stored(), [3, 9]);
  });

  it('keeps the newest reading of a slot, not the last to arrive', async () => {
    await poll(
      pollerOn(engine, { slot: '1m' }),
      [
        [30, 2],
        [10, 1],
      ],
      [[20, 7]],
    );
    assert.deepEqual(await stored(), [2]);
  });

  for (const settings of [{}, { slot: '1m' }]) {
    it(`writes nothing for a feed that stands still, with ${JSON.stringify(settings)}`, async () => {
      const poller = pollerOn(engine, settings);
      await poll(poller, [[0, 1]]);
      const { position } = await database();
      await poll(poller, [[0, 1]]);
      assert.equal((await database()).position, position);
    });

    it(`stores the good rows of a reply and counts the others, with ${JSON.stringify(settings)}`, async () => {
      const poller = pollerOn(engine, settings);
      await poll(
        poller,
        [[0, 1]],
        [
          [60, 'N/A'],
          [120, 'halted'],
          [null, 3],
          [180, '1,234.5'],
        ],
      );
      assert.deepEqual(await stored(), [1, 1234.5]);
      assert.equal(poller.status().errors, 3);
    });
  }

  const failures = [
    ['an error status', (_, response) => response.writeHead(503).end('[[0, 1]]'), /503/],
    ['a page that echoes the request', (request, response) => response.end(`<p>${request.url}`), /not JSON/],
    ['an empty list', (_, response) => response.end('[]'), /no rows/],
    ['a reply that never ends', (_, response) => response.write('['), /timed out/],
    [
      'a reply that inflates past the cap',
      (_, response) => response.setHeader('content-encoding', 'gzip').end(gzipSync(' '.repeat(1e5))),
      /larger/,
    ],
    ['a broken connection', (request) => request.destroy(), /cannot be read/],
    [
      'endless redirects',
      (request, response) => response.writeHead(302, { location: request.url }).end(),
      /redirected/,
    ],
  ] as const;
  for (const [what, handler, pattern] of failures) {
    it(`reports ${what}, stores nothing and shows no secret`, async () => {
      answer = handler;
      const secrets = { url: `${url.replace('//', '//me:s3cret@')}/s3cret?key=s3cret`, headers: { 'X-Key': 's3cret' } };
      const poller = pollerOn(engine, {
        ...secrets,
        timeout: pattern.source.includes('timed') ? '100ms' : '10s',
        maxBytes: 1000,
      });
      await poller.poll();
      assert.match(poller.status().lastError.message, pattern);
      assert.match(logged, pattern);
      assert.doesNotMatch(logged + JSON.stringify(poller.status()), /s3cret/);
      assert.deepEqual(await stored(), []);
    });
  }

  it('keeps every digit of a long id, and refuses a reading that would lose some', async () => {
    const poller = pollerOn(engine, { tags: { id: '$[2]' } });
    answer = (_, response) =>
      response.end('[[0, 1, 9007199254740992], [0, 2, 9007199254740993], [1, 9007199254740993, 7]]');
    await poller.poll();
    assert.deepEqual(await stored(), [1, 2]);
    assert.match(poller.status().lastError!.message, /Row 3.*9007199254740993.*2\^53/);
  });

  const charsets = [
    { sent: 'latin1', label: '; charset=ISO-8859-1', texts: ['Zürich'] },
    { sent: 'utf8', label: '; charset=ISO-8859-1', texts: ['Zürich'] },
    { sent: 'latin1', label: '', texts: [] },
  ] as const;
  for (const { sent, label, texts } of charsets) {
    it(`never garbles ${sent} sent as application/json${label}`, async () => {
      answer = (_, response) =>
        response.setHeader('content-type', `application/json${label}`).end(Buffer.from('[[0, "Zürich"]]', sent));
      await pollerOn(engine).poll();
      assert.deepEqual(await stored(), texts);
    });
  }

  it('carries its headers across a redirect only within one server', async () => {
    const seen = [];
    const note = ({ headers }) => seen.push([headers['x-key'], headers.authorization]);
    const other = await serve((request, response) => note(request) && response.end('[[0, 1]]'));
    answer = (request, response) =>
      note(request) && response.writeHead(307, { location: request.url === '/' ? '/next' : other }).end();
    await pollerOn(engine, { url: url.replace('//', '//a:b@'), headers: { 'X-Key': 'k' } }).poll();
    assert.deepEqual(seen, [
      ['k', 'Basic YTpi'],
      ['k', 'Basic YTpi'],
      [undefined, undefined],
    ]);
    assert.deepEqual(await stored(), [1]);
  });

  it('never runs twice at once', async () => {
    let requests = 0;
    answer = (_, response) => response.end(`[[0, ${++requests}]]`);
    const poller = pollerOn(engine);
    await Promise.all([poller.poll(), poller.poll()]);
    assert.equal(requests, 1);
  });

  it('has one owner among instances, and another once that one is gone', async () => {
    answer = (_, response) => response.end('[[0, 1]]');
    let skipped = 0;
    const clock = () => Date.now() * 1000 + skipped;
    const store = new MemoryStore({ shared: true });
    const engines = [await openTestEngine({ store, clock }), await openTestEngine({ store, clock })];
    cleanUps.push(() => Promise.all(engines.map((one) => one.close())));
    const [first, second] = engines.map((one) => pollerOn(one));
    first.start();
    await eventually(() => assert.ok(first.status().eventsIn > 0));
    second.start();
    await eventually(() => assert.ok(first.status().eventsIn > 1));
    assert.deepEqual([second.status().state, second.status().eventsIn], ['standby', 0]);
    await first.stop();
    skipped = 20 * SECOND;
    await eventually(() => assert.ok(second.status().eventsIn > 0));
  });
});
