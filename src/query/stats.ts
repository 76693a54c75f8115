import { NO_STATS, type Stats, statsAt } from '../../views/stats.ts';
import type { Series } from '../engine/catalog.ts';
import type { Range } from '../model/range.ts';
import { moveInward } from './extent.ts';
import { fieldType, measurementNamed } from './lookup.ts';
import type { Scan } from './model.ts';
import { release, summarizeGroups } from './summarize.ts';

/** The `stats` of one field over a finite range, and the part of the range that they cover. */
export async function statsOver(
  scan: Scan,
  series: Series,
  field: string,
  asked: Range,
): Promise<{ stats: Stats; range: Range }> {
  const type = fieldType(measurementNamed(scan.db, series.measurement), field);
  const range = await moveInward(scan, [series], [field], asked);
  if (range.start >= range.end) return { stats: NO_STATS, range };
  const rows = await summarizeGroups(scan, [{ tags: series.tags, series: [series] }], [field], range, undefined);
  const { table } = rows[0]!;
  const stats = table.length > 0 ? statsAt(table, 0, type) : NO_STATS;
  release(rows);
  return { stats, range };
}
