import assert from 'node:assert/strict';
import * as fc from 'fast-check';
import { plainNumber } from '../../../src/formats/import/table/cells.ts';
import { useImports } from '../../support/transfer.ts';

describe('importing values', () => {
  const { load, refused, send, exported } = useImports();
  const fileOf = (cells: string[]) => `time;v\n${cells.map((cell, n) => `${1.7e9 + n};${cell}`).join('\n')}`;
  const fieldsOf = async (cells: string[], options = {}) =>
    (await load(fileOf(cells), options)).points.map((point) => JSON.parse(point.slice(21)));
  const valuesOf = async (cells: string[], options = {}) => (await fieldsOf(cells, options)).map(({ v }) => v);

  // prettier-ignore
  const cases: [string[], unknown[]][] = [
    [['1,234.5', ' +2 ', '.5', '1E-3', '−3.5', '(4.25)', '5-', '１２'], [1234.5, 2, 0.5, 0.001, -3.5, -4.25, -5, 12]],
    [['1.234', '1.234,5', '1\u00a0234,5', '1,5E3'], [1234, 1234.5, 1234.5, 1500]],
    [['1,234', '1,23,456', "1'000.5"], [1234, 123456, 1000.5]],
    [['$1,200.50', '-$3', '$-4', ' $ (5.00) '], [1200.5, -3, -4, -5]],
    [['1,5 €', '2 €'], [1.5, 2]],
    [['0.29%', '-3%'], [0.29, -3]],
    [['91.49K', '1.1M', '2B', '7'], [91490, 1.1e6, 2e9, 7]],
    [['21.5 °C', '22°C'], [21.5, 22]],
    [['1', '', '?', 'N/A', 'null', 'NaN', 'unavailable', 'unknown', '-', '#DIV/0!', '-200'], [1, -200]],
    [['TRUE', 'false', 'n/a'], [true, false]],
    [['rain', 'None', '0x1F'], ['rain', 'None', '0x1F']],
    [['900 ms', '1.2 s'], ['900 ms', '1.2 s']],
    [['9007199254740993', '9007199254740995'], ['9007199254740993', '9007199254740995']],
  ];
  for (const [cells, values] of cases)
    it(cells.join(' | '), async () => assert.deepEqual(await valuesOf(cells), values));

  it('reads plain decimals to the same bits as Number', async () => {
    const texts = fc.stringMatching(/^-?\d{1,18}\.\d{1,24}$/);
    await fc.assert(
      fc.property(texts, (text) => Object.is(plainNumber(text, '.'), Number(text))),
      { seed: 1, numRuns: 3000 },
    );
  });

  it('settles the decimal mark by the whole column, or stops', async () => {
    const unclear = Array.from({ length: 3000 }, () => '1,234');
    assert.equal((await valuesOf([...unclear, '0,5']))[0], 1.234);
    assert.equal((await valuesOf([...unclear, '1,234,567']))[0], 1234);
    await refused(fileOf(unclear), /Line 2: "1,234" .* --decimal/);
    assert.equal((await valuesOf(unclear, { decimal: 'comma' }))[0], 1.234);
    assert.equal((await valuesOf([...unclear, ...unclear.map(() => '987')]))[0], 1234);
    await refused(fileOf(['1,5', '2,5', '3.5']), /Line 4: "3.5" .* decimal mark/);
    assert.match((await load('time;a;b\n2024-01-15;1.234;0,5')).points[0]!, /"a":1234,/);
    assert.match((await load('time,a\n2024-01-15,1.234')).points[0]!, /"a":1.234/);
  });

  it('does not scale kelvins', async () => {
    assert.match((await load('time,temperature\n2024-01-15,293.5K')).points[0]!, /:293\.5}/);
  });

  it('names a stray word among numbers, and takes markers', async () => {
    await refused(fileOf(['1', '2', 'oops']), /Line 4: "oops" in column "v" is not a number/);
    await refused(fileOf(['1', '2', '9007199254740993']), /Line 4: .* past 2\^53/);
    assert.deepEqual(await valuesOf(['1,5', '-200,0', 'oops'], { missing: '-200,oops' }), [1.5]);
    assert.deepEqual(await valuesOf(['007', '8'], { text: 'v' }), ['007', '8']);
  });

  it('keeps both where numbers and words alternate', async () => {
    assert.deepEqual(await fieldsOf(['21.5', 'on', '22', 'off']), [
      { v: 21.5 },
      { v_text: 'on' },
      { v: 22 },
      { v_text: 'off' },
    ]);
  });

  describe('of several series', () => {
    const LONG = 'time,room,sky,v\n2024-01-15,a,sun,1\n2024-01-15,b,sun,2\n2024-01-16,a,rain,3\n2024-01-16,b,rain,4\n';

    it('takes the column that tells rows apart as a tag', async () => {
      const { points } = await load(LONG);
      assert.deepEqual([points.length, points[2]], [4, '2024-01-15T00:00:00Z room=b {"sky":"sun","v":2}']);
      assert.equal((await load('time,site_id,v\n2024-01-15,1,5\n2024-01-15,2,6\n')).report.series, 2);
      assert.equal((await load('entity_id,state,last_changed\na,1,2024-01-15\nb,2,2024-01-16\n')).report.series, 2);
    });

    it('lets the last row win when told to, and counts it', async () => {
      const { points, report } = await load(LONG, { tags: '' });
      assert.deepEqual([points[0], report.overwritten], ['2024-01-15T00:00:00Z {"room":"b","sky":"sun","v":2}', 2]);
      assert.match(report.notes[0], /--tags "room"/);
    });

    it('does not split a series over one repeated row', async () => {
      const rows = Array.from({ length: 100 }, (_, n) => `${1.7e9 + Math.max(n, 1)},${n % 2 ? 'sun' : 'rain'},${n}`);
      const { report } = await load(`time,sky,v\n${rows.join('\n')}`);
      assert.deepEqual([report.series, report.overwritten], [1, 1]);
    });

    it('counts overwrites in shuffled rows as a set would', async () => {
      const keys = (await fc.sample(fc.tuple(fc.nat(2000), fc.nat(3)), { seed: 2, numRuns: 5000 })).map(
        ([t, k]) => `${1.7e9 + t},k${k}`,
      );
      const { report, points } = await load(`time,k,v\n${keys.map((key, n) => `${key},${n}`).join('\n')}`, {
        tags: 'k',
      });
      assert.deepEqual([points.length, report.overwritten], [new Set(keys).size, keys.length - new Set(keys).size]);
    });

    it('keeps the last of each row in a large shuffled file', async () => {
      const rows = Array.from({ length: 200_000 }, (_, n) => [(n * 7919) % 150_001, n] as const);
      const latest = new Map(rows);
      const file = `time,v,note\n${rows.map(([time, n]) => `${1.7e9 + time},${n},n${n % 7}`).join('\n')}`;
      const { body } = await send(file, { db: 'shuffled', measurement: 'm', tags: '' });
      assert.equal(body.overwritten, rows.length - latest.size);
      const lines = [...latest]
        .toSorted(([a], [b]) => a - b)
        .map(([time, n]) => `m note="n${n % 7}",v=${n} ${1.7e9 + time}000000000\n`);
      assert.ok((await exported({ db: 'shuffled', format: 'line' })) === lines.join(''));
    });

    it('changes nothing the second time, and keeps the tags of the first', async () => {
      const { db } = await load(LONG, { add_tags: 'site=x' });
      const before = await exported({ db });
      for (const file of [LONG, LONG.split('\n', 2).join('\n')])
        await send(file, { db, measurement: 'm', add_tags: 'site=x' }).expect(200);
      assert.equal(await exported({ db }), before);
      assert.match(before, /^m,a,x,2024-01-15/m);
    });
  });

  it('stores nothing if a field has another type already, or in a dry run', async () => {
    const { db } = await load(fileOf(['true']));
    const before = await exported({ db });
    assert.equal((await send(fileOf(['1', '2']), { db, measurement: 'm' })).body.code, 'type_conflict');
    const { body } = await send(fileOf(['1,5']), { db, measurement: 'other', dry_run: true });
    assert.deepEqual(body.preview, [
      { measurement: 'other', tags: {}, time: '2023-11-14T22:13:20Z', fields: { v: 1.5 } },
    ]);
    assert.equal(await exported({ db }), before);
  });
});
