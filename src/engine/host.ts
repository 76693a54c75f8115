import type { View } from '../rollup/view.ts';
import type { Store } from '../store/store.ts';
import type { Clock } from '../time/units.ts';
import type { FoldRunner } from './fold/run-job.ts';
import type { Leases } from './lease.ts';
import type { TreeCache } from './read/tree.ts';
import type { Tuning } from './tuning.ts';

export interface Counters {
  pointsWritten: number;
  valuesWritten: number;
  folds: number;
  storeErrors: number;
}

/** What the databases of one engine share. */
export interface Host {
  readonly store: Store;
  readonly clock: Clock;
  readonly views: ReadonlyMap<string, View>;
  readonly tuning: Tuning;
  readonly leases: Leases;
  readonly cache: TreeCache;
  readonly counters: Counters;
  readonly runFold: FoldRunner;
  /** For failures in the background, where no caller can be told. */
  readonly report: (what: string, error: unknown) => void;
}
