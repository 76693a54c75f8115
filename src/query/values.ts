import { type Column, EMPTY_COLUMN } from '../model/column.ts';
import type { Range } from '../model/range.ts';
import { mergeRows } from './align.ts';
import { readEach, seriesOf } from './batches.ts';
import { checkHeldValues, countLivingPoints, pointReader } from './conditions.ts';
import type { Group, Scan } from './model.ts';
import { pace } from './pace.ts';

const SERIES_PER_READ = 16;

/**
 * For each group, the field's living points that meet the scan's conditions, pooled in time order, so that a time may
 * repeat. They are held whole: keep a call to a slice made with `readsPoints`.
 */
export async function groupValues(
  scan: Scan,
  groups: readonly Group[],
  field: string,
  range: Range,
): Promise<Column[]> {
  await pace(scan);
  const series = seriesOf(groups);
  const counts = await readEach(scan, series, (reader, one) => countLivingPoints(reader, one, field, range));
  checkHeldValues(
    counts.reduce((a, b) => a + b, 0),
    field,
  );
  const parts = await readEach(
    scan,
    series,
    (reader, one) => {
      const { times, values } = pointReader(scan, reader).points(one, field, range);
      return { times, columns: [values], series: one };
    },
    SERIES_PER_READ,
  );
  let at = 0;
  return groups.map((group) => {
    const own = parts.slice(at, (at += group.series.length)).filter(({ times }) => times.length > 0);
    if (own.length === 0) return EMPTY_COLUMN;
    const { times, columns } = mergeRows(own);
    return { times, values: columns[0] as Column['values'] };
  });
}
