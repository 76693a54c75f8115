import { viewsOf } from '../rollup/run-view.ts';
import type { View } from '../rollup/view.ts';
import type { Database } from './database.ts';

const BUILT_TABLE = 'views';
/** Series a fold, so that live points get their turn in between. */
const SLICE = 256;

/**
 * Puts the summaries of new and changed views into a database's documents. Until then they are worked out from the
 * points on reading, so this only makes them fast.
 */
export async function buildViews(database: Database, views: readonly View[]): Promise<void> {
  const built = database.records<string>(BUILT_TABLE);
  const fresh = views.filter((view) => built.get(view.name) !== view.id);
  // A fold without a view leaves its summaries out, so it must be built again if it comes back.
  const gone = [...built.keys()].filter((name) => !views.some((view) => view.name === name));
  if (fresh.length + gone.length === 0) return;
  const series = [...database.catalog.all()].filter(({ measurement }) => viewsOf(fresh, measurement).length > 0);
  for (let from = 0; from < series.length; from += SLICE) {
    await database.commit(() => ({ rebuilds: series.slice(from, from + SLICE) }));
    await database.fold();
  }
  const records = [
    ...fresh.map((view) => [BUILT_TABLE, view.name, view.id] as const),
    ...gone.map((name) => [BUILT_TABLE, name, null] as const),
  ];
  await database.commit(() => ({ records }));
}
