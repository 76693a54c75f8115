import type { Series } from '../engine/catalog.ts';
import { type Column, floats, sameTimes } from '../model/column.ts';
import { blankCells, mergedOrder, pickCells, pickNumbers, sliceCells } from './cells.ts';
import type { Cells } from './model.ts';

/** Points side by side: a row for each series and time at which one of the fields has a value. */
export interface Rows {
  readonly times: Float64Array;
  /** One for each field asked for. A text field without a value in these rows may come as numbers, all `NaN`. */
  readonly columns: readonly Cells[];
  /** One for all rows, or one for each. */
  readonly series: Series | readonly Series[];
}

export function seriesAt({ series }: Rows, row: number): Series {
  return 'id' in series ? series : series[row]!;
}

/** Every time in either sorted list, once. */
export function unionOfTimes(a: Float64Array, b: Float64Array): Float64Array {
  const union = floats(a.length + b.length);
  let count = 0;
  for (let left = 0, right = 0; left < a.length || right < b.length;) {
    const time = right === b.length || (left < a.length && a[left]! <= b[right]!) ? a[left++]! : b[right++]!;
    if (count === 0 || union[count - 1] !== time) union[count++] = time;
  }
  return union.subarray(0, count);
}

export function alignColumns(series: Series, fields: readonly Column[]): Rows {
  let times = fields[0]?.times ?? floats(0);
  for (const field of fields) if (!sameTimes(times, field.times)) times = unionOfTimes(times, field.times);
  const columns = fields.map(({ times: own, values }) => {
    if (own.length === times.length) return values;
    const cells = blankCells(times.length, !(values instanceof Float64Array));
    for (let row = 0, at = 0; at < own.length; row++) if (times[row] === own[at]) cells[row] = values[at++]!;
    return cells;
  });
  return { times, columns, series };
}

export function pickRows({ times, columns, series }: Rows, rows: ArrayLike<number>): Rows {
  return {
    times: pickNumbers(times, rows),
    columns: columns.map((cells) => pickCells(cells, rows)),
    series: 'id' in series ? series : Array.from(rows, (row) => series[row]!),
  };
}

export function sliceRows({ times, columns, series }: Rows, from: number, to: number): Rows {
  return {
    times: times.subarray(from, to),
    columns: columns.map((cells) => sliceCells(cells, from, to)),
    series: 'id' in series ? series : series.slice(from, to),
  };
}

export function reverseRows({ times, columns, series }: Rows): Rows {
  return {
    times: times.toReversed(),
    columns: columns.map((cells) => cells.toReversed()),
    series: 'id' in series ? series : series.toReversed(),
  };
}

function joinCells(parts: readonly Cells[], length: number): Cells {
  const isText = parts.some((part) => !(part instanceof Float64Array));
  const joined = blankCells(length, isText);
  let at = 0;
  for (const part of parts) {
    if (joined instanceof Float64Array) joined.set(part as Float64Array, at);
    else if (!(part instanceof Float64Array)) part.forEach((text, n) => (joined[at + n] = text));
    at += part.length;
  }
  return joined;
}

/** Merges the rows of single series, each in the order asked for. Rows of one time keep the order of `parts`. */
export function mergeRows(parts: readonly Rows[], descending = false): Rows {
  if (parts.length === 1) return parts[0]!;
  const lengths = parts.map(({ times }) => times.length);
  const length = lengths.reduce((a, b) => a + b);
  const join = (cellsOf: (part: Rows) => Cells): Cells => joinCells(parts.map(cellsOf), length);
  const times = join((part) => part.times) as Float64Array;
  const columns = parts[0]!.columns.map((_, n) => join((part) => part.columns[n]!));
  const series: Series[] = [];
  for (const part of parts) for (let row = 0; row < part.times.length; row++) series.push(seriesAt(part, row));
  return pickRows({ times, columns, series }, mergedOrder(times, lengths, descending));
}
