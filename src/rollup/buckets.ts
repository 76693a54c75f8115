import { type Column, lowerBound } from '../model/column.ts';
import type { Range } from '../model/range.ts';
import type { Grid } from '../time/grid.ts';
import { Stat, type Summaries } from './summaries.ts';

export interface GapOptions {
  readonly maxGap?: number;
  /** Told of each gap past `maxGap` between two points of one bucket. */
  gap?(row: number, fromTime: number, fromValue: number, toTime: number, toValue: number): void;
}

/** Follows rising times through the buckets of a grid. Without a grid, the range is the one bucket. */
export class BucketCursor {
  start = -Infinity;
  end = -Infinity;

  constructor(
    readonly range: Range,
    private readonly grid: Grid | undefined,
  ) {
    if (!grid) ({ start: this.start, end: this.end } = range);
  }

  moveTo(time: number): void {
    if (time < this.end && time >= this.start) return;
    this.start = time === this.end ? time : this.grid!.floor(time);
    this.end = this.grid!.next(this.start);
  }

  /** Whether everything from `first` to `last`, both included, lies in the range and in one bucket. */
  fits(first: number, last: number): boolean {
    if (first < this.range.start || last >= this.range.end) return false;
    this.moveTo(first);
    return last < this.end;
  }
}

/** Takes one series' points and summaries in time order, and appends a row to `out` for each bucket with data. */
export class Buckets extends BucketCursor {
  private row = -1;

  constructor(
    private readonly out: Summaries,
    range: Range,
    grid?: Grid,
    private readonly gaps?: GapOptions,
  ) {
    super(range, grid);
  }

  /** The points lie in the range. */
  addPoints(column: Column, from: number, to: number): void {
    const { times, values } = column;
    while (from < to) {
      const row = this.rowAt(times[from]!);
      const end = times[to - 1]! < this.end ? to : lowerBound(times, this.end, from, to);
      if (this.gaps?.gap && values instanceof Float64Array) {
        this.reportGapBefore(times[from]!, values[from]!);
        for (let i = from + 1; i < end; i++) this.reportGap(times[i - 1]!, values[i - 1]!, times[i]!, values[i]!);
      }
      this.out.addPoints(row, column, from, end);
      from = end;
    }
  }

  /** The summary counts something, and fits. */
  addSummary(source: Summaries, sourceRow: number): void {
    const firstTime = source.get(sourceRow, Stat.FirstTime);
    const row = this.rowAt(firstTime);
    if (this.gaps?.gap) this.reportGapBefore(firstTime, source.get(sourceRow, Stat.First));
    this.out.append(row, source, sourceRow);
  }

  private rowAt(time: number): number {
    this.moveTo(time);
    if (this.row < 0 || this.out.get(this.row, Stat.Start) !== this.start)
      this.row = this.out.addRow(this.start, this.end);
    return this.row;
  }

  private reportGapBefore(time: number, value: number): void {
    const { out, row } = this;
    if (out.get(row, Stat.Count) > 0) this.reportGap(out.get(row, Stat.LastTime), out.get(row, Stat.Last), time, value);
  }

  private reportGap(fromTime: number, fromValue: number, toTime: number, toValue: number): void {
    if (toTime - fromTime > (this.gaps!.maxGap ?? Infinity))
      this.gaps!.gap!(this.row, fromTime, fromValue, toTime, toValue);
  }
}
