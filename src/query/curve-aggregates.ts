import { floats, lowerBound } from '../model/column.ts';
import { approximateMicros, shiftTime } from '../time/duration.ts';
import { DAY, SECOND } from '../time/units.ts';
import { readEach, seriesOf } from './batches.ts';
import { ListGrid } from './buckets.ts';
import { pointReader } from './conditions.ts';
import { Curve, type CurveRules, Measure, type Panes } from './curve.ts';
import type { CurveAggregate, Group, Query, Scan } from './model.ts';
import { pace } from './pace.ts';
import { byField, CellState, markExpired, setKnown, type Sheet } from './sheet.ts';
import { seriesPerRead } from './slices.ts';
import { RESULT, slider, SPARE_SLOTS } from './slide.ts';
import { edgesOf, type Intervals, type Spans } from './spans.ts';
import { noteCuts } from './summarize.ts';

/** The latest time to which `maxGap` lets a value from `time` reach. */
export function reachOf({ maxGap, zone }: Query, time: number): number {
  return maxGap ? shiftTime(time, maxGap, 1, zone) : Infinity;
}

function rulesOf(query: Query, now: number): CurveRules {
  const length = query.maxGap && approximateMicros(query.maxGap);
  return {
    isLinear: query.interpolate !== 'previous',
    now,
    // The calendar's days and months may be somewhat shorter than the average.
    safeGap: length !== undefined && length >= DAY ? Math.floor(length * 0.9) : length,
    reach: (time) => reachOf(query, time),
  };
}

/** Gives a function that sums the measures of a run of panes into `sums`. */
function paneSummer(measures: Float64Array, sums: Float64Array): (from: number, to: number) => void {
  const add = (slot: number, source: Float64Array, row: number): void => {
    for (let n = 0; n < Measure.Width; n++) sums[slot * Measure.Width + n]! += source[row * Measure.Width + n]!;
  };
  return slider({
    clear: (slot) => sums.fill(0, slot * Measure.Width, (slot + 1) * Measure.Width),
    addItem: (slot, pane) => add(slot, measures, pane),
    addSlot: (slot, other) => add(slot, sums, other),
  });
}

/** One series' aggregate over the panes from edge `from` to edge `to`, whose measures lie in `sums` from `at`. */
function valueOf(
  aggregate: CurveAggregate,
  curve: Curve,
  from: number,
  to: number,
  sums: Float64Array,
  at: number,
): number {
  if (aggregate === 'value_at_start') return curve.valueAt(from);
  if (aggregate === 'value_at_end') return curve.valueAt(to);
  const count = sums[at + Measure.Count]!;
  const covered = sums[at + Measure.Covered]!;
  if (aggregate === 'increase') return count > 0 ? sums[at + Measure.Increase]! : NaN;
  if (aggregate === 'integral') return count > 0 || covered > 0 ? sums[at + Measure.Integral]! / SECOND : NaN;
  // Where the curve is no more than its points, it is their mean.
  return covered > 0 ? sums[at + Measure.Integral]! / covered : sums[at + Measure.Sum]! / count;
}

/** Pools the curves of one field into its sheets. */
class CurvePool {
  /** For each sheet and cell, how many series have given it a value. */
  private readonly counts: Float64Array[];
  private readonly firstEdges: Float64Array;
  private readonly lastEdges: Float64Array;
  private readonly sums: Float64Array;

  constructor(
    private readonly sheets: readonly Sheet<CurveAggregate>[],
    private readonly spans: Intervals,
    edges: Float64Array,
    private readonly slides: boolean,
  ) {
    this.counts = sheets.map(({ states }) => floats(states.length));
    this.firstEdges = slides ? spans.starts.map((start) => lowerBound(edges, start)) : spans.starts.map((_, n) => n);
    this.lastEdges = slides ? spans.ends.map((end) => lowerBound(edges, end)) : spans.ends.map((_, n) => n + 1);
    this.sums = floats(slides ? (edges.length + SPARE_SLOTS) * Measure.Width : 0);
  }

