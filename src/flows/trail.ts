import type { Reader } from '../engine/read/reader.ts';
import { intersect, type Range } from '../model/range.ts';
import { pointReader } from '../query/conditions.ts';
import type { Group, Scan } from '../query/model.ts';
import type { Plan } from './definition.ts';
import { RangeSet } from './range-set.ts';
import { fieldsOf, hasFill, nearest } from './reach.ts';
import { VALID_TIME } from './windows.ts';

/**
 * The buckets of a group's nearest rows on one side of an edge, as many as a row of the plan is worked out from.
 * Without a fill they may lie far apart, and differ between fields.
 */
export function trail(
  scan: Scan,
  reader: Reader,
  { query, rowsBefore = 0 }: Plan,
  group: Group,
  edge: number,
  side: 'before' | 'from',
): Range[] {
  const points = pointReader(scan, reader);
  const buckets = new RangeSet();
  for (const field of fieldsOf(query)) {
    for (let n = 0, at = edge; n < rowsBefore && Number.isFinite(at); n++) {
      const adjacent = side === 'before' ? at - 1 : at;
      const time = hasFill(query) ? adjacent : nearest(points, group.series, [field], at, side);
      if (time < VALID_TIME.start || time >= VALID_TIME.end) break;
      const start = query.grid!.floor(time);
      const end = query.grid!.next(start);
      buckets.add(intersect({ start, end }, VALID_TIME));
      at = side === 'before' ? start : end;
    }
  }
  return buckets.ranges;
}
