import { Stat, type Summaries } from '../rollup/summaries.ts';

/** A way to write a stat that packs smaller. It may use only the stats that are stored before it. */
export interface ShortForm {
  shorten(value: number, summaries: Summaries, row: number): number;
  restore(short: number, summaries: Summaries, row: number): number;
}

/** Of the squared distances. Further digits are rounding noise, and would take most of their space. */
const SQUARE_DIGITS = 12;
const OTHER_DIGITS = 14;

function rounded(value: number, digits: number): number {
  return Number(value.toPrecision(digits));
}

const bits = new DataView(new ArrayBuffer(8));

/** The weight of the last bit of a row's sum, from its exponent, since `Math.log2` may differ between machines. */
function lastBitOfSum(summaries: Summaries, row: number): number {
  bits.setFloat64(0, summaries.get(row, Stat.Sum));
  bits.setUint32(0, bits.getUint32(0) & 0x7ff0_0000);
  bits.setUint32(4, 0);
  return bits.getFloat64(0) * Number.EPSILON || 1;
}

/** What an integral is if the points are evenly spaced. `lastShare` is how much of the last value it leaves out. */
function evenIntegral(summaries: Summaries, row: number, lastShare: number): number {
  const steps = summaries.get(row, Stat.Count) - 1;
  if (steps < 1) return 0;
  const gap = (summaries.get(row, Stat.LastTime) - summaries.get(row, Stat.FirstTime)) / steps;
  const leftOut = lastShare * summaries.get(row, Stat.Last) + (1 - lastShare) * summaries.get(row, Stat.First);
  return (summaries.sum(row) - leftOut) * gap;
}

const INTEGRALS = [
  [Stat.LinearIntegral, 0.5],
  [Stat.StepIntegral, 1],
] as const;

/** Zero stands for the integral of evenly spaced points. */
function integralForm(lastShare: number): ShortForm {
  return {
    shorten: (value, summaries, row) => (value === evenIntegral(summaries, row, lastShare) ? 0 : value),
    restore: (short, summaries, row) => short || evenIntegral(summaries, row, lastShare),
  };
}

export const SHORT_FORMS = new Map<Stat, ShortForm>([
  [
    Stat.SumError,
    {
      shorten: (value, summaries, row) => value / lastBitOfSum(summaries, row),
      restore: (short, summaries, row) => short * lastBitOfSum(summaries, row),
    },
  ],
  [
    Stat.SquareSum,
    {
      // Times their count, the squared distances of decimals are a decimal.
      shorten: (value, summaries, row) => rounded(value * summaries.get(row, Stat.Count), SQUARE_DIGITS),
      restore: (short, summaries, row) => short / summaries.get(row, Stat.Count),
    },
  ],
  ...INTEGRALS.map(([stat, lastShare]) => [stat, integralForm(lastShare)] as const),
]);

/** Takes the rounding noise out of a row that is about to be sealed, so that its short forms apply. */
export function removeNoise(summaries: Summaries, row: number): void {
  const count = summaries.get(row, Stat.Count);
  const set = (stat: Stat, value: number): void => void (summaries.data[row * Stat.Width + stat] = value);
  const roundUnlessWhole = (value: number): number => (Number.isInteger(value) ? value : rounded(value, OTHER_DIGITS));
  if (count === 0) return;
  const squares = rounded(summaries.get(row, Stat.SquareSum) * count, SQUARE_DIGITS);
  if (Number.isFinite(squares)) set(Stat.SquareSum, squares / count);
  set(Stat.Increase, roundUnlessWhole(summaries.get(row, Stat.Increase)));
  for (const [stat, lastShare] of INTEGRALS) {
    const [value, even] = [summaries.get(row, stat), evenIntegral(summaries, row, lastShare)];
    set(stat, Math.abs(value - even) <= Math.abs(value) * 10 ** -OTHER_DIGITS ? even : roundUnlessWhole(value));
  }
}