  add(group: number, curve: Curve): void {
    const { sheets, slides, firstEdges, lastEdges } = this;
    const sums = slides ? this.sums : curve.measures;
    const sum = paneSummer(curve.measures, sums);
    const base = group * firstEdges.length;
    for (let span = 0; span < firstEdges.length; span++) {
      const from = firstEdges[span]!;
      const to = lastEdges[span]!;
      if (slides) sum(from, to);
      const at = (slides ? RESULT : span) * Measure.Width;
      for (let n = 0; n < sheets.length; n++) {
        const sheet = sheets[n]!;
        const { aggregate, states } = sheet;
        const cell = base + span;
        const value = valueOf(aggregate, curve, from, to, sums, at);
        if (!Number.isNaN(value)) {
          setKnown(sheet, cell, this.counts[n]![cell]!++ ? (sheet.cells[cell] as number) + value : value);
          continue;
        }
        const isStopped = aggregate.startsWith('value_at')
          ? curve.isStoppedAt(aggregate === 'value_at_start' ? from : to)
          : aggregate !== 'increase' && sums[at + Measure.Stopped]! > 0;
        const hasPoints = sums[at + Measure.Count]! > 0;
        const state = isStopped ? CellState.Stopped : hasPoints ? CellState.OffCurve : CellState.Empty;
        states[cell] = Math.max(states[cell]!, state);
      }
    }
    for (const sheet of sheets) markExpired(sheet, base, this.spans, curve.cuts);
  }

  /** Integrals and increases add up over series; the others are averaged. */
  finish(): void {
    this.sheets.forEach(({ aggregate, cells }, n) => {
      if (aggregate === 'integral' || aggregate === 'increase') return;
      this.counts[n]!.forEach((count, cell) => count > 1 && ((cells as Float64Array)[cell]! /= count));
    });
  }
}

function panesOf(spans: Spans, intervals: Intervals): Panes {
  if (!spans.panes) {
    const { starts, ends } = intervals;
    return { edges: Float64Array.of(starts[0]!, ends[0]!), grid: undefined, range: spans.range };
  }
  const edges = edgesOf(intervals);
  return { edges, grid: new ListGrid(edges), range: { start: edges[0]!, end: edges.at(-1)! } };
}

async function putCurves(
  scan: Scan,
  groups: readonly Group[],
  spans: Spans,
  intervals: Intervals,
  sheets: readonly Sheet<CurveAggregate>[],
  rules: CurveRules,
): Promise<void> {
  const panes = panesOf(spans, intervals);
  const series = seriesOf(groups);
  const owners = groups.flatMap((group, n) => group.series.map(() => n));
  const perRead = seriesPerRead(scan, 1, spans.range, spans.panes);
  for (const [field, own] of byField(sheets)) {
    const pool = new CurvePool(own, intervals, panes.edges, spans.slide);
    const hasIntegrals = own.some(({ aggregate }) => aggregate === 'integral' || aggregate === 'time_weighted_mean');
    const ownRules = hasIntegrals ? rules : { ...rules, safeGap: undefined };
    for (let from = 0; from < series.length; from += perRead) {
      await pace(scan);
      const curves = await readEach(
        scan,
        series.slice(from, from + perRead),
        (reader, one) => new Curve(pointReader(scan, reader), one, field, panes, ownRules),
      );
      curves.forEach((curve, n) => {
        pool.add(owners[from + n]!, curve);
        noteCuts(scan, curve.cuts);
        for (const period of curve.gapped) scan.caveats.add('gapped', period);
      });
    }
    pool.finish();
  }
}

export async function putCurveAggregates(
  scan: Scan,
  query: Query,
  groups: readonly Group[],
  spans: Spans,
  sheets: readonly Sheet<CurveAggregate>[],
): Promise<void> {
  const rules = rulesOf(query, scan.db.clock());
  // An increase belongs to the points that a window counts, which are not quite the stretch of its curve.
  const ofPoints = spans.slide ? sheets.filter(({ aggregate }) => aggregate === 'increase') : [];
  const ofCurve = sheets.filter((sheet) => !ofPoints.includes(sheet));
  if (ofPoints.length > 0) await putCurves(scan, groups, spans, spans, ofPoints, rules);
  if (ofCurve.length > 0) await putCurves(scan, groups, spans, spans.curve, ofCurve, rules);
}
