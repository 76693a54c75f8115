import type { FieldType, FieldValue } from '../src/model/batch.ts';
import { Stat, Summaries } from '../src/rollup/summaries.ts';
import type { ViewDefinition } from '../src/rollup/view.ts';
import { MS } from '../src/time/units.ts';

/** A text has only a count, a first and a last. Booleans count as 0 and 1. */
export interface Stats {
  readonly count: number;
  readonly sum: number | null;
  readonly min: number | null;
  readonly max: number | null;
  readonly avg: number | null;
  readonly first: FieldValue | null;
  readonly last: FieldValue | null;
}

export const NO_STATS: Stats = { count: 0, sum: null, min: null, max: null, avg: null, first: null, last: null };

/** One row of a table as a summary of its own. */
export function summaryAt(table: Summaries, row: number): Summaries {
  const summary = new Summaries(1);
  summary.pool(summary.addRow(-Infinity, Infinity), table, row);
  return summary;
}

export function statsAt(table: Summaries, row: number, type: FieldType): Stats {
  const count = table.get(row, Stat.Count);
  const [first, last] = [table.first(row), table.last(row)];
  if (type === 'string') return { ...NO_STATS, count, first, last };
  const sum = table.sum(row);
  const stats = { count, sum, min: table.get(row, Stat.Min), max: table.get(row, Stat.Max), avg: sum / count };
  return type === 'boolean' ? { ...stats, first: first !== 0, last: last !== 0 } : { ...stats, first, last };
}

/**
 * The built-in view of one field. A summary is a table of one row. The engine never calls `map`: it takes the fast
 * path, `Summaries.addPoints`, which maps and reduces a whole column at once and gives the same.
 */
export function statsView(field: string, type: FieldType): Required<Omit<ViewDefinition<Summaries>, 'measurement'>> {
  return {
    map({ time, fields }) {
      if (!Object.hasOwn(fields, field)) return undefined;
      const value = fields[field]!;
      const values = typeof value === 'string' ? [value] : Float64Array.of(Number(value));
      const summary = new Summaries(1);
      summary.addPoints(summary.addRow(-Infinity, Infinity), { times: Float64Array.of(time * MS), values }, 0, 1);
      return summary;
    },
    reduce([first, ...later]) {
      const summary = summaryAt(first!, 0);
      for (const next of later) summary.append(0, next, 0);
      return summary;
    },
    finish: (summary) => statsAt(summary, 0, type),
  };
}
