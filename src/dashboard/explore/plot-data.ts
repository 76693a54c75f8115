import uPlot from 'uplot';
import type { Row } from '../api/types.ts';
import { parseTime } from '../steps.ts';
import type { Answer } from './answer.ts';

/** Each line has these columns, after the one of times. A candle's `value` is its last. */
export const PARTS = ['value', 'min', 'max', 'first'] as const;

export const columnOf = (line: number, part: (typeof PARTS)[number]): number =>
  1 + line * PARTS.length + PARTS.indexOf(part);

/** A pause is a gap once it is nearly twice the usual one, so one missing reading shows and jitter does not. */
function longestPause(times: readonly number[]): number {
  const pauses = Float64Array.from(times.slice(1), (time, n) => time - times[n]!).sort();
  return 1.9 * (pauses[Math.floor(0.9 * (pauses.length - 1))] ?? Infinity);
}

function tableOf(rows: readonly Row[], { step, aggregates }: Answer): uPlot.AlignedData {
  const places = PARTS.map((part) => (part === 'value' ? 1 : aggregates.indexOf(part, 1) + 1));
  const rowTimes = rows.map(([time]) => parseTime(time));
  // Empty buckets come as rows of nulls, but between points a null has to be put in.
  const limit = step ? Infinity : longestPause(rowTimes);
  const times: number[] = [];
  const columns = places.map((): (number | null)[] => []);
  const add = (time: number, row?: Row): void => {
    times.push(time);
    for (const [n, place] of places.entries()) {
      const value = place > 0 ? row?.[place] : null;
      columns[n]!.push(value == null ? null : Number(value));
    }
  };
  for (const [n, time] of rowTimes.entries()) {
    if (n > 0 && time - rowTimes[n - 1]! > limit) add((time + rowTimes[n - 1]!) / 2);
    add(time, rows[n]);
  }
  return [times, ...columns];
}

/** A null is a gap; an undefined is a time that only other lines have. */
export function plotData(answer: Answer): uPlot.AlignedData {
  return uPlot.join(answer.rows.map((rows) => tableOf(rows, answer)));
}

/** The places of values with a gap on both sides, which no line would show. */
export function lonePlaces(values: ArrayLike<number | null | undefined>): number[] {
  const own = Array.from(values, (_, n) => n).filter((n) => values[n] !== undefined);
  return own.filter((n, k) => values[n] !== null && values[own[k - 1]!] == null && values[own[k + 1]!] == null);
}
