import type { Series } from '../engine/catalog.ts';
import type { Neighbour } from '../engine/read/points.ts';
import type { Reader } from '../engine/read/reader.ts';
import type { FieldValue } from '../model/batch.ts';
import type { Column } from '../model/column.ts';
import { InputError, quote } from '../model/errors.ts';
import { LIMITS } from '../model/limits.ts';
import type { Range } from '../model/range.ts';
import { Buckets } from '../rollup/buckets.ts';
import { Stat, Summaries } from '../rollup/summaries.ts';
import { pickCells, pickNumbers } from './cells.ts';
import { cellValue, type Filter, type Scan } from './model.ts';
import { narrowFilter } from './select.ts';

/** The part of a `Reader` that conditions on rows change. */
export type PointReader = Pick<Reader, 'summarize' | 'neighbour'> & {
  points(series: Series, field: string, range: Range): Column;
};

const counter = new Summaries(1);

export function hasRowConditions(filter: Filter | undefined): boolean {
  if (filter?.kind === 'and' || filter?.kind === 'or') return filter.filters.some(hasRowConditions);
  return filter?.kind === 'not' ? hasRowConditions(filter.filter) : filter?.kind === 'row';
}

/** The conditions that a selected series' rows must meet, if any. */
export function rowConditions({ db, filter }: Scan, series: Series): Filter | undefined {
  const narrowed = hasRowConditions(filter) && narrowFilter(db, filter!, series);
  return typeof narrowed === 'boolean' ? undefined : narrowed;
}

/** Counts from summaries, so it is cheap. Points that have expired are counted too. */
function countPoints(reader: Reader, series: Series, field: string, range: Range): number {
  counter.clear();
  reader.summarize(series, field, range, undefined, counter);
  return counter.length > 0 ? counter.get(0, Stat.Count) : 0;
}

/** How many points of the range have not expired. */
export function countLivingPoints(reader: Reader, series: Series, field: string, range: Range): number {
  let count = 0;
  let { start } = range;
  for (const stretch of [...series.retired, { start: range.end, end: range.end }]) {
    const end = Math.min(stretch.start, range.end);
    if (start < end) count += countPoints(reader, series, field, { start, end });
    start = Math.max(start, stretch.end);
  }
  return count;
}

export function countFields(reader: Reader, series: Series, fields: readonly string[], range: Range): number {
  return fields.reduce((sum, field) => sum + countLivingPoints(reader, series, field, range), 0);
}

export function checkHeldValues(count: number, field: string): void {
  if (count <= LIMITS.valuesInMemory) return;
  throw new InputError(
    'too_many_values',
    `The query must hold ${count} points of ${quote(field)} at once, past the limit of ${LIMITS.valuesInMemory}. ` +
      'Use shorter buckets, a shorter range or fewer series.',
  );
}

/** The indexes of the rising `times` at which a series meets the conditions. */
export function passingRows(
  scan: Scan,
  reader: Reader,
  series: Series,
  conditions: Filter,
  times: Float64Array,
): number[] {
  if (times.length === 0) return [];
  const range = { start: times[0]!, end: times.at(-1)! + 1 };
  const types = scan.db.catalog.measurements.get(series.measurement)?.fields;
  const cursorOf = (field: string): ((time: number) => FieldValue | undefined) => {
    const column = reader.points(series, field, range);
    const type = types?.get(field) ?? 'float';
    let at = 0;
    return (time) => {
      while (at < column.times.length && column.times[at]! < time) at++;
      return column.times[at] === time ? cellValue(column.values, at, type) : undefined;
    };
  };
  const cursors = new Map<string, ReturnType<typeof cursorOf>>();
  const compile = (filter: Filter): ((time: number) => boolean) => {
    if (filter.kind === 'row') {
      const own = filter.fields.map((field) => cursors.getOrInsertComputed(field, cursorOf));
      const values: (FieldValue | undefined)[] = [];
      return (time) => {
        for (let n = 0; n < own.length; n++) values[n] = own[n]!(time);
        return filter.test(values, series, time);
      };
    }
    if (filter.kind === 'not') {
      const inner = compile(filter.filter);
      return (time) => !inner(time);
    }
    // Narrowing has left nothing about tags.
    const parts = (filter as Filter & { kind: 'and' | 'or' }).filters.map(compile);
    return filter.kind === 'and'
      ? (time) => parts.every((part) => part(time))
      : (time) => parts.some((part) => part(time));
  };
  const passes = compile(conditions);
  const rows: number[] = [];
  for (let row = 0; row < times.length; row++) if (passes(times[row]!)) rows.push(row);
  return rows;
}

/** A reader that sees only the points which meet the scan's conditions. Summaries that outlive points are `cut`. */
export function pointReader(scan: Scan, reader: Reader): PointReader {
  if (!hasRowConditions(scan.filter)) return reader;
  const passing = (series: Series, column: Column): Column => {
    const conditions = rowConditions(scan, series);
    if (!conditions) return column;
    const rows = passingRows(scan, reader, series, conditions, column.times);
    return { times: pickNumbers(column.times, rows), values: pickCells(column.values, rows) as Column['values'] };
  };
  const points: PointReader['points'] = (series, field, range) => {
    checkHeldValues(countLivingPoints(reader, series, field, range), field);
    return passing(series, reader.points(series, field, range));
  };
  const nearest = (series: Series, field: string, range: Range, fromEnd: boolean): Neighbour | undefined => {
    for (let limit = 64; ; limit *= 8) {
      const near = reader.points(series, field, range, { limit, fromEnd });
      const { times, values } = passing(series, near);
      const at = fromEnd ? times.length - 1 : 0;
      if (times.length > 0) return { time: times[at]!, value: values[at]! };
      if (near.times.length < limit) return undefined;
      checkHeldValues(limit * 8, field);
    }
  };
  return {
    points,
    summarize(series, field, range, grid, out, options) {
      if (!rowConditions(scan, series)) return reader.summarize(series, field, range, grid, out, options);
      for (const { period } of reader.sealed(series, field, range)) options?.cut?.(period);
      const column = points(series, field, range);
      new Buckets(out, range, grid, options).addPoints(column, 0, column.times.length);
    },
    neighbour(series, field, time, side) {
      if (!rowConditions(scan, series)) return reader.neighbour(series, field, time, side);
      const fromEnd = side === 'before';
      const upTo = (far: number): Range => (fromEnd ? { start: far, end: time } : { start: time, end: far });
      const limitless = fromEnd ? -Infinity : Infinity;
      const found = nearest(series, field, upTo(limitless), fromEnd);
      // An expired point on the way may have met the conditions.
      for (const { period } of reader.sealed(series, field, upTo(found?.time ?? limitless))) {
        scan.caveats.add('points', period);
      }
      return found;
    },
  };
}
