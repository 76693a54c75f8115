import { Stat, Summaries } from '../rollup/summaries.ts';
import type { Period } from '../time/calendar.ts';

/** The stored numbers of a summary, in stored order, with their names in JSON. */
export const STORED_STATS = [
  { stat: Stat.Count, name: 'count', isTime: false },
  { stat: Stat.FirstTime, name: 'firstTime', isTime: true },
  { stat: Stat.LastTime, name: 'lastTime', isTime: true },
  { stat: Stat.First, name: 'first', isTime: false },
  { stat: Stat.Last, name: 'last', isTime: false },
  { stat: Stat.Sum, name: 'sum', isTime: false },
  { stat: Stat.SumError, name: 'sumError', isTime: false },
  { stat: Stat.Min, name: 'min', isTime: false },
  { stat: Stat.MinTime, name: 'minTime', isTime: true },
  { stat: Stat.Max, name: 'max', isTime: false },
  { stat: Stat.MaxTime, name: 'maxTime', isTime: true },
  { stat: Stat.SquareSum, name: 'squareSum', isTime: false },
  { stat: Stat.LinearIntegral, name: 'linearIntegral', isTime: false },
  { stat: Stat.StepIntegral, name: 'stepIntegral', isTime: false },
  { stat: Stat.Increase, name: 'increase', isTime: false },
  { stat: Stat.LongestGap, name: 'longestGap', isTime: false },
] as const satisfies readonly { stat: Stat; name: string; isTime: boolean }[];

export type StoredStat = (typeof STORED_STATS)[number];

/** One stat of every row, with times counted from the row's start. Rows that count nothing give 0. */
export function readStatColumn(summaries: Summaries, stored: StoredStat, out: Float64Array): Float64Array {
  const { stat, isTime } = stored;
  for (let row = 0; row < out.length; row++) {
    const value = summaries.get(row, stat);
    out[row] = summaries.get(row, Stat.Count) === 0 ? 0 : isTime ? value - summaries.get(row, Stat.Start) : value;
  }
  return out;
}

/** The first and last text of every row, in pairs. */
export function readTextPairs({ texts, length }: Summaries): string[] | undefined {
  return texts && Array.from({ length: 2 * length }, (_, n) => texts[n] ?? '');
}

/** The reverse of `readStatColumn`, into a transient table; `column` is called once for each of `STORED_STATS`, in order. */
export function summariesFrom(
  periods: readonly Period[],
  column: (stored: StoredStat, soFar: Summaries) => ArrayLike<number>,
): Summaries {
  const summaries = Summaries.transient(periods.length);
  const { data } = summaries;
  for (const { start, end } of periods) summaries.addRow(start, end);
  for (const stored of STORED_STATS) {
    const values = column(stored, summaries);
    const { stat, isTime } = stored;
    for (let row = 0, at = 0; row < periods.length; row++, at += Stat.Width) {
      data[at + stat] = isTime ? values[row]! + data[at + Stat.Start]! : values[row]!;
    }
  }
  for (let row = 0; row < periods.length; row++) summaries.restoreOffsetSum(row);
  return summaries;
}
