import type { Edit } from '../log/entry.ts';
import type { Slots } from '../series.ts';

export const SEGMENT_BITS = 17;
/** Doubles in a segment: 1 MiB. */
export const SEGMENT_WORDS = 1 << SEGMENT_BITS;
export const WORD_MASK = SEGMENT_WORDS - 1;

/**
 * Rows in log order, in memory that the fold's thread shares. A row is its time, a word of two integers, and its
 * values. The first integer is the distance back to the series' previous row, or 0. The second is twice the index of
 * its slots, plus one if no earlier row of the series has a later time.
 */
export interface Segment {
  readonly floats: Float64Array;
  readonly integers: Int32Array;
  readonly slots: Slots[];
  /** A text value is an index into this. */
  readonly texts: string[];
}

/** An edit, and the address that the head had reached by then. */
export type PlacedEdit = Edit & { readonly address: number; readonly position: number };

/** All that is needed to read a head. An address counts words since the head was made. */
export interface HeadContents {
  readonly segments: readonly Segment[];
  /** The address of the first segment. */
  readonly base: number;
  /** Rows before this address have been folded. */
  readonly start: number;
  /** By series id: the address of its newest row. */
  readonly lastRows: Float64Array;
  /** True only if the series has no row before `time`, which spares a read of older data the walk. */
  startsAfter?(series: number, time: number): boolean;
  /** By series id, in log order. */
  readonly edits: ReadonlyMap<number, readonly PlacedEdit[]>;
}

/** Shared memory is freed only once both threads have collected it, so segments are reused instead. */
const spare: ArrayBufferLike[] = [];
const KEPT_SEGMENTS = 20;

export function takeSegment(): Segment {
  const memory = spare.pop() ?? new SharedArrayBuffer(SEGMENT_WORDS * 8);
  return { floats: new Float64Array(memory), integers: new Int32Array(memory), slots: [], texts: [] };
}

export function returnSegment(segment: Segment): void {
  spare.push(segment.floats.buffer);
}

/** Lets go of the spare segments if there are many, as a bulk load leaves them, and says whether it did. */
export function dropSpareSegments(): boolean {
  return spare.length > KEPT_SEGMENTS && spare.splice(0).length > 0;
}
