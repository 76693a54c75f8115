import assert from 'node:assert/strict';
import { spell } from '../support/influxql/cases.ts';
import { ask, writeLines } from '../support/influxql/compare.ts';
import { eventually } from '../support/process.ts';
import { startTestService, type TestService } from '../support/service.ts';

describe('/query', () => {
  let service: TestService;
  const get = (q: string, more = {}) => service.request.get('/query').query({ db: 'db', q, ...more });
  const values = async (q: string, more = {}) => (await get(q, more).expect(200)).body.results[0].series[0].values;

  before(async () => {
    service = await startTestService();
    const lines = [
      'm,id=a v=1,s="=1+1" 1500000',
      'm,id=a v=-0.0 3600000001',
      'm,id=b\\ c,__proto__=x v=0.1,ok=t -2500000',
    ];
    await writeLines(service.url, 'db=db&precision=u', lines.join('\n'));
  });
  after(() => service.stop());

  const epochs = [
    ['', '"1970-01-01T00:00:01.5Z"', '"1970-01-01T01:00:00.000001Z"'],
    ['ns', '1500000000', '3600000001000'],
    ['n', '1500000000', '3600000001000'],
    ['u', '1500000', '3600000001'],
    ['ms', '1500', '3600000'],
    ['s', '1', '3600'],
    ['m', '0', '60'],
    ['h', '0', '1'],
  ];
  for (const [epoch, first, second] of epochs) {
    it(`prints times for epoch=${epoch}, and numbers bit for bit`, async () => {
      const { text } = await get("SELECT v FROM m WHERE id = 'a'", { epoch, rp: '' });
      assert.ok(text.includes(`"values":[[${first},1],[${second},-0.0]]`), text);
    });
  }

  it('labels an aggregate a nanosecond after a bound that it excludes', async () => {
    const { text } = await get('SELECT count(v) FROM m WHERE time > 1500000000', { epoch: 'ns' });
    assert.ok(text.includes('[[1500000001,1]]'), text);
  });

  it('keeps any name as text', async () => {
    const { text } = await get('SELECT ok AS "__proto__" FROM (SELECT ok FROM m) GROUP BY "__proto__", "constructor"');
    assert.ok(text.includes('"tags":{"__proto__":"x","constructor":""},"columns":["time","__proto__"]'), text);
  });

  it('takes parameters from the URL, a form or an uploaded file', async () => {
    const post = () => service.request.post('/query').query({ db: 'db', epoch: 's', unknown: 1 });
    const q = 'SELECT count(v) FROM m';
    const replies = [post().query({ q }), post().type('form').send({ q }), post().attach('q', Buffer.from(q), 'q.txt')];
    for (const { body } of await Promise.all(replies)) assert.deepEqual(body.results[0].series[0].values, [[0, 3]]);
  });

  it('binds parameters as values, never as syntax', async () => {
    const q = 'SELECT $field FROM m WHERE id = $id AND v >= $least AND time <= $"last time" LIMIT $most';
    const bound = { field: { identifier: 'v' }, id: 'a', least: -0.5, 'last time': 3600000001000, most: 5 };
    assert.equal((await values(q, { params: JSON.stringify(bound) })).length, 2);
    const injected = await get(q, { params: JSON.stringify({ ...bound, id: "a' OR id != '" }) });
    assert.deepEqual(injected.body, { results: [{ statement_id: 0 }] });
    assert.match((await get(q, { params: '{}' }).expect(400)).body.error, /missing parameter: field/);
    assert.match((await get(q, { params: '[1' }).expect(400)).body.error, /error parsing query parameters/);
  });

  it('gives a document for each chunk, series and statement', async () => {
    const q = 'SELECT v FROM m GROUP BY id; SELECT v FROM nosuch; SHOW MEASUREMENTS';
    const { text } = await ask(service.url, 'db', q, { chunked: 'true', chunk_size: '1', epoch: 'h' });
    const series = (id: string, row: string, more = '') =>
      `"series":[{"name":"m","tags":{"id":"${id}"},"columns":["time","v"],"values":[${row}]${more}}]`;
    assert.deepEqual(text.split('\n'), [
      `{"results":[{"statement_id":0,${series('a', '[0,1]', ',"partial":true')},"partial":true}]}`,
      `{"results":[{"statement_id":0,${series('a', '[1,-0.0]')},"partial":true}]}`,
      `{"results":[{"statement_id":0,${series('b c', '[0,0.1]')}}]}`,
      '{"results":[{"statement_id":1}]}',
      '{"results":[{"statement_id":2,"series":[{"name":"measurements","columns":["name"],"values":[["m"]]}]}]}',
      '',
    ]);
  });

  it('gives CSV in which text stays text and an error shows', async () => {
    const reply = await get('SELECT s, ok FROM m GROUP BY id; SHOW TAG KEYS; SELECT f(v) FROM m').accept(
      'application/csv',
    );
    assert.equal(reply.type, 'text/csv');
    assert.deepEqual(reply.text.split('\n\n'), [
      "name,tags,time,s,ok\nm,id=a,1500000000,'=1+1,\nm,id=b\\ c,-2500000000,,true",
      'name,tags,tagKey\nm,,__proto__\nm,,id',
      'error\nundefined function f()\n',
    ]);
  });

  it('fails the request for its syntax, and the statement for anything else', async () => {
    assert.equal((await get(' ').expect(400)).body.error, 'missing required parameter "q"');
    const { body } = await get('SELECT v\nFROM m WHERE').expect(400);
    assert.equal(
      body.error,
      'error parsing query: found EOF, expected identifier, string, number, bool at line 2, char 13',
    );
    assert.equal(
      (await get('SELECT v FROM m', { db: '' }).expect(200)).body.results[0].error,
      'database name required',
    );
    assert.equal((await get('SHOW SERIES', { db: 'x' }).expect(200)).body.results[0].error, 'database not found: x');
  });

  it('runs a change that comes by GET, with a warning', async () => {
    const [created, shown] = (await get('CREATE DATABASE viaGet; SHOW DATABASES')).body.results;
    assert.match(created.messages[0].text, /use a POST request/);
    assert.deepEqual([shown.series[0].values.at(-1), shown.messages], [['viaGet'], undefined]);
  });

  it('treats the attributes of devices as tags', async () => {
    await service.request.put('/api/v1/devices/id/a?db=db').send({ name: 'Fan 1', region: 'north' });
    const q =
      'SELECT count(v) FROM m WHERE region =~ /^n/ GROUP BY name; SHOW TAG VALUES WITH KEY = region; SELECT s, region FROM m';
    assert.deepEqual(spell((await get(q, { epoch: 's' })).text).split('\n'), [
      'm,name=Fan 1: time count',
      '  0 2',
      'm: key value',
      '  "region" "north"',
      'm: time s region',
      '  1 "=1+1" "north"',
    ]);
  });

  describe('with more points than one page holds', () => {
    const COUNT = 60_000;
    const valueAt = (n: number) => (n * 7919) % 1000;
    const all = Array.from({ length: COUNT }, (_, n) => [n, valueAt(n)]);
    const ask = (q: string) => values(q, { db: 'long', epoch: 's' });
    before(() =>
      writeLines(service.url, 'db=long&precision=s', all.map(([n, v]) => `m,id=${n! % 2} v=${v} ${n}`).join('\n')),
    );

    it('streams a long answer without seams', async () => {
      const reply = await get('SELECT v, v / 3, id FROM m', { db: 'long', epoch: 's' });
      assert.equal(reply.headers['transfer-encoding'], 'chunked');
      assert.deepEqual(
        reply.body.results[0].series[0].values,
        all.map(([n, v]) => [n, v, v! / 3, String(n! % 2)]),
      );
      const differences = all.slice(1).map(([n, v]) => [n, v! - valueAt(n! - 1)]);
      assert.deepEqual(await ask('SELECT difference(v) FROM m'), differences);
      assert.deepEqual(await ask('SELECT v FROM m ORDER BY time DESC LIMIT 2 OFFSET 50000'), [all[9999], all[9998]]);
    });

    it('carries each reduction from page to page and from slice to slice', async () => {
      const q = 'SELECT median(v), count(distinct(v)), sum(v), max(v), first(v), last(v) FROM m WHERE v > 0';
      assert.deepEqual(await ask(q), [[0, 500, 999, 60 * 499_500, 999, 919, valueAt(COUNT - 1)]]);
      assert.deepEqual(await ask('SELECT bottom(v, 2) FROM m'), [all[0], all[1000]]);
      assert.deepEqual(await ask(`SELECT max(v) FROM m WHERE time < ${COUNT}s GROUP BY time(1s)`), all);
    });

    it('stops when the client goes', async () => {
      const q = 'SELECT mean(v) FROM m WHERE time >= 0s AND time < 40d GROUP BY time(1s), id;'.repeat(50);
      const client = new AbortController();
      await fetch(`${service.url}/query?${new URLSearchParams({ db: 'long', q }).toString()}`, {
        signal: client.signal,
      });
      client.abort();
      await eventually(async () => assert.match((await service.request.get('/metrics')).text, /\/query.*499/));
    });
  });
});
