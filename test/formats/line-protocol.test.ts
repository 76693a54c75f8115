import assert from 'node:assert/strict';
import * as fc from 'fast-check';
import { lineFormatter } from '../../src/formats/line-protocol/format.ts';
import { parseLines, parseSeriesKey, wholeLinesLength } from '../../src/formats/line-protocol/parse.ts';
import { pointsOf } from '../../src/model/batch.ts';
import { LIMITS } from '../../src/model/limits.ts';
import { seriesName } from '../../src/model/series-key.ts';
import { linesOfBatch } from './batch-lines.ts';
import { fieldNames, seriesNames, times, typedValues } from './line-arbitraries.ts';
import { naiveParse } from './naive-lines.ts';

const RUNS = { seed: 11, numRuns: 1500 };
const NOW = 1_700_000_000_000_000;

const parse = (text, precision = 'ns') => parseLines(Buffer.from(text), { precision, now: NOW });
const read = (text, precision) => [...pointsOf(parse(text, precision).batch)];
const reasons = (text, precision) => parse(text, precision).errors.map(({ reason }) => reason);

/** In the naive parser's form. */
function described({ batch, errors, lineOf }) {
  const points = [];
  const used = new Set();
  for (let at = 0; at < batch.rows.length;) {
    const { series, shape } = batch.layouts[batch.rows[at + 1]];
    used.add(batch.rows[at + 1]);
    const fields = shape.types.map((type, n) => {
      const stored = batch.rows[at + 2 + n];
      return [shape.fields[n], [type, { string: batch.texts[stored], boolean: stored === 1 }[type] ?? stored]];
    });
    points.push({ line: lineOf(points.length), key: series.key, time: batch.rows[at], fields });
    at += 2 + fields.length;
  }
  assert.equal(points.length, batch.rowCount);
  assert.equal(used.size, batch.layouts.length);
  return { points, badLines: errors.map(({ line }) => line) };
}

const choice = (words) => fc.constantFrom(...words.split('|'));
const field = fc
  .tuple(
    choice('v|v|w|value|valuf|time|a\\ b|temperature|q\\"'),
    choice('1|-2.50|.5|5.|1e3|-0|7i|-0i|7u|t|FALSE|"a"|""|"a\nb, c=\\"d\\\\"|0.30000000000000004|9007199254740993i'),
  )
  .map((pair) => pair.join('='));
const line = fc
  .tuple(
    choice('m|m|mm|°C|m,a=1|m,a=1,b=2|m,b=2,a=1|m,a=12|m\\ x,k\\,=\\=|# note| m|\ufeffm'),
    fc.array(field, { minLength: 1, maxLength: 3 }),
    choice('| | 1| 1001| 1002| 1000| -1| -1000| 1736066400000| 1736066400000000001|  12 '),
    choice('\n|\n|\r\n|\n\n'),
  )
  .map(([key, fields, time, end]) => `${key} ${fields.join()}${time}${end}`);
const edit = fc.tuple(fc.nat(), fc.nat(2), fc.constantFrom('', ...Array.from(' ,="\\\n\r\t\0#-+.e1i')));
const bodies = fc
  .tuple(fc.array(line, { maxLength: 8 }), fc.array(edit, { maxLength: 5 }))
  .map(([lines, edits]) =>
    edits.reduce(
      (text, [place, cut, added]) => text.slice(0, (place %= text.length + 1)) + added + text.slice(place + cut),
      lines.join(''),
    ),
  );

