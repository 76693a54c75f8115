import { type Column, floats } from '../model/column.ts';

/**
 * The numbers of one row, by their place in it. Integrals are value times microseconds and, like `increase`, cover
 * the stretch from the first point to the last; appending adds the bridge between neighbours.
 */
export const enum Stat {
  /** The period or bucket that the row stands for. */
  Start,
  End,
  Count,
  /** The sum is `Sum + SumError`: the second holds what rounding took from the first. */
  Sum,
  SumError,
  Min,
  MinTime,
  Max,
  MaxTime,
  First,
  FirstTime,
  Last,
  LastTime,
  /** Of value minus first value. It keeps the mean's low digits, which the variance of large, close values needs. */
  OffsetSum,
  /** Of the distances from the mean. */
  SquareSum,
  LinearIntegral,
  StepIntegral,
  Increase,
  /** The longest time between two neighbouring points. */
  LongestGap,
  /** How many numbers a row has. */
  Width,
}

const NO_ROWS = new Float64Array(0);

/** What rounding took from `sum`, the result of `a + b`. */
function roundingError(a: number, b: number, sum: number): number {
  const bPart = sum - a;
  return a - (sum - bPart) + (b - bPart);
}

/** The leading 26 bits of a double. */
function upperHalf(value: number): number {
  const scaled = value * (2 ** 27 + 1);
  return scaled - (scaled - value);
}

/** A counter that falls has restarted from zero. */
export function counterStep(from: number, to: number): number {
  return to >= from ? to - from : to;
}

/**
 * The `stats` view's summaries of one field, a row a period, in one flat array. Of equal minima or maxima the
 * earliest is kept. A text field has only counts, first and last.
 */
export class Summaries {
  /** Row `r` starts at `r * Stat.Width`. Replaced when the table grows. */
  data: Float64Array;
  length = 0;
  /** For a text field: the first value of row `r` at `2 * r`, its last at `2 * r + 1`. */
  texts: string[] | undefined = undefined;

  constructor(capacity = 0) {
    this.data = capacity ? new Float64Array(capacity * Stat.Width) : NO_ROWS;
  }

  /** For short-lived work: cheap to make, but it shares its memory and so must not go into a cache. */
  static transient(capacity: number): Summaries {
    const summaries = new Summaries();
    summaries.data = floats(capacity * Stat.Width);
    return summaries;
  }

  /** With no room to spare. */
  copy(): Summaries {
    const copy = new Summaries();
    [copy.data, copy.length, copy.texts] = [
      this.data.slice(0, this.length * Stat.Width),
      this.length,
      this.texts?.slice(),
    ];
    return copy;
  }

  /** Empties the table and keeps its memory. */
  clear(): void {
    this.length = 0;
    this.texts = undefined;
  }

  get(row: number, stat: Stat): number {
    return this.data[row * Stat.Width + stat]!;
  }

  sum(row: number): number {
    const sum = this.get(row, Stat.Sum);
    return Number.isFinite(sum) ? sum + this.get(row, Stat.SumError) : sum;
  }

  first(row: number): number | string {
    return this.texts ? this.texts[2 * row]! : this.get(row, Stat.First);
  }

  last(row: number): number | string {
    return this.texts ? this.texts[2 * row + 1]! : this.get(row, Stat.Last);
  }

