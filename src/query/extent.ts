import type { Series } from '../engine/catalog.ts';
import { covers, intersect, overlaps, type Range } from '../model/range.ts';
import { readEach } from './batches.ts';
import type { Scan } from './model.ts';

/** The range with its infinite sides closed around the fields' data; `undefined` if it then holds no time. */
export async function extentOf(
  scan: Scan,
  series: readonly Series[],
  fields: readonly string[],
  range: Range,
): Promise<Range | undefined> {
  if (Number.isFinite(range.start) && Number.isFinite(range.end)) return range;
  let [first, last] = [Infinity, -Infinity];
  for (const extents of await readEach(scan, series, (reader, one) => fields.map((f) => reader.extent(one, f)))) {
    for (const extent of extents) {
      first = Math.min(first, extent?.start ?? first);
      last = Math.max(last, extent?.end ?? last);
    }
  }
  const start = Number.isFinite(range.start) ? range.start : first;
  const end = Number.isFinite(range.end) ? range.end : last;
  return start < end ? { start, end } : undefined;
}

/** The series that are summary-only somewhere in the range. */
export function retiredIn(series: readonly Series[], range: Range): Series[] {
  return series.filter(({ retired }) => retired.some((stretch) => overlaps(stretch, range)));
}

/**
 * Moves each edge that cuts a surviving summary inward. It moves for all the series, so that one range says what the
 * whole answer covers. With `digests`, the summaries are the digests that percentiles come from.
 */
export async function moveInward(
  scan: Scan,
  series: readonly Series[],
  fields: readonly string[],
  range: Range,
  summaries: 'stats' | 'digests' = 'stats',
): Promise<Range> {
  const edges = [range.start, range.end - 1].filter(Number.isFinite).map((start) => ({ start, end: start + 1 }));
  const retired = [...new Set(edges.flatMap((edge) => retiredIn(series, edge)))];
  if (retired.length === 0 || range.start >= range.end) return range;
  const found = await readEach(scan, retired, (reader, one) =>
    edges.flatMap((edge): Range[] =>
      summaries === 'stats'
        ? fields.flatMap((field) => reader.sealed(one, field, edge).map(({ period }) => period))
        : reader.sketches(one, edge).filter(({ digests }) => fields.some((field) => digests.has(field))),
    ),
  );
  // Periods nest, so an edge moved out of the longest one cuts no other.
  let { start, end } = range;
  const cut = found.flat().filter((period) => !covers(range, period));
  for (const period of cut) {
    if (period.start < range.start) start = Math.max(start, Math.min(period.end, range.end));
    if (period.end > range.end) end = Math.min(end, period.start);
  }
  // Moving would lose the whole range, and with it the answers that need no digest.
  if (summaries === 'digests' && start >= end) return range;
  for (const period of cut) scan.caveats.add('moved', period);
  return { start, end: Math.max(start, end) };
}

/** Notes where points of the fields have expired, for answers that only points can give, and lists it. */
export async function noteExpiredPoints(
  scan: Scan,
  series: readonly Series[],
  fields: readonly string[],
  range: Range,
): Promise<Range[]> {
  const found = await readEach(scan, retiredIn(series, range), (reader, one) =>
    one.retired
      .filter((stretch) => overlaps(stretch, range))
      .map((stretch) => intersect(stretch, range))
      .filter(({ start, end }) =>
        fields.some((field) => {
          const next = reader.neighbour(one, field, start, 'from');
          return (next && next.time < end) || reader.sealed(one, field, { start, end: start + 1 }).length > 0;
        }),
      ),
  );
  for (const stretch of found.flat()) scan.caveats.add('points', stretch);
  return found.flat();
}
