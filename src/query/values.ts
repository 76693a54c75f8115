import { type Column, concatColumns } from '../model/column.ts';
import type { Range } from '../model/range.ts';
import { readEach, seriesOf } from './batches.ts';
import { mergedOrder, pickCells, pickNumbers } from './cells.ts';
import { checkHeldValues, countLivingPoints, pointReader } from './conditions.ts';
import type { Group, Scan } from './model.ts';
import { pace } from './pace.ts';

const SERIES_PER_READ = 16;

function pooled(columns: readonly Column[]): Column {
  const joined = concatColumns(columns);
  const { times, values } = joined;
  if (columns.length === 1) return joined;
  const order = mergedOrder(
    times,
    columns.map((column) => column.times.length),
  );
  return { times: pickNumbers(times, order), values: pickCells(values, order) as Column['values'] };
}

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
    (reader, one) => pointReader(scan, reader).points(one, field, range),
    SERIES_PER_READ,
  );
  let at = 0;
  return groups.map((group) => pooled(parts.slice(at, (at += group.series.length))));
}
