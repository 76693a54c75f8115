import assert from 'node:assert/strict';
import { formatTime } from '../../src/time/format-time.ts';
import { parseTime } from '../../src/time/parse-time.ts';
import { UTC, Zone } from '../../src/time/zone.ts';

const PRAGUE = Zone.named('Europe/Prague');
const NOW = Date.parse('2025-03-30T12:00Z') * 1000;

const readings = [
  ['2016-08-25T13:15Z', '2016-08-25T13:15:00Z'],
  ['2016-08-25T13:15', '2016-08-25T11:15:00Z'],
  ['2016-08-25 13:15:07.000123456+0530', '2016-08-25T07:45:07.000123Z'],
  ['2016-08-25T13:15 02:00', '2016-08-25T11:15:00Z'],
  ['2016-08-25', '2016-08-24T22:00:00Z'],
  ['2016', '2015-12-31T23:00:00Z'],
  ['2025-10-26T02:30', '2025-10-26T00:30:00Z'],
  ['1969-12-31T23:59:59.5Z', '1969-12-31T23:59:59.500Z'],
  [1472130900000, '2016-08-25T13:15:00Z'],
  ['-1000', '1969-12-31T23:59:59Z'],
  ['now-6h', '2025-03-30T06:00:00Z'],
  ['now-1d', '2025-03-29T13:00:00Z'],
  ['now-1mo', '2025-02-28T13:00:00Z'],
];

const refusals = [
  ['2016-02-30T10:00', /2016-02-30.*not a date/],
  ['2025-03-30T02:30', /clocks skip it/],
  ['2016-08-25T25:00', /not a time of day/],
  ['yesterdayish', /"yesterdayish" is not a time/],
  ['1472130900000000', /outside the years 1685 to 2254/],
  ['now-6 hours', /"6 hours"/],
];

describe('times', () => {
  for (const [input, expected] of readings) {
    it(`reads ${input}`, () => assert.equal(formatTime(parseTime(input, PRAGUE, NOW), UTC), expected));
  }
  for (const [input, message] of refusals)
    it(`refuses ${input}`, () => assert.throws(() => parseTime(input, PRAGUE, NOW), message));

  it('reads back what it prints where the offset had seconds', () => {
    const time = Date.parse('1800-06-01T00:00:01Z') * 1000 + 7;
    assert.equal(parseTime(formatTime(time, PRAGUE), UTC, NOW), time);
  });

  it("never takes the machine's zone", () => {
    for (const name of ['local', 'system', 'default', 'Mars/Olympus']) assert.throws(() => Zone.named(name), /unknown/);
  });
});
