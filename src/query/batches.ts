import type { Series } from '../engine/catalog.ts';
import type { Reader } from '../engine/read/reader.ts';
import type { Group, Scan } from './model.ts';
import { pace } from './pace.ts';

/** Enough for a remote store to fetch their documents together, and few enough to take milliseconds. */
export const SERIES_PER_READ = 256;

export function seriesOf(groups: readonly Group[]): readonly Series[] {
  if (groups.length === 1) return groups[0]!.series;
  const all: Series[] = [];
  for (const group of groups) for (const series of group.series) all.push(series);
  return all;
}

/** Asks something of each series, some hundreds in one read. */
export async function readEach<T>(
  scan: Scan,
  series: readonly Series[],
  ask: (reader: Reader, series: Series) => T,
  perRead = SERIES_PER_READ,
): Promise<T[]> {
  const answers: T[] = [];
  for (let from = 0; from < series.length; from += perRead) {
    if (from > 0) await pace(scan);
    const batch = series.slice(from, from + perRead);
    answers.push(...(await scan.db.read((reader) => batch.map((one) => ask(reader, one)))));
  }
  return answers;
}
