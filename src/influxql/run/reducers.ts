import { lowerBound } from '../../model/column.ts';
import { LIMITS } from '../../model/limits.ts';
import { Summaries } from '../../rollup/summaries.ts';
import { invalid } from '../context.ts';
import type { Computation } from '../plan/calls.ts';
import type { Plan } from '../plan/plan.ts';
import { concatRows, copyRows, filterRows, indexesBetween, isNull, pickRows, type Rows, sliceRows } from '../table.ts';
import { KEEPS_ONLY_PICKS, pickerOf } from './pickers.ts';
import { isSummarized, type Labels, summaryRows } from './summary-rows.ts';

/** Works out one reduction of one group from its points, which come in rising pages with a column for each input. */
export interface Reducer {
  add(page: Rows): void;
  /** The reduction's values, and the inputs of the picked points where the plan carries them. */
  finish(): Rows;
}

/** Counts what a statement must hold at once. */
export class Budget {
  private values = 0;

  hold({ times, columns }: Rows, sign: 1 | -1 = 1): void {
    this.values += sign * times.length * (columns.length + 1);
    if (this.values <= LIMITS.valuesInMemory) return;
    throw invalid(
      `the statement would hold more than the limit of ${LIMITS.valuesInMemory} values in memory; narrow its time range or use smaller buckets`,
    );
  }
}

/** Calls `take` for each run of rows that share a bucket. */
function eachBucket({ times }: Rows, labels: Labels, take: (start: number, from: number, to: number) => void): void {
  const { grid } = labels;
  for (let from = 0; from < times.length;) {
    const start = grid ? grid.floor(times[from]!) : labels.start;
    const to = grid ? lowerBound(times, grid.next(start), from) : times.length;
    take(start, from, to);
    from = to;
  }
}

function summarizing(computation: Computation, labels: Labels): Reducer {
  const table = new Summaries();
  let open: number | undefined;
  return {
    add(page) {
      const values = page.columns[computation.input] as ArrayLike<number>;
      const times = new Float64Array(page.times);
      const column = { times, values: computation.reduction === 'count' ? times : new Float64Array(values) };
      eachBucket(page, labels, (start, from, to) => {
        if (start !== open) table.addRow((open = start), start);
        table.addPoints(table.length - 1, column, from, to);
      });
    },
    finish: () => summaryRows(computation, table, 0, table.length, labels),
  };
}

function median(values: ArrayLike<number>): number {
  const sorted = new Float64Array(values).sort();
  const [low, high] = [sorted[(sorted.length - 1) >> 1]!, sorted[sorted.length >> 1]!];
  return low + (high - low) / 2;
}

/** For reductions that look at all of a bucket's points together. */
function holding(computation: Computation, labels: Labels, plan: Plan, budget: Budget): Reducer {
  const { reduction, input } = computation;
  const pick = pickerOf(computation, plan.descending);
  const keepsTime = labels.keepsTime || reduction === 'top' || reduction === 'bottom' || reduction === 'sample';
  const done: Rows[] = [];
  let open = { start: NaN, parts: [] as Rows[], count: 0, keptCount: 0 };

  const takeOpen = (): Rows => {
    for (const part of open.parts) budget.hold(part, -1);
    return concatRows(open.parts);
  };
  const reduce = (rows: Rows): Rows => {
    if (!pick) return { times: [open.start], columns: [[median(rows.columns[input] as ArrayLike<number>)]] };
    const picks = pick(rows);
    if (reduction === 'count distinct') return { times: [open.start], columns: [[picks.length]] };
    // InfluxDB turns each bucket's distinct values round twice when descending.
    const { times, columns } = pickRows(rows, reduction === 'distinct' && plan.descending ? picks.toReversed() : picks);
    return {
      times: keepsTime ? times : picks.map(() => open.start),
      columns: [columns[input]!, ...(plan.carriesInputs ? columns : [])],
    };
  };
  const close = (): void => {
    if (open.count > 0) budget.hold(done[done.push(reduce(takeOpen())) - 1]!);
  };
  return {
    add(page) {
      eachBucket(page, labels, (start, from, to) => {
        if (start !== open.start) {
          close();
          open = { start, parts: [], count: 0, keptCount: 0 };
        } else if (KEEPS_ONLY_PICKS.has(reduction) && open.count > 2 * open.keptCount) {
          const rows = takeOpen();
          const kept = pickRows(rows, pick!(rows));
          open = { start, parts: [kept], count: kept.times.length, keptCount: kept.times.length };
          budget.hold(kept);
        }
        const part = to - from === page.times.length ? copyRows(page) : sliceRows(page, from, to);
        budget.hold(part);
        open.parts.push(part);
        open.count += to - from;
      });
    },
    finish() {
      close();
      for (const rows of done) budget.hold(rows, -1);
      return concatRows(done);
    },
  };
}

function collecting({ input }: Computation, budget: Budget): Reducer {
  const parts: Rows[] = [];
  return {
    add: ({ times, columns }) => budget.hold(parts[parts.push(copyRows({ times, columns: [columns[input]!] })) - 1]!),
    finish() {
      for (const part of parts) budget.hold(part, -1);
      return concatRows(parts);
    },
  };
}

export function reducerOf(computation: Computation, labels: Labels, plan: Plan, budget: Budget): Reducer {
  const { reduction, input, partedBy } = computation;
  if (reduction === 'increase' || reduction === 'time_weighted_mean') {
    throw invalid(`${reduction}() is not supported on a subquery: it follows each stored series beyond the range`);
  }
  // Each gets only the columns that it uses, or `median(*)` would hold every field once for every field.
  const used = plan.carriesInputs ? indexesBetween(0, plan.inputs.length) : [input, ...partedBy];
  const own = { ...computation, input: used.indexOf(input), partedBy: partedBy.map((each) => used.indexOf(each)) };
  let reducer: Reducer;
  if (reduction === 'points') reducer = collecting(own, budget);
  else if (isSummarized(own) && !KEEPS_ONLY_PICKS.has(reduction)) reducer = summarizing(own, labels);
  else reducer = holding(own, labels, plan, budget);
  return {
    add({ times, columns }) {
      const rows = { times, columns: used.map((each) => columns[each]!) };
      reducer.add(filterRows(rows, (_, row) => !isNull(columns[input]![row])));
    },
    finish: () => reducer.finish(),
  };
}
