import type { Digest } from '../rollup/digest.ts';
import type { Period } from '../time/calendar.ts';
import type { Run } from './run.ts';
import { EMPTY_TABLE, type Table } from './table.ts';

/*
 * A series is a tree of documents, one a period. A field is known by its place in the series' list of fields.
 */

/** What outlives the points of a day (later of a month or year) besides its summaries. */
export interface Sketch extends Period {
  /** By field. */
  readonly digests: readonly (Digest | undefined)[];
  /** The archive file of each day, by the day's start. */
  readonly archives: Readonly<Record<string, string>>;
}

/** A period's living points, and the sealed summaries of those that expired. The two never overlap. */
export interface Leaf {
  readonly type: 'leaf';
  /** In time order, and apart. */
  readonly runs: readonly Run[];
  readonly sealed: Table;
  readonly sketches: readonly Sketch[];
  /** An earlier document of this period could not be read, so what is here is only what came afterwards. */
  readonly damaged: boolean;
}

/** Rows and bytes for each of `LEVELS`, in pairs. */
export type Usage = readonly number[];

/** What a branch knows of a child besides its summaries. */
export interface Link {
  /** The child's position when this row was made. An older child is not the one that the row describes. */
  readonly position: number;
  readonly usage: Usage;
  /** Something beneath is damaged, so the row's summaries are incomplete. */
  readonly damaged: boolean;
}

/** A row for each child period that holds anything. A document that no branch lists is garbage. */
export interface Branch {
  readonly type: 'branch';
  readonly table: Table;
  readonly links: readonly Link[];
}

export type Content = Leaf | Branch;

export interface SeriesDocument {
  /** It reflects every log entry up to here, and none after. */
  readonly position: number;
  /** Absent in the tombstone of a document that is no longer listed. */
  readonly content: Content | undefined;
  /** Children that this version stopped listing, named so that a fold that crashed can still remove them. */
  readonly dropped: readonly Period[];
}

export const EMPTY_LEAF: Leaf = { type: 'leaf', runs: [], sealed: EMPTY_TABLE, sketches: [], damaged: false };
export const EMPTY_BRANCH: Branch = { type: 'branch', table: EMPTY_TABLE, links: [] };
export const ROOT_PERIOD: Period = { scale: 'all', start: -Infinity, end: Infinity };
