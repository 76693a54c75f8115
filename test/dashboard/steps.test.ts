import assert from 'node:assert/strict';
import * as fc from 'fast-check';
import { floorTo, parseTime, stepFor, STEPS, ticksOf, wholeBuckets } from '../../src/dashboard/steps.ts';
import { parseDuration } from '../../src/time/duration.ts';
import { gridOf } from '../../src/time/grid.ts';
import { Zone } from '../../src/time/zone.ts';

const HOUR_MS = 3_600_000;

describe("the dashboard's steps of time", () => {
  const zones = fc.constantFrom('UTC', 'Europe/Prague', 'Asia/Kathmandu', 'America/New_York');
  const clockChanges = ['2021-03-28T01:00Z', '2021-10-31T01:00Z', '2021-03-14T07:00Z', '2021-11-07T06:00Z'];
  const times = fc.oneof(
    fc.integer({ min: Date.UTC(1990, 0), max: Date.UTC(2040, 0) }),
    fc
      .tuple(fc.constantFrom(...clockChanges), fc.integer({ min: -30 * HOUR_MS, max: 30 * HOUR_MS }))
      .map(([change, ms]) => Date.parse(change) + ms),
  );
  const steps = fc.constantFrom(...STEPS);

  it("starts buckets where the service's start", async () => {
    const property = fc.property(times, steps, zones, (time, step, zone) => {
      const grid = gridOf(parseDuration(step.text), Zone.named(zone));
      assert.equal(floorTo(time, step, zone) * 1000, grid.floor(time * 1000));
    });
    await fc.assert(property, { seed: 1, numRuns: 3000 });
  });

  it('widens a range to whole buckets, and never narrows it', async () => {
    const property = fc.property(times, steps, zones, (end, step, zone) => {
      const whole = wholeBuckets({ start: end - 1000, end }, step, zone);
      assert.ok(whole.start <= end - 1000 && whole.end >= end);
      assert.equal(floorTo(whole.end, step, zone), whole.end);
    });
    await fc.assert(property, { seed: 1, numRuns: 3000 });
  });

  it('gives the repeated hour a tick of its own', () => {
    const range = { start: Date.parse('2021-10-30T22:30Z'), end: Date.parse('2021-10-31T02:30Z') };
    const ticks = ticksOf(range, stepFor(range, 5), 'Europe/Prague');
    assert.deepEqual(
      ticks.map((tick) => new Date(tick).getUTCHours()),
      [23, 0, 1, 2],
    );
  });

  it('keeps points apart that are microseconds apart', () => {
    assert.equal(parseTime('1970-01-01T01:00:00.001250+01:00'), 1.25);
  });
});