describe('parsing line protocol', () => {
  it('agrees with a naive parser on good and damaged bodies', async () => {
    const property = fc.property(bodies, choice('ns|ns|ns|us|ms|s|m|h'), (text, precision) => {
      assert.deepEqual(described(parse(text, precision)), naiveParse(text, { precision, now: NOW }));
    });
    await fc.assert(property, { ...RUNS, numRuns: 12_000 });
  });

  it('takes any bytes, and gives a reason for each bad line', async () => {
    const property = fc.property(bodies, fc.array(fc.tuple(fc.nat(), fc.nat(255))), (text, changes) => {
      const bytes = Buffer.from(text);
      for (const [place, byte] of changes) bytes[place % bytes.length] = byte;
      const parsed = parse(bytes);
      assert.ok(parsed.errors.every(({ reason }) => reason !== ''));
      assert.deepEqual([...pointsOf(parsed.batch)], read(linesOfBatch(parsed.batch)));
    });
    await fc.assert(property, RUNS);
  });

  it('rounds numbers correctly', async () => {
    const halfway = fc.bigInt(2n ** 52n, 2n ** 53n - 1n).map((whole) => `${whole}.5`);
    const decimal = fc
      .tuple(fc.bigInt(-(10n ** 24n), 10n ** 24n), fc.integer({ min: 2, max: 25 }), fc.nat(24), fc.nat(8))
      .map(([whole, length, point, zeros]) => {
        const [, sign, digits] = /(-?)(\d+)/.exec(`${whole}`.slice(0, length));
        return point === 0
          ? `${sign}0.${'0'.repeat(zeros)}${digits}`
          : `${sign}${digits.slice(0, point)}.${digits.slice(point)}`;
      });
    const property = fc.property(fc.array(fc.oneof(decimal, halfway), { minLength: 40, maxLength: 40 }), (numbers) => {
      const values = read(numbers.map((number) => `m v=${number}\n`).join('')).map(({ fields }) => fields.v);
      assert.deepEqual(values, numbers.map(Number));
    });
    await fc.assert(property, RUNS);
  });

  const refusals = [
    ['m', /^missing fields$/],
    [',a=b v=1', /^missing measurement$/],
    ['m, v=1', /^missing tag key$/],
    ['m,a= v=1', /^missing tag value$/],
    ['m,a=b=c v=1', /^invalid tag format$/],
    ['m,a=1,a=2 v=1', /^duplicate tags$/],
    ['m,time=1 v=1', /tag cannot be named "time"/],
    ['m time=1', /field cannot be named "time"/],
    ['m v', /^invalid field format$/],
    ['m v=1,,w=2', /^invalid field format$/],
    ['m v="a"b', /^invalid field format$/],
    ['m =1', /^missing field key$/],
    ['m v=', /^missing field value$/],
    ['m v=NaN', /^invalid number$/],
    ['m v=-1u', /^invalid number$/],
    ['m v=1e999', /^invalid float$/],
    ['m v=tRUE', /^invalid boolean$/],
    ['m v="a', /^unbalanced quotes$/],
    ['m v=1 1.5', /^bad timestamp$/],
    ['m v=1 1 2', /^point is invalid$/],
    ['m v=1 9223372036854775806', /^time outside range/],
    ['m a=1,count=9007199254740993i', /"count" is the integer "9007199254740993", past 2\^53/],
    [Buffer.from('m,room=K\xfcche v=1', 'latin1'), /not valid UTF-8/],
    [Buffer.from('m gr\xf6\xdfe=1', 'latin1'), /not valid UTF-8/],
    [Buffer.from('m v="\xe9"', 'latin1'), /"v" is not valid UTF-8/],
    [`m,a=${'x'.repeat(LIMITS.nameBytes + 1)} v=1`, /longer than the limit/],
    [`m v="${'x'.repeat(LIMITS.textBytes + 1)}"`, /"v" is past the limit/],
    [`m ${'v=1,'.repeat(LIMITS.fieldsPerSeries)}v=1`, /more fields than the limit/],
  ];
  for (const [text, reason] of refusals) {
    it(`refuses ${text.toString().slice(0, 40)}, also when its names are known`, () => {
      assert.match(reasons(text).join('|'), reason);
      assert.match(reasons(text).join('|'), reason);
    });
  }

  it('floors nanoseconds exactly, and refuses a point that this would merge with another', () => {
    const text = 'm,a=1,b=2 v=1 1736066400000000999\nn v=2 -1\nm,b=2,a=1 v=3 1736066400000000998\nn v=4 -1';
    const expected = [
      [1_736_066_400_000_000, 1],
      [-1, 2],
      [-1, 4],
    ];
    assert.deepEqual(
      read(text).map(({ time, fields }) => [time, fields.v]),
      expected,
    );
    assert.match(reasons(text).join('|'), /^its time differs .* only below a microsecond[^|]*$/);
  });

  it('lists the first hundred bad lines and counts the rest', () => {
    const { batch, errors, errorCount } = parse('m v=1\nbad\r\n'.repeat(250));
    assert.deepEqual([batch.rowCount, errors.length, errorCount], [250, 100, 250]);
    assert.deepEqual(errors[1], { line: 4, text: 'bad', reason: 'missing fields' });
  });

  it('takes a line at the limit of length and refuses a longer one, wherever it starts', () => {
    for (const before of [0, LIMITS.lineBytes - 3, LIMITS.lineBytes]) {
      for (const extra of [0, 1, 3 * LIMITS.lineBytes]) {
        const long = `m v=2${' '.repeat(LIMITS.lineBytes - 6 + extra)}5`;
        const text = `${'#'.repeat(before)}\nm v=1 4\n${long}\n${long}\nm v=3 6`;
        assert.deepEqual(
          read(text, 'us').map(({ time }) => time),
          extra ? [4, 6] : [4, 5, 5, 6],
        );
        assert.deepEqual(
          reasons(text, 'us').map((reason) => reason.includes('limit of 1048576')),
          extra ? [true, true] : [],
        );
      }
    }
  });

  it('reads a body of many megabytes and more series than it can remember', () => {
    const count = 70_000;
    const padding = 'x'.repeat(700);
    const lines = Array.from({ length: count }, (_, n) => `m,id=${n},p=${padding} v=${n},s="a\n${n}" ${n}\n`);
    const { batch, errorCount, lineOf } = parse(lines.join(''), 'us');
    assert.deepEqual([batch.rowCount, errorCount, lineOf(count - 1)], [count, 0, 2 * count - 1]);
    let n = 0;
    for (const { tags, time, fields } of pointsOf(batch)) {
      assert.deepEqual([tags.id, time, fields], [`${n}`, n, { v: n, s: `a\n${n++}` }]);
    }
  });

  it('gives the same layouts in every request, and one shape to many series', () => {
    const first = parse('fan,id=1 rpm=1\nfan,id=2 rpm=2\nfan,id=1 on=t').batch.layouts;
    const second = parse('fan,id=1 on=f\nfan,id=2 rpm=3\nfan,id=1 rpm=4').batch.layouts;
    first.forEach((layout, n) => assert.equal(layout, second[2 - n]));
    assert.equal(first[0].shape, first[1].shape);
    assert.equal(first[0].series, first[2].series);
  });

  it('reads the same when a stream is cut at whole lines', async () => {
    const property = fc.property(bodies, fc.nat(), (text, place) => {
      const bytes = Buffer.from(text);
      const length = wholeLinesLength(bytes.subarray(0, place % (bytes.length + 1)));
      const parts = [bytes.subarray(0, length), bytes.subarray(length)];
      assert.deepEqual(
        parts.flatMap((part) => read(part, 'us')),
        read(bytes, 'us'),
      );
      assert.equal(parse(parts[0], 'us').errorCount + parse(parts[1], 'us').errorCount, parse(bytes, 'us').errorCount);
    });
    await fc.assert(property, RUNS);
    assert.equal(wholeLinesLength(Buffer.from('m v="a\nb"\nm v="c\nd')), 10);
  });
});

