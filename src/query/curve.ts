import type { Series } from '../engine/catalog.ts';
import { floats, lowerBound } from '../model/column.ts';
import type { Range } from '../model/range.ts';
import { Stat, Summaries } from '../rollup/summaries.ts';
import type { Grid } from '../time/grid.ts';
import type { PointReader } from './conditions.ts';

export interface CurveRules {
  readonly isLinear: boolean;
  readonly now: number;
  /** No gap as short as this is too long; `undefined` if none is. */
  readonly safeGap: number | undefined;
  /** The latest time to which a point's value may reach. */
  reach(time: number): number;
}

/** Time cut at rising edges. Without a grid there is one pane, and the range may be open around it. */
export interface Panes {
  readonly edges: Float64Array;
  readonly grid: Grid | undefined;
  readonly range: Range;
}

/** The numbers of one pane. All add up from pane to pane. */
export const enum Measure {
  Integral,
  /** The time over which the curve has a value. */
  Covered,
  Count,
  Sum,
  /** Above 0 if `maxGap` stopped the curve. */
  Stopped,
  Width,
}

/** The points on both sides of an edge: the last before it, and the first at or after it. `NaN` if there is none. */
const enum Near {
  BeforeTime,
  BeforeValue,
  FromTime,
  FromValue,
  Width,
}

const table = new Summaries();

/** One series' curve over some panes, worked out from their summaries and the points next to each edge. */
export class Curve {
  /** Pane `p` starts at `p * Measure.Width`. */
  readonly measures: Float64Array;
  /** Surviving summaries that an edge cuts, and those that hide a gap which is too long. */
  readonly cuts: Range[] = [];
  readonly gapped: Range[] = [];
  private readonly near: Float64Array;

  constructor(
    reader: PointReader,
    series: Series,
    field: string,
    private readonly panes: Panes,
    private readonly rules: CurveRules,
  ) {
    const { edges, grid, range } = panes;
    this.measures = floats(edges.length * Measure.Width);
    this.near = floats(edges.length * Near.Width).fill(NaN);
    table.clear();
    reader.summarize(series, field, range, grid, table, {
      cut: (period) => this.cuts.push(period),
      gapped: (period) => this.gapped.push(period),
      maxGap: rules.safeGap,
      gap: (_row, fromTime, fromValue, toTime, toValue) => this.removeGap(fromTime, fromValue, toTime, toValue),
    });
    const rows = this.rowsByPane();
    // The rows tell an edge's neighbours, unless a summary between them was left out.
    const sweeps = grid !== undefined && this.cuts.length === 0;
    for (let edge = 0; edge < edges.length; edge += sweeps ? rows.length : 1) {
      const at = edge * Near.Width;
      if (!sweeps || edge === 0)
        this.setNear(at + Near.BeforeTime, reader.neighbour(series, field, edges[edge]!, 'before'));
      if (!sweeps || edge > 0) this.setNear(at + Near.FromTime, reader.neighbour(series, field, edges[edge]!, 'from'));
    }
    if (sweeps) this.sweep(rows);
    for (let pane = 0; pane < rows.length; pane++) {
      const row = rows[pane]!;
      if (row >= 0) {
        this.addRow(pane, row);
      } else if (!this.isCut(pane)) {
        this.addBridge(pane, pane, edges[pane]!, edges[pane + 1]!);
      }
    }
  }

  /** The curve's value at an edge; `NaN` where it has none. */
  valueAt(edge: number): number {
    const time = this.panes.edges[edge]!;
    const at = edge * Near.Width;
    if (this.near[at + Near.FromTime] === time) return this.near[at + Near.FromValue]!;
    if (this.cuts.length > 0 && this.cutAfter(time).start <= time) return NaN;
    return time <= this.bridgeEnd(at, true) ? this.interpolate(at, time) : NaN;
  }

  /** Whether only `maxGap` keeps the curve from having a value at an edge. */
  isStoppedAt(edge: number): boolean {
    const time = this.panes.edges[edge]!;
    return time > this.bridgeEnd(edge * Near.Width, true) && time <= this.bridgeEnd(edge * Near.Width, false);
  }

  /** The last point of an open range lies on the last edge. */
  private paneOf(time: number): number {
    const { edges } = this.panes;
    return Math.min(lowerBound(edges, time + 1), edges.length - 1) - 1;
  }

  /** Each pane's row in the table, or -1. */
  private rowsByPane(): Float64Array {
    const { edges } = this.panes;
    const rows = floats(edges.length - 1).fill(-1);
    for (let row = 0, pane = 0; row < table.length; row++, pane++) {
      const time = table.get(row, Stat.FirstTime);
      if (time >= edges[pane + 1]!) pane = this.paneOf(time);
      rows[pane] = row;
    }
    return rows;
  }

