import { Stat, Summaries } from '../rollup/summaries.ts';
import type { Period } from '../time/calendar.ts';

/** The stored numbers of a summary, in stored order, with their names in JSON. */
export const STORED_STATS = [
  { stat: Stat.Count, name: 'count' },
  { stat: Stat.FirstTime, name: 'firstTime', isTime: true },
  { stat: Stat.LastTime, name: 'lastTime', isTime: true },
  { stat: Stat.First, name: 'first' },
  { stat: Stat.Last, name: 'last' },
  { stat: Stat.Sum, name: 'sum' },
  { stat: Stat.SumError, name: 'sumError' },
  { stat: Stat.Min, name: 'min' },
  { stat: Stat.MinTime, name: 'minTime', isTime: true },
  { stat: Stat.Max, name: 'max' },
  { stat: Stat.MaxTime, name: 'maxTime', isTime: true },
  { stat: Stat.SquareSum, name: 'squareSum' },
  { stat: Stat.LinearIntegral, name: 'linearIntegral' },
  { stat: Stat.StepIntegral, name: 'stepIntegral' },
  { stat: Stat.Increase, name: 'increase' },
  { stat: Stat.LongestGap, name: 'longestGap' },
] as const satisfies readonly { stat: Stat; name: string; isTime?: true }[];

export type StoredStat = (typeof STORED_STATS)[number];

/** One stat of every row, with times counted from the row's start. Rows that count nothing give 0. */
export function readStatColumn(summaries: Summaries, stored: StoredStat, out: Float64Array): Float64Array {
  const isTime = 'isTime' in stored;
  for (let row = 0; row < out.length; row++) {
    const value = summaries.get(row, stored.stat);
    out[row] = summaries.get(row, Stat.Count) === 0 ? 0 : isTime ? value - summaries.get(row, Stat.Start) : value;
  }
  return out;
}

/** The first and last text of every row, in pairs. */
export function readTextPairs({ texts, length }: Summaries): string[] | undefined {
  return texts && Array.from({ length: 2 * length }, (_, n) => texts[n] ?? '');
}

/** The reverse of `readStatColumn`; `column` is called once for each of `STORED_STATS`, in order. */
export function summariesFrom(
  periods: readonly Period[],
  column: (stored: StoredStat) => ArrayLike<number>,
): Summaries {
  const summaries = new Summaries(periods.length);
  const { data } = summaries;
  for (const { start, end } of periods) summaries.addRow(start, end);
  for (const stored of STORED_STATS) {
    const values = column(stored);
    const isTime = 'isTime' in stored;
    for (let row = 0, at = 0; row < periods.length; row++, at += Stat.Width) {
      data[at + stored.stat] = isTime ? values[row]! + data[at + Stat.Start]! : values[row]!;
    }
  }
  for (let row = 0; row < periods.length; row++) summaries.restoreOffsetSum(row);
  return summaries;
}