describe('writing line protocol', () => {
  it("writes the lines of InfluxDB's export files", () => {
    const line = lineFormatter(seriesName('m', {}), 'v', 'float');
    assert.equal(line(-1, -0) + line(1_736_066_400_000_000, 30), 'm v=-0 -1000\nm v=30 1736066400000000000\n');
  });

  it('writes what reads back bit for bit', async () => {
    const property = fc.property(seriesNames, fieldNames, typedValues, times, (series, name, [type, value], time) => {
      const { batch } = parse(lineFormatter(series, name, type)(time, value));
      assert.deepEqual(batch.layouts, [{ series, shape: { fields: [name], types: [type] } }]);
      assert.deepEqual([batch.rows[0], type === 'string' ? batch.texts[0] : batch.rows[2]], [time, value]);
    });
    await fc.assert(property, RUNS);
  });
});

describe('series keys', () => {
  it('read back as the series that they name', async () => {
    await fc.assert(
      fc.property(seriesNames, (series) => assert.deepEqual(parseSeriesKey(series.key), series)),
      RUNS,
    );
  });

  it('take tags in any order, and bare spaces', () => {
    assert.equal(parseSeriesKey('fan,site=a,name=Fan 1').key, 'fan,name=Fan\\ 1,site=a');
  });

  it('are quoted when they cannot be read', () => {
    assert.throws(() => parseSeriesKey('quote,DAX'), { status: 400, message: /"quote,DAX".*missing tag value/ });
  });
});
