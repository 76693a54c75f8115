import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { LIMITS } from '../../src/model/limits.ts';
import { startVarve, VARVE } from '../support/process.ts';
import { removeFolder, scratchFolder } from '../support/service.ts';

const MIB = 2 ** 20;
const HEAP_CAP_MIB = 768;
const RESIDENT_CAP_MIB = 1280;

const filled = (text: string, bytes = LIMITS.bodyBytes - 16) => text.repeat(Math.floor(bytes / text.length));
const times = <Item>(count: number, item: (n: number) => Item) => Array.from({ length: count }, (_, n) => item(n));
const list = (count: number, item: (n: number) => string, separator = ',') => times(count, item).join(separator);
const query = (rest: object) => JSON.stringify({ measurement: 'm', ...rest });
const influxql = (q: string) => new URLSearchParams({ db: 'default', q });

describe('limits under a cap on memory', () => {
  let folder: string;
  let varve: Awaited<ReturnType<typeof startVarve>>;

  async function post(path: string, body: string | Buffer | URLSearchParams, headers = {}) {
    const reply = await fetch(varve.url + path, { method: 'POST', body, headers });
    return `${reply.status} ${await reply.text()}`;
  }

  beforeEach(async () => {
    folder = await scratchFolder();
    varve = await startVarve(folder, { launcher: [process.execPath, `--max-old-space-size=${HEAP_CAP_MIB}`, VARVE] });
    await post('/write', 'm v=1 0');
  });
  afterEach(async () => {
    await varve.stop('SIGKILL');
    await removeFolder(folder);
  });

  async function assertUnharmed() {
    assert.match(await post('/write', 'm v=2 1000'), /^204/);
    const peakMib = Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${varve.pid}/status`, 'utf8'))![1]) / 1024;
    assert.ok(peakMib < RESIDENT_CAP_MIB, `${peakMib} MiB`);
  }

  const cases: [what: string, path: string, body: () => string | URLSearchParams, expected: RegExp][] = [
    ['a body', '/write', () => filled('\n', LIMITS.bodyBytes + 1), /^413.*limit of 67108864 bytes/],
    ['a line', '/write', () => `m v="${filled('x')}"`, /^400.*limit of 1048576 bytes/],
    ['a text', '/write', () => `m t="${filled('x', LIMITS.textBytes + 1)}"`, /^400.*limit of 65536 bytes/],
    ['a name', '/write', () => `${filled('m', LIMITS.nameBytes + 1)} v=1`, /^400.*limit of 1024 bytes/],
    ['tags', '/write', () => `m,${list(LIMITS.tagsPerSeries + 1, (n) => `t${n}=x`)} v=1`, /^400.*limit of 256/],
    ['fields', '/write', () => `m ${list(LIMITS.fieldsPerSeries + 1, (n) => `f${n}=1`)}`, /^400.*limit of 2048/],
    ['fields, line by line', '/write', () => list(200_000, (n) => `m f${n}=1`, '\n'), /^400.*limit of 2048/],
    ['series', '/write', () => list(5_000_000, (n) => `m${n} v=1`, '\n'), /^413.*limit of 500000 series/],
    [
      'series in JSON',
      '/api/v1/write',
      () => `[${list(1_400_000, (n) => `{"measurement":"m${n}","fields":{"v":1}}`)}]`,
      /^413.*limit of 500000 series/,
    ],
    ['a body of bad lines', '/write', () => filled('x\n'), /^400.*unable to parse/],
    ['a body of conflicts', '/write', () => filled('m v=t\n'), /^400.*type conflict/],
    ['nested JSON', '/api/v1/write', () => filled('['), /^400.*nesting limit of 100/],
    ['the items of a write', '/api/v1/write', () => `[${filled('{},')}{}]`, /^413.*limit of 16000000 items/],
    ['the items of a query', '/api/v1/query', () => `{"fields":[${filled('0,')}0]}`, /^413.*limit of 500000 items/],
    ['a query of mistakes', '/api/v1/query', () => query({ fields: Array(LIMITS.jsonItems - 10).fill(0) }), /^400/],
    [
      'buckets',
      '/api/v1/query',
      () => query({ start: '1970-01-01', end: '2200-01-01', every: '1s', aggregates: ['mean'], fill: 0 }),
      /^4.*5,?000,?000/,
    ],
    ['nested InfluxQL', '/query', () => influxql(`SELECT ${filled('(', 100_000)}v FROM m`), /^400.*100/],
    ['long InfluxQL', '/query', () => influxql(filled('x', 32 * MIB)), /^4.*limit/],
    [
      'columns',
      '/api/v1/query',
      () => query({ columns: times(LIMITS.columns + 1, () => ({ field: 'v' })) }),
      /^400.*8192/,
    ],
    [
      'columns in InfluxQL',
      '/query',
      () => influxql(`SELECT ${list(100_000, () => '*')} FROM m`),
      /^200.*limit of 8192/,
    ],
    [
      'the columns of a field',
      '/api/v1/query',
      () => query({ aggregates: times(LIMITS.columnsPerField + 1, (n) => `p${1 + n / 2}`) }),
      /^400.*limit of 128/,
    ],
    [
      'conditions',
      '/api/v1/query',
      () => query({ where: { or: times(40_000, (v) => ({ v })) } }),
      /^400.*limit of 1000/,
    ],
    [
      'a pattern',
      '/api/v1/query',
      () => query({ where: { v: { matches: filled('a', 32 * MIB) } } }),
      /^400.*at most 1000 characters/,
    ],
    [
      'patterns in InfluxQL',
      '/query',
      () => influxql(`SELECT v FROM m WHERE ${list(900, (n) => `t =~ /${n}${'a{1000}'.repeat(140)}/`, ' OR ')}`),
      /^400.*limit of 200000 characters/,
    ],
    [
      'operators',
      '/query',
      () => influxql(`SELECT ${list(400_000, () => 'v', '+')} FROM m`),
      /^400.*limit of 1000 operators/,
    ],
  ];
  for (const [what, path, body, expected] of cases) {
    it(`refuses ${what}`, async () => {
      assert.match((await post(path, body())).slice(0, 5000), expected);
      await assertUnharmed();
    });
  }

  it('refuses many compressed gigabytes at once', async () => {
    const gigabyte = Buffer.concat(Array(1024).fill(gzipSync(filled('\n', MIB))));
    const replies = Array.from({ length: 50 }, () => post('/write', gigabyte, { 'Content-Encoding': 'gzip' }));
    for (const reply of await Promise.all(replies)) assert.match(reply, /^(413|503).*limits\.bodyBytes/);
    await assertUnharmed();
  });

  const writeRising = (count: number, from = 0) =>
    post(
      '/write?precision=s',
      list(count, (n) => `m v=${from + n} ${from + n}`, '\n'),
    );
  const mostColumns = (of: string) => list(LIMITS.columns, (n) => `${of} + ${n} AS c${n}`);

  it('refuses to hold too many values', async () => {
    await writeRising(9000);
    assert.match(
      await post('/query', influxql(`SELECT ${list(LIMITS.columns, (n) => `percentile(v, ${n / 100})`)} FROM m`)),
      /limit of 50000000 values/,
    );
    assert.match(
      await post(
        '/query',
        influxql(`SELECT ${mostColumns('max(v)')} FROM m WHERE time < 9000s GROUP BY time(1s) fill(none)`),
      ),
      /max-select-buckets limit exceeded/,
    );
    await assertUnharmed();
  });

  it('refuses to tell apart too many values', async () => {
    // Some are folded and some are not, since the two are read in different ways.
    await writeRising(3_200_000);
    await post('/api/v1/flush', '');
    await writeRising(1_810_000, 3_200_000);
    assert.match(await post('/query', influxql('SELECT mode(v) FROM m')), /limit of 5000000 different values/);
    await assertUnharmed();
  });

  it('takes a median of each of the most fields', async () => {
    await post(
      '/write?precision=s',
      list(200, (time) => `wide ${list(LIMITS.fieldsPerSeries, (n) => `f${n}=${time}`)} ${time}`, '\n'),
    );
    const reply = await post(
      '/query?epoch=s',
      influxql('SELECT median(*) FROM wide WHERE time < 200s GROUP BY time(2s)'),
    );
    assert.ok(reply.includes(`[198,${list(LIMITS.fieldsPerSeries, () => '198.5')}]`), reply.slice(0, 200));
    await assertUnharmed();
  });

  it('streams the most columns that one field can give', async () => {
    await writeRising(20_000);
    const body = influxql(`SELECT ${mostColumns('v')} FROM m`);
    const reply = await fetch(`${varve.url}/query?epoch=s`, { method: 'POST', body });
    let text = '';
    for await (const chunk of reply.body!.pipeThrough(new TextDecoderStream())) if ((text += chunk).length > MIB) break;
    assert.ok(text.includes(`[1,${list(LIMITS.columns, (n) => `${n + 1}`)}]`), text.slice(0, 200));
    await assertUnharmed();
  });

  it('takes thousands of InfluxQL conditions on a field', async () => {
    await writeRising(16_000);
    const where = list(10_000, (n) => `v >= ${n + 100}`, ' OR ');
    assert.match(await post('/query', influxql(`SELECT count(v) FROM m WHERE ${where}`)), /Z",15900]/);
    await assertUnharmed();
  });

  it('takes the most conditions on a field', async () => {
    await writeRising(100_000);
    const where = { or: times(LIMITS.conditions, (n) => ({ v: n })) };
    assert.match(await post('/api/v1/query', query({ aggregates: ['count'], where })), /Z",1000]/);
    await assertUnharmed();
  });

  it('takes series that gain their fields line by line', async () => {
    assert.match(
      await post(
        '/write',
        list(100_000, (n) => `m,id=${n % 50} f${n}=1`, '\n'),
      ),
      /^204/,
    );
    await assertUnharmed();
  });

  it('takes a full body of line protocol', async () => {
    assert.match(
      await post(
        '/write?precision=s',
        list(4_000_000, (n) => `m v=${n % 97} ${n}`, '\n'),
      ),
      /^204/,
    );
    await assertUnharmed();
  });

  it('takes a full body of JSON', async () => {
    const points = list(1_250_000, (n) => `{"measurement":"m","time":${n},"fields":{"v":${n % 97}}}`);
    assert.match(await post('/api/v1/write', `[${points}]`), /^204/);
    await assertUnharmed();
  });
});
