import { floats, lowerBound } from '../model/column.ts';
import { approximateMicros, shiftTime } from '../time/duration.ts';
import { DAY, SECOND } from '../time/units.ts';
import { unionOfTimes } from './align.ts';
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

/** Goes through some intervals in order, and gives the sums of one curve's measures over each. */
class IntervalSums {
  /** The edges between which the current interval lies. */
  from = 0;
  to = 0;
  private at = 0;
  private sums: Float64Array = floats(0);
  private slide: ((from: number, to: number) => void) | undefined;
  /** For windows, each of which is a run of panes. A bucket is one pane. */
  private readonly runs: (Intervals & { readonly slots: Float64Array }) | undefined;

  constructor({ starts, ends }: Intervals, edges: Float64Array, slides: boolean) {
    const edgeOf = (time: number): number => lowerBound(edges, time);
    const slotCount = edges.length + SPARE_SLOTS;
    this.runs = slides
      ? { starts: starts.map(edgeOf), ends: ends.map(edgeOf), slots: floats(slotCount * Measure.Width) }
      : undefined;
  }

  begin({ measures }: Curve): void {
    const sums = (this.sums = this.runs?.slots ?? measures);
    const add = (slot: number, source: Float64Array, row: number): void => {
      for (let n = 0; n < Measure.Width; n++) sums[slot * Measure.Width + n]! += source[row * Measure.Width + n]!;
    };
    this.slide =
      this.runs &&
      slider({
        clear: (slot) => sums.fill(0, slot * Measure.Width, (slot + 1) * Measure.Width),
        addItem: (slot, pane) => add(slot, measures, pane),
        addSlot: (slot, other) => add(slot, sums, other),
      });
  }

  moveTo(interval: number): void {
    const { runs } = this;
    this.from = runs ? runs.starts[interval]! : interval;
    this.to = runs ? runs.ends[interval]! : interval + 1;
    this.at = (runs ? RESULT : interval) * Measure.Width;
    this.slide?.(this.from, this.to);
  }

  get(measure: Measure): number {
    return this.sums[this.at + measure]!;
  }
}

/** One series' aggregate, from the sums over a span's `points` and over its `stretch` of the curve. */
function valueOf(aggregate: CurveAggregate, curve: Curve, points: IntervalSums, stretch: IntervalSums): number {
  if (aggregate === 'value_at_start') return curve.valueAt(stretch.from);
  if (aggregate === 'value_at_end') return curve.valueAt(stretch.to);
  const count = points.get(Measure.Count);
  const covered = stretch.get(Measure.Covered);
  if (aggregate === 'integral') return count > 0 || covered > 0 ? stretch.get(Measure.Integral) / SECOND : NaN;
  // Where the curve is no more than its points, it is their mean.
  return covered > 0 ? stretch.get(Measure.Integral) / covered : points.get(Measure.Sum) / count;
}

function isStopped(aggregate: CurveAggregate, curve: Curve, stretch: IntervalSums): boolean {
  if (aggregate === 'value_at_start') return curve.isStoppedAt(stretch.from);
  if (aggregate === 'value_at_end') return curve.isStoppedAt(stretch.to);
  return stretch.get(Measure.Stopped) > 0;
}

/** Pools the curves of one field into its sheets. */
class CurvePool {
  /** For each sheet and cell, how many series have given it a value. */
  private readonly counts: Float64Array[];
  private readonly points: IntervalSums;
  private readonly stretch: IntervalSums;

  constructor(
    private readonly sheets: readonly Sheet<CurveAggregate>[],
    private readonly spans: Spans,
    edges: Float64Array,
  ) {
    this.counts = sheets.map(({ states }) => floats(states.length));
    this.points = new IntervalSums(spans, edges, spans.slide);
    this.stretch = spans.curve.ends === spans.ends ? this.points : new IntervalSums(spans.curve, edges, spans.slide);
  }

  add(group: number, curve: Curve): void {
    const { sheets, spans, points, stretch } = this;
    const base = group * spans.labels.length;
    points.begin(curve);
    if (stretch !== points) stretch.begin(curve);
    for (let span = 0; span < spans.labels.length; span++) {
      points.moveTo(span);
      if (stretch !== points) stretch.moveTo(span);
      for (let n = 0; n < sheets.length; n++) {
        const sheet = sheets[n]!;
        const cell = base + span;
        const value = valueOf(sheet.aggregate, curve, points, stretch);
        if (Number.isNaN(value)) {
          const unstopped = points.get(Measure.Count) > 0 ? CellState.OffCurve : CellState.Empty;
          const state = isStopped(sheet.aggregate, curve, stretch) ? CellState.Stopped : unstopped;
          sheet.states[cell] = Math.max(sheet.states[cell]!, state);
        } else {
          setKnown(sheet, cell, this.counts[n]![cell]!++ ? (sheet.cells[cell] as number) + value : value);
        }
      }
    }
    for (const sheet of sheets) markExpired(sheet, base, spans, curve.cuts);
  }

  /** Integrals add up over series; the others are averaged. */
  finish(): void {
    for (const [n, { aggregate, cells }] of this.sheets.entries()) {
      if (aggregate === 'integral') continue;
      const counts = this.counts[n]!;
      for (let cell = 0; cell < counts.length; cell++) (cells as Float64Array)[cell]! /= counts[cell]!;
    }
  }
}

function panesOf(spans: Spans): Panes {
  const { starts, ends } = spans.curve;
  if (!spans.slide) {
    const edges = floats(ends.length + 1).fill(starts[0]!);
    edges.set(ends, 1);
    return { edges, grid: spans.panes, range: spans.range };
  }
  const edges = unionOfTimes(edgesOf(spans), edgesOf(spans.curve));
  return { edges, grid: new ListGrid(edges), range: { start: edges[0]!, end: edges.at(-1)! } };
}

export async function putCurveAggregates(
  scan: Scan,
  query: Query,
  groups: readonly Group[],
  spans: Spans,
  sheets: readonly Sheet<CurveAggregate>[],
): Promise<void> {
  const panes = panesOf(spans);
  const series = seriesOf(groups);
  const owners = groups.flatMap((group, n) => group.series.map(() => n));
  const perRead = seriesPerRead(scan, 1, spans.range, spans.panes);
  const rules = rulesOf(query, scan.db.clock());
  for (const [field, own] of byField(sheets)) {
    const pool = new CurvePool(own, spans, panes.edges);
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
