import assert from 'node:assert/strict';
import { DateTime } from 'luxon';
import { Calendar, SCALES } from '../../src/time/calendar.ts';
import { parseDuration } from '../../src/time/duration.ts';
import { formatTime } from '../../src/time/format-time.ts';
import { gridOf } from '../../src/time/grid.ts';
import { DAY, HOUR } from '../../src/time/units.ts';
import { Zone } from '../../src/time/zone.ts';
import { Random } from '../support/random.ts';

const ZONES = [
  'UTC',
  'Europe/Prague',
  'Asia/Kathmandu',
  'Australia/Lord_Howe',
  'America/Sao_Paulo',
  'America/St_Johns',
  'Pacific/Apia',
  'America/Havana',
];
const micros = (iso) => Date.parse(iso) * 1000;

// Each row: the rule, the zone, the bucket size, a time, and the edges of its bucket.
const cases = [
  [
    'a day of 25 hours',
    'Europe/Berlin',
    '1d',
    '2025-10-26T22:30Z',
    '2025-10-26T00:00:00+02:00',
    '2025-10-27T00:00:00+01:00',
  ],
  [
    'the repeated hour, first time',
    'Europe/Berlin',
    '1h',
    '2025-10-26T00:30Z',
    '2025-10-26T02:00:00+02:00',
    '2025-10-26T02:00:00+01:00',
  ],
  [
    'the repeated hour, second time',
    'Europe/Berlin',
    '1h',
    '2025-10-26T01:30Z',
    '2025-10-26T02:00:00+01:00',
    '2025-10-26T03:00:00+01:00',
  ],
  [
    'six hours keep to the wall clock',
    'Europe/Prague',
    '6h',
    '2024-03-31T02:00Z',
    '2024-03-31T00:00:00+01:00',
    '2024-03-31T06:00:00+02:00',
  ],
  [
    'a day without a midnight',
    'America/Sao_Paulo',
    '1d',
    '2017-10-15T12:00Z',
    '2017-10-15T01:00:00-02:00',
    '2017-10-16T00:00:00-02:00',
  ],
  [
    'a day with two midnights',
    'America/Havana',
    '1d',
    '2023-11-05T05:30Z',
    '2023-11-05T00:00:00-04:00',
    '2023-11-06T00:00:00-05:00',
  ],
  [
    'a day that was left out',
    'Pacific/Apia',
    '1d',
    '2011-12-30T09:00Z',
    '2011-12-29T00:00:00-10:00',
    '2011-12-31T00:00:00+14:00',
  ],
  [
    'a quarter-hour zone',
    'Asia/Kathmandu',
    '1h',
    '2025-01-01T00:00Z',
    '2025-01-01T05:00:00+05:45',
    '2025-01-01T06:00:00+05:45',
  ],
  ['weeks start on Monday', 'UTC', '1w', '1970-01-01T00:00Z', '1969-12-29T00:00:00Z', '1970-01-05T00:00:00Z'],
  ['multiples count from 1970', 'UTC', '2d', '1969-12-31T00:00Z', '1969-12-30T00:00:00Z', '1970-01-01T00:00:00Z'],
  [
    'quarters before 1970',
    'UTC+2',
    '3mo',
    '1958-05-05T00:00Z',
    '1958-04-01T00:00:00+02:00',
    '1958-07-01T00:00:00+02:00',
  ],
];

describe('grids', () => {
  for (const [rule, name, every, time, ...edges] of cases) {
    it(rule, () => {
      const zone = Zone.named(name);
      const grid = gridOf(parseDuration(every), zone);
      const start = grid.floor(micros(time));
      assert.deepEqual([formatTime(start, zone), formatTime(grid.next(start), zone)], edges);
    });
  }

  for (const name of ZONES) {
    it(`nests each period in its parent around every clock change of ${name}`, () => {
      const random = new Random(1);
      const calendar = new Calendar(Zone.named(name));
      const changes = [micros('1685-01-02'), micros('2254-12-30')];
      for (let at = micros('1985-01-01'); (at = calendar.zone.changeBetween(at, micros('2030-01-01')));)
        changes.push(at);
      for (const time of changes.flatMap((at) => [
        at - 1,
        at,
        at + random.below(2 * HOUR) - HOUR,
        at + random.below(2 * DAY) - DAY,
      ])) {
        const offset = DateTime.fromMillis(Math.floor(time / 1000), { zone: name }).offset;
        assert.ok(Math.abs(calendar.zone.offsetAt(time) - offset * 60e6) < 1e6);
        let parent = { start: -Infinity, end: Infinity };
        for (const scale of SCALES.slice(1)) {
          const period = calendar.periodAt(scale, time);
          assert.ok(
            parent.start <= period.start && period.start <= time && time < period.end && period.end <= parent.end,
            `${scale} at ${time}`,
          );
          assert.deepEqual(calendar.periodAt(scale, period.end - 1), period);
          parent = period;
        }
      }
    });
  }
});
