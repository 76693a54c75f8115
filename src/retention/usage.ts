import { setImmediate } from 'node:timers/promises';
import type { Series } from '../engine/catalog.ts';
import type { Database } from '../engine/database.ts';
import { ALL_TIME, type Range } from '../model/range.ts';
import { type Level, LEVELS } from '../time/calendar.ts';
import { slicesOf } from './counts.ts';
import { cutoffsOf } from './due.ts';
import { governor, type Policy, type Terms } from './policies.ts';

/** Measuring a series loads all its documents in the range. */
const SERIES_PER_READ = 16;

/** A row is a point at the raw level, and a period of one series at the others. */
export type Space = Record<Level, { rows: number; bytes: number }>;

export interface Forecast {
  readonly points: number;
  readonly bytes: number;
  /** How many series would lose anything. */
  readonly series: number;
  readonly levels: Space;
}

export const emptySpace = (): Space =>
  Object.fromEntries(LEVELS.map((level) => [level, { rows: 0, bytes: 0 }])) as Space;

export function totalBytes(space: Space): number {
  return LEVELS.reduce((sum, level) => sum + space[level].bytes, 0);
}

/** Adds up, for each series, the levels that `rangesOf` names, each within its range. */
async function measure(
  db: Database,
  rangesOf: (series: Series) => readonly (readonly [Range, readonly Level[]])[],
  signal?: AbortSignal,
): Promise<{ levels: Space; series: number }> {
  const total = { levels: emptySpace(), series: 0 };
  const chosen = [...db.catalog.all()].filter((series) => rangesOf(series).length > 0);
  if (chosen.length > 0) await db.fold();
  for (const slice of slicesOf(chosen, SERIES_PER_READ)) {
    signal?.throwIfAborted();
    const found = await db.read((reader) =>
      slice.map((series) =>
        rangesOf(series).flatMap(([range, levels]) => {
          const usage = reader.usage(series, range);
          return levels.map((level) => ({ level, ...usage[level] }));
        }),
      ),
    );
    total.series += found.filter((parts) => parts.some(({ rows }) => rows > 0)).length;
    for (const { level, rows, bytes } of found.flat()) {
      total.levels[level].rows += rows;
      total.levels[level].bytes += bytes;
    }
    await setImmediate();
  }
  for (const level of LEVELS) total.levels[level].bytes = Math.round(total.levels[level].bytes);
  return total;
}

/** What each level of the database takes in its documents. */
export async function spaceOf(db: Database, signal?: AbortSignal): Promise<Space> {
  return (await measure(db, () => [[ALL_TIME, LEVELS]], signal)).levels;
}

/**
 * What would expire, grace aside, if the database had `policies`: in the series that the policy `name` would govern,
 * and in those that it governs now and would leave to another.
 */
export async function forecast(
  db: Database,
  policies: Policy[],
  name: string,
  signal?: AbortSignal,
): Promise<Forecast> {
  const [before, after] = [governor(db), governor(db, policies)];
  const now = db.clock();
  const rangesByTerms = new Map<Terms, [Range, Level[]][]>();
  const rangesOf = (series: Series): [Range, Level[]][] => {
    const terms = after(series);
    if (!terms || ![terms, before(series)].some((each) => each?.policies.includes(name))) return [];
    if (!rangesByTerms.has(terms)) {
      const cutoffs = [...cutoffsOf(db, terms.keep, now)];
      rangesByTerms.set(
        terms,
        cutoffs.map(([level, end]) => [{ start: -Infinity, end }, [level]]),
      );
    }
    return rangesByTerms.get(terms)!;
  };
  const { levels, series } = await measure(db, rangesOf, signal);
  return { points: levels.raw.rows, bytes: totalBytes(levels), series, levels };
}
