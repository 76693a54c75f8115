import { type SeriesDetails, viewsOf } from '../../rollup/run-view.ts';
import type { View } from '../../rollup/view.ts';
import type { Store } from '../../store/store.ts';
import { Calendar } from '../../time/calendar.ts';
import { Zone } from '../../time/zone.ts';
import { mapInLanes } from '../concurrency.ts';
import { foldSeries } from './fold-series.ts';
import { type FoldJob, Overtaken } from './job.ts';

export type FoldOutcome = 'folded' | 'overtaken';
export type FoldRunner = (job: FoldJob) => Promise<FoldOutcome>;

/** Enough series at once that their writes share a sync, yet few enough that their decoded points take little memory. */
const SERIES_LANES = 64;
const NO_DETAILS: SeriesDetails = { measurement: '', tags: {}, fields: [], types: [] };

export async function runFoldJob(job: FoldJob, store: Store, views: readonly View[]): Promise<FoldOutcome> {
  const calendar = new Calendar(Zone.named(job.zone));
  try {
    // In the order of their keys, which a sorted store takes in most cheaply.
    await mapInLanes(job.series.map(String).toSorted().map(Number), SERIES_LANES, (id) => {
      const details = job.details.get(id);
      const series = { ...(details ?? NO_DETAILS), database: job.database, id };
      return foldSeries({ job, store, calendar, series, views: details ? viewsOf(views, details.measurement) : [] });
    });
    return 'folded';
  } catch (error) {
    if (error instanceof Overtaken) return 'overtaken';
    throw error;
  }
}
