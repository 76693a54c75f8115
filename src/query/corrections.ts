import type { Database } from '../engine/database.ts';
import { checkedSeriesName } from '../model/batch.ts';
import { ConflictError, InputError, quote } from '../model/errors.ts';
import { ALL_TIME, type Range } from '../model/range.ts';
import type { SeriesName } from '../model/series-key.ts';
import { hasRowConditions } from './conditions.ts';
import { measurementNamed, seriesNamed } from './lookup.ts';
import { selectSeries } from './select.ts';
import { toFilter, type Where } from './where.ts';

/** Deletes a range from the series that match, at every level. Gives how many series that was. */
export async function deletePoints(
  db: Database,
  name: string,
  where: Where | undefined,
  range: Range,
): Promise<number> {
  let count = 0;
  await db.commit(() => {
    const measurement = measurementNamed(db, name);
    const filter = toFilter(db, measurement, where);
    if (hasRowConditions(filter)) {
      const cause = `The "where" ${quote(where)} names a field, but a delete chooses by tags and time`;
      throw new InputError('bad_where', `${cause}. Query the times of those points, and delete them.`);
    }
    const series = selectSeries(db, measurement, filter);
    count = series.length;
    return count > 0 && range.start < range.end ? { deletes: [{ series, range }] } : undefined;
  });
  return count;
}

/** Deletes all of a series, and forgets it. */
export async function dropSeries(db: Database, name: SeriesName): Promise<void> {
  await db.commit(() => ({ deletes: [{ series: [seriesNamed(db, name)], range: ALL_TIME, drop: true }] }));
}

export async function renameSeries(db: Database, from: SeriesName, to: SeriesName): Promise<void> {
  await db.commit(() => {
    const series = seriesNamed(db, from);
    if (db.catalog.byKey(to.key)) {
      throw new ConflictError('series_exists', `The series ${quote(to.key)} exists already. Choose another name.`);
    }
    return { renames: [{ series, to: checkedSeriesName(to.measurement, to.tags) }] };
  });
}
