import { approximateMicros } from '../../time/duration.ts';
import { type Grid, gridOf } from '../../time/grid.ts';
import { floorTo } from '../../time/units.ts';
import type { Zone } from '../../time/zone.ts';
import { invalid } from '../context.ts';
import type { Call, DurationLiteral, Expression } from '../syntax/ast.ts';
import { isTime, nanosOf } from './time-range.ts';

export interface Interval {
  readonly grid: Grid;
  readonly length: DurationLiteral;
  /** For months, the average. */
  readonly micros: number;
}

function offsetOf(offset: Expression | undefined, length: DurationLiteral, zone: Zone, now: number): number {
  if (!offset) return 0;
  if (offset.kind === 'duration' && !offset.months) {
    return Number((length.months ? offset.nanos : offset.nanos % length.nanos) / 1000n);
  }
  if (length.months || (offset.kind !== 'call' && offset.kind !== 'string')) {
    throw invalid('time dimension offset must be duration or now()');
  }
  const time = Number(nanosOf(offset, zone, now) / 1000n);
  return time - floorTo(time, Number(length.nanos / 1000n));
}

/** The buckets of `GROUP BY time(length, offset)`. Unlike Varve's own weeks, InfluxQL's count from a Thursday. */
export function intervalOf(groupBy: readonly Expression[], zone: Zone, now: number): Interval | undefined {
  const calls = groupBy.filter((dimension): dimension is Call => dimension.kind === 'call');
  if (calls.length === 0) return undefined;
  if (calls.some(({ name }) => name !== 'time')) throw invalid('only time() calls allowed in dimensions');
  if (calls.length > 1) throw invalid('multiple time dimensions not allowed');
  const [length, offset, extra] = calls[0]!.args;
  if (!length || extra) throw invalid('time dimension expected 1 or 2 arguments');
  if (length.kind !== 'duration') throw invalid('time dimension must have duration argument');
  if (length.months <= 0 && (length.nanos <= 0 || length.nanos % 1000n)) {
    throw invalid('time dimension must be a positive number of whole microseconds, such as time(1m)');
  }
  const every = length.months
    ? ({ count: length.months, unit: 'mo' } as const)
    : ({ count: Number(length.nanos / 1000n), unit: 'us' } as const);
  return { grid: gridOf(every, zone, offsetOf(offset, length, zone, now)), length, micros: approximateMicros(every) };
}

/** The tags of GROUP BY, sorted, with `*` and regular expressions chosen from `allTags`. */
export function groupKeysOf(groupBy: readonly Expression[], allTags: () => readonly string[]): string[] {
  const keys = new Set<string>();
  for (const dimension of groupBy) {
    if (isTime(dimension)) throw invalid('time() is a function and expects at least one argument');
    if (dimension.kind === 'ref') keys.add(dimension.name);
    else if (dimension.kind === 'wildcard' || dimension.kind === 'regex') {
      for (const key of allTags()) if (dimension.kind === 'wildcard' || dimension.pattern.test(key)) keys.add(key);
    } else if (dimension.kind !== 'call') throw invalid('only time and tag dimensions allowed');
  }
  return [...keys].toSorted();
}
