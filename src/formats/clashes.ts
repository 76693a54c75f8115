import { ROW_HEADER, type Batch } from '../model/batch.ts';
import { mapKeyOf, type MapKey } from '../model/map-key.ts';

export const CLASH_REASON =
  'its time differs from that of an earlier point of the series only below a microsecond, the finest that is stored. ' +
  'Space the points further apart, or tell them apart with a tag';

function forEachRow({ layouts, rows }: Batch, visit: (row: number, time: number, layout: number) => void): void {
  for (let at = 0, row = 0; at < rows.length; row++) {
    const layout = rows[at + 1]!;
    visit(row, rows[at]!, layout);
    at += ROW_HEADER + layouts[layout]!.shape.fields.length;
  }
}

/**
 * The rows that would overwrite an earlier one only because their times were cut to microseconds. `finer` holds what
 * was cut from each row's time; a row that it lacks lost nothing.
 */
export function findClashes(batch: Batch, finer: readonly number[]): number[] {
  if (batch.rowCount < 2) return [];
  const numbers = new Map<MapKey, number>();
  const seriesOf = batch.layouts.map(({ series }) => {
    const key = mapKeyOf(series.key);
    return numbers.getOrInsert(key, numbers.size);
  });

  // A series whose times only rise has no clash, which spares most requests a map of all their times.
  const latest = new Float64Array(numbers.size).fill(-Infinity);
  const suspects = new Map<number, Map<number, number>>();
  forEachRow(batch, (_, time, layout) => {
    const series = seriesOf[layout]!;
    if (time > latest[series]!) latest[series] = time;
    else if (!suspects.has(series)) suspects.set(series, new Map());
  });
  if (suspects.size === 0) return [];

  const clashes: number[] = [];
  forEachRow(batch, (row, time, layout) => {
    const finerAt = suspects.get(seriesOf[layout]!);
    const earlier = finerAt?.get(time);
    if (earlier === undefined) finerAt?.set(time, finer[row] ?? 0);
    else if (earlier !== (finer[row] ?? 0)) clashes.push(row);
  });
  return clashes;
}
