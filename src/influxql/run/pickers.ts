import type { Computation } from '../plan/calls.ts';
import { indexesBetween, type Rows, type Value } from '../table.ts';

/** Chooses among the rising rows of one bucket, none of which is null, and gives their indexes in rising order. */
export type Picker = (rows: Rows) => number[];

function compareValues(a: Value, b: Value): number {
  return a! < b! ? -1 : a! > b! ? 1 : 0;
}

function best(count: number, beats: (row: number, holder: number) => boolean): number[] {
  let holder = 0;
  for (let row = 1; row < count; row++) if (beats(row, holder)) holder = row;
  return [holder];
}

/** Of equal values the earliest ranks first. */
function extremes({ input, parameter, partedBy }: Computation, sign: 1 | -1): Picker {
  return ({ times, columns }) => {
    const values = columns[input] as ArrayLike<number>;
    const seen = new Set<string>();
    const picked = [];
    for (const row of indexesBetween(0, times.length).toSorted((a, b) => sign * (values[b]! - values[a]!))) {
      const part = partedBy.length > 0 ? JSON.stringify(partedBy.map((column) => columns[column]![row])) : String(row);
      if (seen.has(part)) continue;
      seen.add(part);
      if (picked.push(row) === parameter) break;
    }
    return picked.toSorted((a, b) => times[a]! - times[b]!);
  };
}

/** Each value once, in the order in which the statement's direction meets them. */
function distinct(input: number, descending: boolean): Picker {
  return ({ columns }) => {
    const values = columns[input]!;
    const places = new Map<Value, number>();
    for (let row = 0; row < values.length; row++)
      if (descending || !places.has(values[row])) places.set(values[row], row);
    return [...places.values()].toSorted((a, b) => a - b);
  };
}

/** The nearest rank: an actual point, or none for a percentage that falls outside them. */
function percentile({ input, parameter }: Computation): Picker {
  return ({ columns }) => {
    const values = columns[input] as ArrayLike<number>;
    const sorted = Float64Array.from(values).sort();
    const rank = Math.floor((values.length * parameter) / 100 + 0.5) - 1;
    if (rank < 0 || rank >= values.length) return [];
    const equals = indexesBetween(0, values.length).filter((row) => values[row] === sorted[rank]);
    return [equals[rank - sorted.indexOf(sorted[rank]!)]!];
  };
}

/** The commonest value. Ties go as in InfluxDB: a greater value wins if it began before the holder ended. */
function mode({ input }: Computation): Picker {
  return ({ times, columns }) => {
    const values = columns[input]!;
    const runs = new Map<Value, { count: number; first: number; last: number }>();
    for (let row = 0; row < values.length; row++) {
      const run = runs.get(values[row]);
      if (!run) runs.set(values[row], { count: 1, first: row, last: row });
      else [run.count, run.last] = [run.count + 1, row];
    }
    const [[, least], ...others] = [...runs].toSorted(([a], [b]) => compareValues(a, b)) as [
      [Value, { count: number; first: number; last: number }],
    ];
    let holder = least;
    for (const [, run] of others as [Value, typeof least][]) {
      const ties = run.count === holder.count && run.count > 1 && times[run.first]! <= times[holder.last]!;
      if (run.count > holder.count || ties) holder = run;
    }
    return [holder.first];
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
