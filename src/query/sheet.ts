import { lowerBound } from '../model/column.ts';
import type { Range } from '../model/range.ts';
import type { WritableCells } from './cells.ts';
import type { Aggregate } from './model.ts';
import type { Intervals } from './spans.ts';

export const enum CellState {
  /** No data: a fill may give it a value. */
  Empty,
  /** Its data survives only in a summary that does not fit, so no fill may stand in. */
  Expired,
  /** From here on, the cell makes its row appear whatever the fill. This one has points, but the curve has no value. */
  OffCurve,
  /** `maxGap` stopped the curve. */
  Stopped,
  /** Worked out from data; the value may still be none, as the deviation of one point is. */
  Known,
}

/** One output column for the groups of a slice: group `g`'s span `n` is at `g * spans + n`. */
export interface Sheet<A extends Aggregate = Aggregate> {
  readonly field: string;
  readonly aggregate: A;
  readonly cells: WritableCells;
  readonly states: Uint8Array;
}

export function setKnown({ cells, states }: Sheet, at: number, value: number | string): void {
  (cells as (number | string)[])[at] = value;
  states[at] = CellState.Known;
}

/** Marks the empty cells of one group, starting at `base`, whose spans overlap summaries that were left out. */
export function markExpired({ states }: Sheet, base: number, spans: Intervals, cuts: readonly Range[]): void {
  const { starts, ends } = spans;
  for (const { start, end } of cuts) {
    for (let n = lowerBound(ends, start + 1); n < starts.length && starts[n]! < end; n++) {
      states[base + n] ||= CellState.Expired;
    }
  }
}

export function byField<S extends Sheet>(sheets: readonly S[]): Map<string, S[]> {
  return Map.groupBy(sheets, ({ field }) => field);
}
