import assert from 'node:assert/strict';
import { gzipSync } from 'node:zlib';
import { useImports } from '../../support/transfer.ts';

const [A, B] = ['2024-01-15T00:00:00Z', '2024-01-16T00:00:00Z'];
const [A_S, B_S] = [Date.parse(A) / 1000, Date.parse(B) / 1000];
const POINTS = [`${A} {"v":1.125}`, `${B} {"v":2}`];

describe('importing JSON', () => {
  const { load, refused } = useImports();
  const rows = [
    { time: A, v: 1.125 },
    { time: B, v: 2 },
  ];

  // prettier-ignore
  const shapes = {
    'a list of rows': rows,
    'rows under a key': { status: 'ok', links: [{ to: 'next' }], result: { items: rows } },
    'lists of rows': [[rows[0]], [rows[1]]],
    'columns': { latitude: 52.5, units: { time: 'iso8601', v: 'm' }, hourly: { time: [A, B], v: [1.125, 2] } },
    'nested columns': { result: [{ timestamp: [A_S, B_S], values: { quote: [{ v: [1.125, 2] }] } }] },
    'rows keyed by time': { meta: { about: 'x' }, 'Series (Daily)': { '2024-01-16': { v: '2' }, '2024-01-15': { v: '1.125' } } },
    'columns keyed by time': { v: { [A_S * 1000]: 1.125, [B_S * 1000]: 2 } },
    'headings and rows': { columns: ['time', 'v'], values: [[A, 1.125], [B, 2]] },
    'an index, headings and rows': { columns: ['v'], index: [A_S, B_S], data: [[1.125], [2]] },
    'pairs': { v: [[A_S, 1.125], [B_S, 2]] },
    'a list that starts with its headings': [['time', 'v'], [A, 1.125], [B, 2]],
    'points': rows.map(({ time, v }) => ({ measurement: 'm', time, fields: { v } })),
  };
  for (const [name, shape] of Object.entries(shapes)) {
    it(name, async () => {
      for (const indent of [0, 2]) assert.deepEqual((await load(JSON.stringify(shape, null, indent))).points, POINTS);
    });
  }

  it('reads JSON Lines, with keys that come late', async () => {
    const { points } = await load(
      `{"t":"${A}","a":{"b":[1]},"c":NaN}\r\n\r\n{"t":"${B}","d":"NaN!","id":9007199254740993}`,
    );
    assert.deepEqual(points, [`${A} {"a.b.0":1}`, `${B} {"d":"NaN!","id":"9007199254740993"}`]);
  });

  it('names each series after the object around it', async () => {
    const { points } = await load(JSON.stringify({ data: ['a', 'b'].map((name) => ({ name, readings: [rows[1]] })) }));
    assert.deepEqual(points, [`${B} name=a {"v":2}`, `${B} name=b {"v":2}`]);
  });

  it('takes an object with a time of its own for a row', async () => {
    const { points } = await load(JSON.stringify({ dt: A_S, weather: [{ sky: 'rain' }], v: 1 }));
    assert.deepEqual(points, [`${A} {"v":1,"weather.0.sky":"rain"}`]);
  });

  it('says which list it read, and takes another', async () => {
    const file = JSON.stringify({ daily: rows, hourly: [...rows, ...rows].map(({ time }) => ({ time, w: 0 })) });
    assert.match((await load(file)).report.notes[0], /--rows .*\$\.daily/);
    assert.deepEqual((await load(file, { rows: '$.daily[*]' })).points, POINTS);
  });

  it('streams a document that is longer than its head', async () => {
    const data = Array.from({ length: 30_000 }, (_, n) => ({ time: A_S + n, v: n, note: 'twenty letters or so' }));
    assert.equal((await load(JSON.stringify({ data }))).report.rows, 30_000);
  });

  it('names what is wrong', async () => {
    await refused(`{"t":"${A}","v":1}\n{"t":"${B}","v":2}\n{"t":`, /Line 3: .* not valid JSON/);
    await refused(`[\n{"t":"${A}","v":1},\n{"t" "x"}]`, /not valid near line 3/);
    await refused(JSON.stringify(rows).slice(0, -1), /cut short/);
    await refused(JSON.stringify([...rows, { time: 'soon', v: 3 }]), /Item 3: "soon" is not a time/);
    await refused('['.repeat(200), /nesting limit/);
  });
});

describe('importing line protocol', () => {
  const { load, refused, send, exported } = useImports();

  it('finds the unit of its times', async () => {
    for (const zeros of ['', '000', '000000', '000000000']) {
      assert.deepEqual((await load(`# a comment\nm v=1.125 ${A_S}${zeros}\r\nm v=2 ${B_S}${zeros}`)).points, POINTS);
    }
    await refused('m v=1 60', /--time-format/);
    await refused(`m v=1 ${A_S}`, /--missing is for tables/, { missing: '1' });
  });

  it('names a bad line past the first chunk, and a line without a time', async () => {
    const lines = Array.from({ length: 60_000 }, (_, n) => `m,host=a v=${n} ${A_S + n}\n`).join('');
    await refused(`${lines}m v=oops ${B_S}\n`, /Line 60001: /);
    await refused(`m v=1 ${A_S}\nm v=2\n`, /Line 2 has no time/);
    await refused(`m v=1 ${A_S}\nm v="a" ${B_S}\n`, /holds strings, and numbers elsewhere/);
  });

  const context = (db: string, policy: string) => `# CONTEXT-DATABASE:${db}\n# CONTEXT-RETENTION-POLICY:${policy}\n`;
  const START = '# INFLUXDB EXPORT: a - b\n# DDL\nCREATE DATABASE home WITH NAME autogen\n# DML\n';

  it('sends each part of an InfluxDB export to its database', async () => {
    const text = 'm s="a\n# CONTEXT-DATABASE:other\nb" 5000\n';
    const file = `${START}${context('home', 'autogen')}m a=1i 5000\nm b=2 5000\nm b=3 5000\n${context('home', 'year')}${text}`;
    const { body } = await send(gzipSync(file), {});
    assert.deepEqual([body.databases, body.overwritten], [['home', 'home/year'], 1]);
    assert.equal(await exported({ db: 'home', format: 'line' }), '# precision: ns\nm a=1i,b=3 5000\n');
    assert.equal(await exported({ db: 'home/year', format: 'line' }), `# precision: ns\n${text}`);
  });

  it('does not merge databases or measurements', async () => {
    await refused(
      `${START}${context('a', 'autogen')}m v=1 5000\n${context('b', 'autogen')}m v=2 5000\n`,
      /Leave out --db/,
    );
    await refused(`a v=1 ${A_S}\nb v=2 ${A_S}\n`, /Leave out --measurement/, { measurement: 'm' });
  });
});
