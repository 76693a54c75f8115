import assert from 'node:assert/strict';
import { Schedule } from '../../src/sources/schedule.ts';
import { formatTime } from '../../src/time/format-time.ts';
import { HOUR, MINUTE, SECOND } from '../../src/time/units.ts';
import { UTC, Zone } from '../../src/time/zone.ts';
import { eventually } from '../support/process.ts';

const prague = Zone.named('Europe/Prague');
const SPRING = Date.parse('2024-03-31T00:00Z') * 1000;
const AUTUMN = Date.parse('2024-10-27T00:00Z') * 1000;

const cases = [
  [
    'an interval runs through the repeated hour',
    '*/30 * * * *',
    AUTUMN,
    ['02:00+02', '02:30+02', '02:00+01', '02:30+01'],
  ],
  ['an hourly run is not doubled in spring', '0 * * * *', SPRING, ['01:00+01', '03:00+02']],
  ['an hourly run comes in both repeated hours', '15 * * * *', AUTUMN, ['02:15+02', '02:15+01']],
  ['a repeated time of day runs once', '30 2 * * *', AUTUMN, ['02:30+02']],
  ['a skipped time of day runs right after the change', '20 30 2 * * *', SPRING, ['03:00+02']],
  ['a time after the change is not moved', '30 3 * * sun', SPRING, ['03:30+02']],
] as const;

describe('a schedule', () => {
  for (const [rule, expression, from, expected] of cases) {
    it(rule, async () => {
      const schedule = new Schedule(expression);
      const runs = [];
      for (let time = from; time < from + 2 * HOUR; time += SECOND) {
        if (schedule.isDue(time, prague)) runs.push(formatTime(time, prague).replace(/.*T(.{5}):..(...).*/, '$1$2'));
      }
      await schedule.stop();
      assert.deepEqual(runs, expected);
    });
  }

  it('goes on after the clock is set back', async () => {
    const schedule = new Schedule('0 * * * * *');
    const readings = [AUTUMN - 1000, AUTUMN - 1000, AUTUMN - 1000, AUTUMN - HOUR - 1000, AUTUMN - HOUR - 1000];
    let runs = 0;
    schedule.start(
      () => readings.shift() ?? AUTUMN - HOUR + MINUTE / 2,
      () => UTC,
      () => runs++,
    );
    await eventually(() => assert.equal(runs, 1), 5000).finally(() => schedule.stop());
  });
});
