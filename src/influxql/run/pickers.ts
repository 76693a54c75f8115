import { lowerBound } from '../../model/column.ts';
import { LIMITS } from '../../model/limits.ts';
import { invalid } from '../context.ts';
import type { Computation } from '../plan/calls.ts';
import { indexesBetween, type Rows, type Value } from '../table.ts';

/** Chooses among the rising rows of one bucket, none of which is null, and gives their indexes in rising order. */
export type Picker = (rows: Rows) => number[];

/** An entry of a Map takes as much memory as ten plain values. */
const MAX_DIFFERENT_VALUES = LIMITS.valuesInMemory / 10;

function checkDifferent({ size }: ReadonlyMap<Value, unknown>): void {
  if (size <= MAX_DIFFERENT_VALUES) return;
  throw invalid(
    `the statement would tell apart more than the limit of ${MAX_DIFFERENT_VALUES} different values; narrow its time range or use smaller buckets`,
  );
}

function compareValues(a: Value, b: Value): number {
  return a! < b! ? -1 : a! > b! ? 1 : 0;
}

function best(count: number, beats: (row: number, holder: number) => boolean): number[] {
  let holder = 0;
  for (let row = 1; row < count; row++) if (beats(row, holder)) holder = row;
  return [holder];
}

/** The best row for each combination of values in the columns `partedBy`. */
function bestOfEachPart({ columns }: Rows, { input, partedBy }: Computation, sign: 1 | -1): number[] {
  const values = columns[input] as ArrayLike<number>;
  const parts = partedBy.map((column) => columns[column]!);
  const holders = new Map<Value, number>();
  for (let row = 0; row < values.length; row++) {
    const part = parts.length === 1 ? parts[0]![row] : JSON.stringify(parts.map((column) => column[row]));
    const holder = holders.get(part);
    if (holder === undefined || sign * (values[row]! - values[holder]!) > 0) checkDifferent(holders.set(part, row));
  }
  return [...holders.values()];
}

/** Of equal values the earliest ranks first. */
function extremes(computation: Computation, sign: 1 | -1): Picker {
  const { input, parameter: count, partedBy } = computation;
  return (rows) => {
    const values = rows.columns[input] as ArrayLike<number>;
    const leading = (some: number[]): number[] =>
      some.toSorted((a, b) => sign * (values[b]! - values[a]!) || a - b).slice(0, count);
    let [kept, bar]: [number[], number] = [[], -Infinity];
    // Most rows fall below the bar that the leaders so far have set, and are never sorted.
    for (const row of partedBy.length > 0
      ? bestOfEachPart(rows, computation, sign)
      : indexesBetween(0, values.length)) {
      if (sign * values[row]! < bar || kept.push(row) < 2 * count) continue;
      kept = leading(kept);
      bar = sign * values[kept.at(-1)!]!;
    }
    return leading(kept).toSorted((a, b) => rows.times[a]! - rows.times[b]!);
  };
}

/** Each value once, in the order in which the statement's direction meets them. */
function distinct(input: number, descending: boolean): Picker {
  return ({ columns }) => {
    const values = columns[input]!;
    const places = new Map<Value, number>();
    for (let row = 0; row < values.length; row++)
      if (descending || !places.has(values[row])) checkDifferent(places.set(values[row], row));
    return [...places.values()].toSorted((a, b) => a - b);
  };
}

/** The nearest rank: an actual point, or none for a percentage that falls outside them. */
function percentile({ input, parameter }: Computation): Picker {
  return ({ columns }) => {
    const values = columns[input] as ArrayLike<number>;
    const sorted = new Float64Array(values).sort();
    const rank = Math.floor((values.length * parameter) / 100 + 0.5) - 1;
    if (rank < 0 || rank >= values.length) return [];
    let equalsBefore = rank - lowerBound(sorted, sorted[rank]!);
    let row = 0;
    while (values[row] !== sorted[rank] || equalsBefore-- > 0) row++;
    return [row];
  };
}

/** The commonest value. Ties go as in InfluxDB: a greater value wins if it began before the holder ended. */
function mode({ input }: Computation): Picker {
  return ({ times, columns }) => {
    const values = columns[input]!;
    const tallies = new Map<Value, { count: number; first: number; last: number }>();
    let most = 0;
    for (let row = 0; row < values.length; row++) {
      let tally = tallies.get(values[row]);
      if (!tally) checkDifferent(tallies.set(values[row], (tally = { count: 0, first: row, last: row })));
      tally.last = row;
      most = Math.max(most, ++tally.count);
    }
    const { first } = [...tallies.values()]
      .filter(({ count }) => count === most)
      .toSorted((a, b) => compareValues(values[a.first], values[b.first]))
      .reduce((holder, tally) => (most > 1 && times[tally.first]! <= times[holder.last]! ? tally : holder));
    return [first];
  };
}

function sample({ parameter }: Computation): Picker {
  return ({ times: { length } }) => {
    const picked = [];
    for (let row = 0; row < length; row++) {
      if (Math.random() * (length - row) < parameter - picked.length) picked.push(row);
    }
    return picked;
  };
}

/** Reductions whose picks from a part of a bucket are all that the rest of it needs. */
export const KEEPS_ONLY_PICKS = new Set(['min', 'max', 'first', 'last', 'top', 'bottom', 'distinct', 'count distinct']);

export function pickerOf(computation: Computation, descending: boolean): Picker | undefined {
  const { reduction, input, reducedType } = computation;
  switch (reduction) {
    case 'min':
    case 'max': {
      const wanted = reduction === 'min' ? -1 : 1;
      return ({ times, columns }) => {
        const values = columns[input]!;
        return best(times.length, (row, holder) => compareValues(values[row], values[holder]) === wanted);
      };
    }
    case 'first':
    case 'last': {
      // Between series that share the time the greater value wins, but for the first of booleans the lesser.
      const wanted = reduction === 'first' && reducedType === 'boolean' ? -1 : 1;
      return ({ times, columns }) => {
        const values = columns[input]!;
        return best(times.length, (row, holder) =>
          times[row] === times[holder] ? compareValues(values[row], values[holder]) === wanted : reduction === 'last',
        );
      };
    }
    case 'top':
    case 'bottom':
      return extremes(computation, reduction === 'top' ? 1 : -1);
    case 'distinct':
    case 'count distinct':
      return distinct(input, descending);
    case 'percentile':
      return percentile(computation);
    case 'mode':
      return mode(computation);
    case 'sample':
      return sample(computation);
    default:
      return undefined;
  }
}
