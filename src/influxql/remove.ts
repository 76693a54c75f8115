import { hasRowConditions } from '../query/conditions.ts';
import { selectSeries } from '../query/select.ts';
import { UTC } from '../time/zone.ts';
import { type Context, invalid } from './context.ts';
import { filterOf } from './plan/filter.ts';
import { isBounded, splitCondition } from './plan/time-range.ts';
import { storedSources } from './show.ts';
import type { Removal } from './syntax/ast.ts';

/** DELETE, DROP SERIES and DROP MEASUREMENT. Each retention policy changes in one step, or not at all. */
export async function remove({ kind, sources, where }: Removal, context: Context): Promise<void> {
  const { range, terms } = splitCondition(where, UTC, context.now);
  if (kind === 'drop series' && isBounded(range)) throw invalid("DROP SERIES doesn't support time in WHERE clause");
  const found = await storedSources(context, 'admin', undefined, sources);
  const targets = found.map(({ db, measurement }) => {
    const filter = filterOf(db, measurement, terms);
    if (!hasRowConditions(filter)) return { db, name: measurement.name, filter };
    throw invalid('fields not supported in WHERE clause during deletion, and neither is time beneath an OR');
  });
  if (range.start >= range.end) return;
  for (const db of new Set(targets.map((target) => target.db))) {
    await db.commit(() => {
      const series = targets.flatMap(({ db: own, name, filter }) => {
        const measurement = own === db && db.catalog.measurements.get(name);
        return measurement ? selectSeries(db, measurement, filter) : [];
      });
      return series.length > 0 ? { deletes: [{ series, range, drop: !isBounded(range) }] } : undefined;
    });
  }
}
