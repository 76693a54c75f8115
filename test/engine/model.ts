import assert from 'node:assert/strict';
import { Stat } from '../../src/rollup/summaries.ts';

/** Every stat of `[time, value]` pairs in time order, worked out the obvious way. */
export function naiveStats(points) {
  const values = points.map(([, value]) => value);
  const edges = {
    count: points.length,
    first: values[0],
    last: values.at(-1),
    firstTime: points[0][0],
    lastTime: points.at(-1)[0],
  };
  if (typeof values[0] === 'string') return edges;
  const total = (numbers) => numbers.reduce((sum, number) => sum + number, 0);
  const steps = points.slice(1).map(([time, to], n) => ({ gap: time - points[n][0], from: points[n][1], to }));
  const [min, max, sum] = [Math.min(...values), Math.max(...values), total(values)];
  return {
    ...edges,
    sum,
    min,
    max,
    minTime: points[values.indexOf(min)][0],
    maxTime: points[values.indexOf(max)][0],
    squareSum: total(values.map((value) => (value - sum / values.length) ** 2)),
    linearIntegral: total(steps.map(({ gap, from, to }) => (gap * (from + to)) / 2)),
    stepIntegral: total(steps.map(({ gap, from }) => gap * from)),
    increase: total(steps.map(({ from, to }) => (to >= from ? to - from : to))),
    longestGap: Math.max(0, ...steps.map(({ gap }) => gap)),
  };
}

const EXACT = {
  count: Stat.Count,
  firstTime: Stat.FirstTime,
  lastTime: Stat.LastTime,
  min: Stat.Min,
  max: Stat.Max,
  minTime: Stat.MinTime,
  maxTime: Stat.MaxTime,
  longestGap: Stat.LongestGap,
};
const ROUNDED = {
  squareSum: Stat.SquareSum,
  linearIntegral: Stat.LinearIntegral,
  stepIntegral: Stat.StepIntegral,
  increase: Stat.Increase,
};

export function assertClose(got, want, message, digits = 11) {
  assert.ok(Math.abs(got - want) <= 10 ** -digits * Math.abs(want), `${message}: ${got}, not ${want}`);
}

/** The values must be positive, so that the naive sums lose no digits. */
export function assertRow(summaries, row, points, message = '') {
  const want = naiveStats(points);
  assert.deepEqual([summaries.first(row), summaries.last(row)], [want.first, want.last], message);
  for (const [name, stat] of Object.entries(EXACT))
    if (name in want) assert.equal(summaries.get(row, stat), want[name], `${message} ${name}`);
  if (summaries.texts) return;
  assertClose(summaries.sum(row), want.sum, `${message} sum`);
  for (const [name, stat] of Object.entries(ROUNDED))
    assertClose(summaries.get(row, stat) + 1e-6, want[name] + 1e-6, `${message} ${name}`);
}
