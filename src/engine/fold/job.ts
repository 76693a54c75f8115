import type { DocumentLabel } from '../../documents/json.ts';
import type { Column } from '../../model/column.ts';
import type { View } from '../../rollup/view.ts';
import type { Store } from '../../store/store.ts';
import type { Calendar } from '../../time/calendar.ts';
import type { SeriesDetails } from '../../rollup/run-view.ts';
import type { HeadContents } from '../head/segment.ts';
import type { Edit } from '../log/entry.ts';
import type { Tuning } from '../tuning.ts';

/** A fold's input, as plain data that can go to another thread. */
export interface FoldJob {
  readonly database: number;
  readonly zone: string;
  /** The documents reflect at least this already. */
  readonly checkpoint: number;
  /** The position that they will reflect. */
  readonly position: number;
  readonly now: number;
  readonly head: HeadContents;
  readonly series: readonly number[];
  /** By id, and only where a view or the JSON encoding needs them. */
  readonly details: ReadonlyMap<number, SeriesDetails>;
  readonly tuning: Tuning;
}

/** What folding one series needs. */
export interface FoldContext {
  readonly job: FoldJob;
  readonly store: Store;
  readonly calendar: Calendar;
  readonly series: DocumentLabel;
  /** Those that cover the series. */
  readonly views: readonly View[];
}

/** What the head holds for one period: edits in log order, and the points that outlived them. */
export interface Changes {
  readonly edits: readonly Edit[];
  readonly columns: readonly Column[];
}

/** Another instance has folded the same documents meanwhile. Nothing is wrong: catch up, and start again. */
export class Overtaken extends Error {}
