import assert from 'node:assert/strict';
import * as fc from 'fast-check';
import { parseJsonPoints } from '../../src/formats/json-points.ts';
import { batchOf, pointsOf } from '../../src/model/batch.ts';
import { UTC } from '../../src/time/zone.ts';

const NOW = 1_700_000_000_000_000;
const parse = (text) => parseJsonPoints(JSON.parse(text), UTC, NOW, text);
const read = (body) => JSON.parse(JSON.stringify([...pointsOf(parse(JSON.stringify(body)))]));
const good = { measurement: 'dax', fields: { l: 1 } };

describe('JSON points', () => {
  it('gives the points that were sent', async () => {
    const name = fc.constantFrom('a', 'b', '1:a', 'a,b', '7', '__proto__', 'constructor');
    const record = (value, minLength) =>
      fc.array(fc.tuple(name, value), { minLength, maxLength: 3 }).map(Object.fromEntries);
    const value = fc.oneof(fc.double({ noNaN: true, noDefaultInfinity: true }), fc.boolean(), fc.string());
    const point = fc.record({ measurement: name, tags: record(name, 0), time: fc.nat(3), fields: record(value, 1) });
    const property = fc.property(fc.array(point), (points) => {
      const text = JSON.stringify(points);
      const expected = batchOf(JSON.parse(text).map((item) => ({ ...item, time: item.time * 1000 })));
      assert.deepEqual([...pointsOf(parse(text))], [...pointsOf(expected)]);
    });
    await fc.assert(property, { seed: 5, numRuns: 1000 });
  });

  it('takes one object, leaves out what is null, and reads tags as text', () => {
    const tags = { id: 7, on: true, none: null, empty: '' };
    assert.deepEqual(read({ measurement: 'fan', tags, time: null, fields: { rpm: 0, heat: null } }), [
      { measurement: 'fan', tags: { id: '7', on: 'true' }, time: NOW, fields: { rpm: 0 } },
    ]);
  });

  it('gives the same layout in every request', () => {
    assert.equal(parse(JSON.stringify(good)).layouts[0], parse(JSON.stringify([good])).layouts[0]);
  });

  const refusals = [
    [5, /5 is not a point/],
    [{ ...good, timestamp: 1 }, /key "timestamp" is unknown/],
    [{ fields: { l: 1 } }, /no "measurement"/],
    [{ ...good, measurement: 5 }, /measurement 5 is not a string/],
    [{ ...good, measurement: '' }, /measurement "" is empty/],
    [{ measurement: 'dax' }, /no "fields"/],
    [{ ...good, fields: [1] }, /fields \[1\] are not an object/],
    [{ ...good, fields: { l: null } }, /hold no value/],
    [{ ...good, fields: { l: { a: 1 } } }, /field "l" is {"a":1}/],
    [{ ...good, fields: { l: '\ud800' } }, /not valid Unicode/],
    [{ ...good, tags: 'a=b' }, /tags "a=b" are not an object/],
    [{ ...good, tags: { a: ['b'] } }, /tag "a" is \["b"\]/],
    [{ ...good, time: 'yesterdayish' }, /"yesterdayish"/],
    [{ ...good, time: true }, /time true is not a time/],
  ];
  for (const [item, cause] of refusals) {
    it(`refuses ${JSON.stringify(item)}, naming the item`, () => {
      assert.throws(() => read([good, item]), { status: 400, message: new RegExp(`^Item 2 of 2: .*${cause.source}`) });
    });
  }

  it('refuses an integer that lost digits, and takes a large float', () => {
    const point = (number) => `{"measurement":"m","fields":{"s":"\\"100000000000000000001","n":${number}}}`;
    assert.throws(() => parse(point('9007199254740993')), /field "n" is the integer "9007199254740993"/);
    assert.throws(() => parse(point('1e999')), /only finite numbers/);
    for (const number of ['9007199254740992', '6.02e23', '100000000000000000000']) {
      assert.equal(parse(point(number)).rows[3], Number(number));
    }
  });

  it('refuses points that differ only below a microsecond', () => {
    const at = (...fractions) => fractions.map((digits) => ({ ...good, time: `2025-01-05T08:00:00.${digits}Z` }));
    assert.throws(() => read(at('000001', '000001200')), /Item 2 of 2: .*\.000001200Z.*below a microsecond/);
    assert.equal(read(at('0000012', '000001200', '000002300')).length, 3);
  });
});
