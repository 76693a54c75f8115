import type { Series } from '../engine/catalog.ts';
import type { Reader } from '../engine/read/reader.ts';
import type { Range } from '../model/range.ts';
import { pointReader, type PointReader } from '../query/conditions.ts';
import { CURVE_AGGREGATES, type Query, type Scan } from '../query/model.ts';
import type { Windows } from './windows.ts';

function hasCurves({ columns }: Query): boolean {
  return columns.some(({ aggregate }) => (CURVE_AGGREGATES as readonly unknown[]).includes(aggregate));
}

export function hasFill({ grid, fill = 'none' }: Query): boolean {
  return grid !== undefined && fill !== 'none' && fill !== 'null';
}

/** Whether a point bears on rows whose windows do not hold it. */
export function reachesAcross(query: Query): boolean {
  return hasCurves(query) || hasFill(query);
}

/** Whether a group has rows past its own points, as far as any group's points go. */
export function followsExtent(query: Query): boolean {
  if (!query.grid) return false;
  const holds = hasCurves(query) && query.interpolate === 'previous';
  // A point on a boundary is the end of the bucket before it, which is a row only if that is within the extent.
  const looksAhead = query.columns.some(({ aggregate }) => aggregate === 'value_at_end');
  return holds || looksAhead || query.window !== undefined || (hasFill(query) && query.fill !== 'linear');
}

export function fieldsOf({ columns }: Query): string[] {
  return [...new Set(columns.map(({ field }) => field))];
}

/** The nearest point of any of the series and fields on one side of a time, or an infinity. */
export function nearest(
  reader: Pick<PointReader, 'neighbour'>,
  series: readonly Series[],
  fields: readonly string[] | undefined,
  edge: number,
  side: 'before' | 'from',
): number {
  const pick = side === 'before' ? Math.max : Math.min;
  let time = side === 'before' ? -Infinity : Infinity;
  for (const one of series) {
    for (const field of fields ?? one.fields) time = pick(time, reader.neighbour(one, field, edge, side)?.time ?? time);
  }
  return time;
}

/**
 * Widens the rows that a change touches by those that a curve or a fill carries it to: up to the nearest points on
 * both sides. `changed` are the members of the group that the change was in.
 */
export function reach(
  scan: Scan,
  reader: Reader,
  query: Query,
  windows: Windows,
  { members, changed }: { members: readonly Series[]; changed: readonly Series[] },
  rows: Range,
): Range {
  const widen = (range: Range, from: PointReader, pools: (readonly Series[])[], fields?: string[]): Range => {
    let { start, end } = range;
    for (const pool of pools) {
      const before = nearest(from, pool, fields, windows.inputOf(range).start, 'before');
      const after = nearest(from, pool, fields, range.end, 'from');
      // Only a constant is filled in ahead of the first point.
      if (before > -Infinity || !fields) start = Math.min(start, before);
      // A field that the series have never had has no rows to change.
      if (!fields || pool.some((series) => series.fields.includes(fields[0]!)))
        end = Math.max(end, after + 1 + windows.lookBack);
    }
    return windows.around({ start, end });
  };
  const eachField = (range: Range, pools: (readonly Series[])[]): Range => {
    const parts = fieldsOf(query).map((field) => widen(range, pointReader(scan, reader), pools, [field]));
    return { start: Math.min(...parts.map(({ start }) => start)), end: Math.max(...parts.map(({ end }) => end)) };
  };
  if (hasCurves(query)) {
    const pools = changed.map((series) => [series]);
    rows = eachField(rows, pools);
    rows = windows.around({ ...rows, start: rows.start - 1 });
  }
  if (!hasFill(query)) return rows;
  return typeof query.fill === 'number' ? widen(rows, reader, [members]) : eachField(rows, [members]);
}