  /** The first row that ends after `time`. */
  rowFrom(time: number): number {
    let [low, high] = [0, this.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (this.get(middle, Stat.End) <= time) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  /** Adds a row that counts nothing yet, and gives its index. Its other numbers mean nothing until it does. */
  addRow(start: number, end: number): number {
    const at = this.length * Stat.Width;
    if (at === this.data.length) {
      const grown = new Float64Array(Math.max(2 * at, Stat.Width));
      grown.set(this.data);
      this.data = grown;
    }
    this.data[at + Stat.Start] = start;
    this.data[at + Stat.End] = end;
    this.data[at + Stat.Count] = 0;
    return this.length++;
  }

  /** Map and reduce at once: takes in points `from` to `to`, which all come after those that the row has. */
  addPoints(row: number, column: Column, from: number, to: number): void {
    if (from >= to) return;
    if (this.get(row, Stat.Count) === 0) return this.setPoints(row, column, from, to);
    scratch.texts = undefined;
    scratch.setPoints(0, column, from, to);
    this.append(row, scratch, 0);
  }

  /** Re-reduces: takes in a summary of the same series whose points all come after those that the row has. */
  append(row: number, source: Summaries, sourceRow: number): void {
    const { data } = this;
    const from = source.data;
    const a = row * Stat.Width;
    const b = sourceRow * Stat.Width;
    if (data[a + Stat.Count]! > 0 && from[b + Stat.Count]! > 0) {
      const gap = from[b + Stat.FirstTime]! - data[a + Stat.LastTime]!;
      const before = data[a + Stat.Last]!;
      const after = from[b + Stat.First]!;
      data[a + Stat.LinearIntegral]! += ((before + after) / 2) * gap;
      data[a + Stat.StepIntegral]! += before * gap;
      data[a + Stat.Increase]! += counterStep(before, after);
      if (gap > data[a + Stat.LongestGap]!) data[a + Stat.LongestGap] = gap;
    }
    this.pool(row, source, sourceRow);
  }

  /**
   * Takes in a summary of any other points, such as another series'. Integrals and increases add up, unbridged. Of
   * two firsts or lasts at one time the larger wins, so the order of pooling does not matter.
   */
  pool(row: number, source: Summaries, sourceRow: number): void {
    const { data } = this;
    const from = source.data;
    const a = row * Stat.Width;
    const b = sourceRow * Stat.Width;
    const countA = data[a + Stat.Count]!;
    const countB = from[b + Stat.Count]!;
    if (countB === 0) return;
    if (countA === 0) {
      for (let stat: number = Stat.Count; stat < (Stat.Width as number); stat++) data[a + stat] = from[b + stat]!;
      if (source.texts) this.setTexts(row, source.texts[2 * sourceRow]!, source.texts[2 * sourceRow + 1]!);
      return;
    }
    const count = (data[a + Stat.Count] = countA + countB);
    const sum = data[a + Stat.Sum]! + from[b + Stat.Sum]!;
    data[a + Stat.SumError]! += from[b + Stat.SumError]! + roundingError(data[a + Stat.Sum]!, from[b + Stat.Sum]!, sum);
    data[a + Stat.Sum] = sum;

    const shift = from[b + Stat.First]! - data[a + Stat.First]!;
    const meanDistance = shift + (from[b + Stat.OffsetSum]! / countB - data[a + Stat.OffsetSum]! / countA);
    data[a + Stat.SquareSum]! += from[b + Stat.SquareSum]! + (meanDistance * meanDistance * countA * countB) / count;
    const earlier = data[a + Stat.FirstTime]! - from[b + Stat.FirstTime]!;
    const startsEarlier = earlier > 0 || (earlier === 0 && source.first(sourceRow) > this.first(row));
    data[a + Stat.OffsetSum]! += from[b + Stat.OffsetSum]! + (startsEarlier ? -shift * countA : shift * countB);
    if (startsEarlier) {
      takeValueAndTime(data, a + Stat.First, from, b + Stat.First);
      if (this.texts) this.texts[2 * row] = source.texts![2 * sourceRow]!;
    }
    const later = from[b + Stat.LastTime]! - data[a + Stat.LastTime]!;
    if (later > 0 || (later === 0 && source.last(sourceRow) > this.last(row))) {
      takeValueAndTime(data, a + Stat.Last, from, b + Stat.Last);
      if (this.texts) this.texts[2 * row + 1] = source.texts![2 * sourceRow + 1]!;
    }
    const belowMin = data[a + Stat.Min]! - from[b + Stat.Min]!;
    if (belowMin > 0 || (belowMin === 0 && from[b + Stat.MinTime]! < data[a + Stat.MinTime]!)) {
      takeValueAndTime(data, a + Stat.Min, from, b + Stat.Min);
    }
    const aboveMax = from[b + Stat.Max]! - data[a + Stat.Max]!;
    if (aboveMax > 0 || (aboveMax === 0 && from[b + Stat.MaxTime]! < data[a + Stat.MaxTime]!)) {
      takeValueAndTime(data, a + Stat.Max, from, b + Stat.Max);
    }
    data[a + Stat.LinearIntegral]! += from[b + Stat.LinearIntegral]!;
    data[a + Stat.StepIntegral]! += from[b + Stat.StepIntegral]!;
    data[a + Stat.Increase]! += from[b + Stat.Increase]!;
    if (from[b + Stat.LongestGap]! > data[a + Stat.LongestGap]!) data[a + Stat.LongestGap] = from[b + Stat.LongestGap]!;
  }

  /** `OffsetSum` is not stored, since the two-part sum holds it. Split in halves, the factors multiply exactly. */
  restoreOffsetSum(row: number): void {
    const [count, first] = [this.get(row, Stat.Count), this.get(row, Stat.First)];
    const [countHigh, firstHigh] = [upperHalf(count), upperHalf(first)];
    const [countLow, firstLow] = [count - countHigh, first - firstHigh];
    const difference =
      this.get(row, Stat.Sum) -
      countHigh * firstHigh -
      countHigh * firstLow -
      countLow * firstHigh -
      countLow * firstLow;
    this.data[row * Stat.Width + Stat.OffsetSum] = difference + this.get(row, Stat.SumError);
  }

  private setTexts(row: number, first: string, last: string): void {
    this.texts ??= [];
    this.texts[2 * row] = first;
    this.texts[2 * row + 1] = last;
  }

  private setPoints(row: number, { times, values }: Column, from: number, to: number): void {
    const { data } = this;
    const at = row * Stat.Width;
    if (values instanceof Float64Array) {
      summarizeNumbers(data, at, times, values, from, to);
    } else {
      data.fill(0, at + Stat.Count, at + Stat.Width);
      data[at + Stat.MinTime] = data[at + Stat.MaxTime] = times[from]!;
      this.setTexts(row, values[from]!, values[to - 1]!);
    }
    data[at + Stat.Count] = to - from;
    data[at + Stat.FirstTime] = times[from]!;
    data[at + Stat.LastTime] = times[to - 1]!;
  }
}

const scratch = new Summaries(1);

/** A value's time lies right behind it in the row. */
function takeValueAndTime(data: Float64Array, at: number, source: Float64Array, sourceAt: number): void {
  data[at] = source[sourceAt]!;
  data[at + 1] = source[sourceAt + 1]!;
}

/** The hot loop of every fold and of every ragged edge. There is at least one point. */
function summarizeNumbers(
  data: Float64Array,
  at: number,
  times: Float64Array,
  values: Float64Array,
  from: number,
  to: number,
): void {
  const first = values[from]!;
  let previous = first;
  let previousTime = times[from]!;
  let sum = first;
  let min = first;
  let max = first;
  let minIndex = from;
  let maxIndex = from;
  let sumError = 0;
  let offsetSum = 0;
  let offsetSquares = 0;
  let leftIntegral = 0;
  let rightIntegral = 0;
  let increase = 0;
  let longestGap = 0;
  for (let i = from + 1; i < to; i++) {
    const value = values[i]!;
    const time = times[i]!;
    const gap = time - previousTime;
    const nextSum = sum + value;
    sumError += roundingError(sum, value, nextSum);
    sum = nextSum;
    if (value < min) {
      min = value;
      minIndex = i;
    }
    if (value > max) {
      max = value;
      maxIndex = i;
    }
    const offset = value - first;
    offsetSum += offset;
    offsetSquares += offset * offset;
    leftIntegral += previous * gap;
    rightIntegral += value * gap;
    // `counterStep` without a branch, which a wandering value would mispredict half of the time.
    increase += value - previous * +(value >= previous);
    if (gap > longestGap) longestGap = gap;
    previous = value;
    previousTime = time;
  }
  data[at + Stat.Sum] = sum;
  data[at + Stat.SumError] = sumError;
  data[at + Stat.Min] = min;
  data[at + Stat.MinTime] = times[minIndex]!;
  data[at + Stat.Max] = max;
  data[at + Stat.MaxTime] = times[maxIndex]!;
  data[at + Stat.First] = first;
  data[at + Stat.Last] = previous;
  data[at + Stat.OffsetSum] = offsetSum;
  data[at + Stat.SquareSum] = Math.max(0, offsetSquares - (offsetSum * offsetSum) / (to - from));
  data[at + Stat.LinearIntegral] = (leftIntegral + rightIntegral) / 2;
  data[at + Stat.StepIntegral] = leftIntegral;
  data[at + Stat.Increase] = increase;
  data[at + Stat.LongestGap] = longestGap;
}
