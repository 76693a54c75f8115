import { Stat, Summaries } from '../rollup/summaries.ts';
import type { Group, PooledAggregate, Scan } from './model.ts';
import { byField, markExpired, setKnown, type Sheet } from './sheet.ts';
import { RESULT, slider, SPARE_SLOTS } from './slide.ts';
import type { Spans } from './spans.ts';
import { type GroupRows, release, summarizeGroups } from './summarize.ts';

type Reading = (table: Summaries, row: number) => number | string;

/** Each gives `NaN` where there is no value. The row counts at least one point. */
export const READINGS: Readonly<Record<PooledAggregate, Reading>> = {
  count: (table, row) => table.get(row, Stat.Count),
  sum: (table, row) => table.sum(row),
  mean: (table, row) => table.sum(row) / table.get(row, Stat.Count),
  min: (table, row) => table.get(row, Stat.Min),
  max: (table, row) => table.get(row, Stat.Max),
  first: (table, row) => table.first(row),
  last: (table, row) => table.last(row),
  spread: (table, row) => table.get(row, Stat.Max) - table.get(row, Stat.Min),
  increase: (table, row) => table.get(row, Stat.Increase),
  stddev: (table, row) => {
    const count = table.get(row, Stat.Count);
    return count < 2 ? NaN : Math.sqrt(table.get(row, Stat.SquareSum) / (count - 1));
  },
};

function putBuckets(sheet: Sheet<PooledAggregate>, { table, bounds }: GroupRows, { ends }: Spans): void {
  const read = READINGS[sheet.aggregate];
  for (let group = 0; group < bounds.length - 1; group++) {
    for (let row = bounds[group]!, span = 0; row < bounds[group + 1]!; row++) {
      while (ends[span]! <= table.get(row, Stat.FirstTime)) span++;
      setKnown(sheet, group * ends.length + span, read(table, row));
    }
  }
}

function putWindows(sheets: readonly Sheet<PooledAggregate>[], { table, bounds }: GroupRows, spans: Spans): void {
  const slots = new Summaries(table.length + SPARE_SLOTS);
  const slide = slider({
    clear: (slot) => (slots.data[slot * Stat.Width + Stat.Count] = 0),
    addItem: (slot, row) => slots.pool(slot, table, row),
    addSlot: (slot, other) => slots.pool(slot, slots, other),
  });
  const timeOf = (row: number): number => table.get(row, Stat.FirstTime);
  const { starts, ends } = spans;
  for (let group = 0; group < bounds.length - 1; group++) {
    const [first, last] = [bounds[group]!, bounds[group + 1]!];
    for (let span = 0, from = first, to = first; span < ends.length; span++) {
      while (to < last && timeOf(to) < ends[span]!) to++;
      while (from < to && timeOf(from) < starts[span]!) from++;
      // A window of days or months starts earlier than the one before it around a clock change or a month's end.
      while (from > first && timeOf(from - 1) >= starts[span]!) from--;
      if (from === to) continue;
      slide(from, to);
      for (const sheet of sheets) {
        setKnown(sheet, group * ends.length + span, READINGS[sheet.aggregate](slots, RESULT));
      }
    }
  }
}

export async function putSummaryAggregates(
  scan: Scan,
  groups: readonly Group[],
  spans: Spans,
  sheets: readonly Sheet<PooledAggregate>[],
): Promise<void> {
  const fields = byField(sheets);
  const counters = new Set(sheets.filter(({ aggregate }) => aggregate === 'increase').map(({ field }) => field));
  const results = await summarizeGroups(scan, groups, [...fields.keys()], spans.range, spans.panes, counters);
  [...fields.values()].forEach((own, n) => {
    const rows = results[n]!;
    if (spans.slide) putWindows(own, rows, spans);
    for (const sheet of own) {
      if (!spans.slide) putBuckets(sheet, rows, spans);
      for (const [group, cuts] of rows.cuts) markExpired(sheet, group * spans.ends.length, spans, cuts);
    }
  });
  release(results);
}
