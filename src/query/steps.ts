import type { Series } from '../engine/catalog.ts';
import type { Range } from '../model/range.ts';
import { counterStep, Stat, type Summaries } from '../rollup/summaries.ts';
import { pointReader } from './conditions.ts';
import type { Scan } from './model.ts';

/**
 * Adds to each row's increase the step from the point before its first, so that rows add up over time and over series.
 * `batch[n]` has the rows of group `first + n`.
 */
export async function addLeadingSteps(
  scan: Scan,
  batch: readonly Series[],
  field: string,
  { table, bounds, cuts }: { table: Summaries; bounds: readonly number[]; cuts: ReadonlyMap<number, Range[]> },
  first: number,
): Promise<void> {
  // Kept apart from the table until the read is done, since it may be run again.
  const steps = await scan.db.read((stored) => {
    const reader = pointReader(scan, stored);
    const found: number[] = [];
    for (const [n, series] of batch.entries()) {
      const [from, to] = [bounds[first + n]!, bounds[first + n + 1]!];
      // The row before holds the point before, unless a summary between them was left out.
      const hasCuts = cuts.has(first + n);
      for (let row = from; row < to; row++) {
        const before =
          row === from || hasCuts
            ? reader.neighbour(series, field, table.get(row, Stat.FirstTime), 'before')?.value
            : table.get(row - 1, Stat.Last);
        found.push(before === undefined ? 0 : counterStep(before as number, table.get(row, Stat.First)));
      }
    }
    return found;
  });
  steps.forEach((step, n) => (table.data[(bounds[first]! + n) * Stat.Width + Stat.Increase]! += step));
}
