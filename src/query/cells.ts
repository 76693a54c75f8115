import { floats } from '../model/column.ts';
import type { Cells } from './model.ts';

export type WritableCells = Float64Array | (string | undefined)[];

/** Cells that hold no value yet. */
export function blankCells(length: number, isText: boolean): WritableCells {
  return isText ? Array.from<string | undefined>({ length }) : floats(length).fill(NaN);
}

export function sliceCells(cells: Cells, from: number, to: number): Cells {
  if (from === 0 && to === cells.length) return cells;
  return cells instanceof Float64Array ? cells.subarray(from, to) : cells.slice(from, to);
}

export function pickNumbers(numbers: Float64Array, rows: ArrayLike<number>): Float64Array {
  const picked = floats(rows.length);
  for (let n = 0; n < rows.length; n++) picked[n] = numbers[rows[n]!]!;
  return picked;
}

export function pickCells(cells: Cells, rows: ArrayLike<number>): Cells {
  return cells instanceof Float64Array ? pickNumbers(cells, rows) : Array.from(rows, (row) => cells[row]);
}

/** The rows of several runs, each in time order, as indexes into the runs laid end to end. Ties keep their order. */
export function mergedOrder(times: Float64Array, runLengths: readonly number[], descending = false): Uint32Array {
  const sign = descending ? -1 : 1;
  let order = new Uint32Array(times.length).map((_, n) => n);
  let merged = new Uint32Array(times.length);
  let ends = 0;
  let bounds = [0, ...runLengths.map((length) => (ends += length))];
  while (bounds.length > 2) {
    for (let run = 0; run < bounds.length - 1; run += 2) {
      const middle = bounds[run + 1]!;
      const end = bounds[run + 2] ?? middle;
      for (let at = bounds[run]!, left = at, right = middle; at < end; at++) {
        const isLeft = right === end || (left < middle && sign * times[order[left]!]! <= sign * times[order[right]!]!);
        merged[at] = order[isLeft ? left++ : right++]!;
      }
    }
    bounds = bounds.filter((_, n, all) => n % 2 === 0 || n === all.length - 1);
    [order, merged] = [merged, order];
  }
  return order;
}