  private setNear(at: number, point: { time: number; value: number | string } | undefined): void {
    if (!point) return;
    this.near[at] = point.time;
    this.near[at + 1] = point.value as number;
  }

  /** The first summary left out that ends after `time`. */
  private cutAfter(time: number): Range {
    let [low, high] = [0, this.cuts.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (this.cuts[middle]!.end <= time) low = middle + 1;
      else high = middle;
    }
    return this.cuts[low] ?? { start: Infinity, end: Infinity };
  }

  private isCut(pane: number): boolean {
    const { edges } = this.panes;
    return this.cuts.length > 0 && this.cutAfter(edges[pane]!).start < edges[pane + 1]!;
  }

  private sweep(rows: Float64Array): void {
    const { near } = this;
    for (let pane = 0; pane < rows.length; pane++) {
      const row = rows[pane]!;
      const at = pane * Near.Width;
      near[at + Near.Width + Near.BeforeTime] = row < 0 ? near[at + Near.BeforeTime]! : table.get(row, Stat.LastTime);
      near[at + Near.Width + Near.BeforeValue] = row < 0 ? near[at + Near.BeforeValue]! : table.get(row, Stat.Last);
    }
    for (let pane = rows.length - 1; pane >= 0; pane--) {
      const row = rows[pane]!;
      const at = pane * Near.Width;
      near[at + Near.FromTime] = row < 0 ? near[at + Near.Width + Near.FromTime]! : table.get(row, Stat.FirstTime);
      near[at + Near.FromValue] = row < 0 ? near[at + Near.Width + Near.FromValue]! : table.get(row, Stat.First);
    }
  }

  /** How far the curve runs from the point before an edge towards the next; `NaN` if there is no such stretch. */
  private bridgeEnd(at: number, heedsMaxGap: boolean): number {
    const before = this.near[at + Near.BeforeTime]!;
    const from = this.near[at + Near.FromTime]!;
    if (Number.isNaN(before)) return NaN;
    const reach = heedsMaxGap ? this.rules.reach(before) : Infinity;
    if (this.rules.isLinear) return from > reach ? before : from;
    return Math.min(reach, Number.isNaN(from) ? this.rules.now : from);
  }

  private interpolate(at: number, time: number): number {
    const { near } = this;
    const value = near[at + Near.BeforeValue]!;
    if (!this.rules.isLinear) return value;
    const before = near[at + Near.BeforeTime]!;
    return value + ((near[at + Near.FromValue]! - value) * (time - before)) / (near[at + Near.FromTime]! - before);
  }

  /** Adds to a pane the part `[start, end)` of the stretch between the points next to an edge. */
  private addBridge(pane: number, edge: number, start: number, end: number): void {
    const at = edge * Near.Width;
    const until = Math.min(end, this.bridgeEnd(at, true));
    if (until > start) {
      const mean = (this.interpolate(at, start) + this.interpolate(at, until)) / 2;
      this.measures[pane * Measure.Width + Measure.Integral]! += mean * (until - start);
      this.measures[pane * Measure.Width + Measure.Covered]! += until - start;
    } else if (Math.min(end, this.bridgeEnd(at, false)) > start) {
      this.measures[pane * Measure.Width + Measure.Stopped] = 1;
    }
  }

  private addRow(pane: number, row: number): void {
    const { measures } = this;
    const at = pane * Measure.Width;
    measures[at + Measure.Count] = table.get(row, Stat.Count);
    measures[at + Measure.Sum] = table.sum(row);
    measures[at + Measure.Covered]! += table.get(row, Stat.LastTime) - table.get(row, Stat.FirstTime);
    measures[at + Measure.Integral]! += table.get(row, this.rules.isLinear ? Stat.LinearIntegral : Stat.StepIntegral);
    // Where every stretch was a gap, taking them out again may leave a rounding error.
    if (measures[at + Measure.Covered] === 0) measures[at + Measure.Integral] = 0;
    this.addBridge(pane, pane, this.panes.edges[pane]!, table.get(row, Stat.FirstTime));
    this.addBridge(pane, pane + 1, table.get(row, Stat.LastTime), this.panes.edges[pane + 1]!);
  }

  /** Takes out what a pane's summary counts for a gap between two of its points. */
  private removeGap(fromTime: number, fromValue: number, toTime: number, toValue: number): void {
    const { isLinear } = this.rules;
    const reach = this.rules.reach(fromTime);
    if (toTime <= reach) return;
    const at = this.paneOf(fromTime) * Measure.Width;
    const length = toTime - (isLinear ? fromTime : reach);
    this.measures[at + Measure.Covered]! -= length;
    this.measures[at + Measure.Integral]! -= (isLinear ? (fromValue + toValue) / 2 : fromValue) * length;
  }
}
