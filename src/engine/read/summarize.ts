import type { Leaf } from '../../documents/document.ts';
import { type Column, lowerBound, mergeColumns, sliceColumn } from '../../model/column.ts';
import { ALL_TIME, intersect, type Range } from '../../model/range.ts';
import { Buckets, type GapOptions } from '../../rollup/buckets.ts';
import { Stat, Summaries } from '../../rollup/summaries.ts';
import type { Period } from '../../time/calendar.ts';
import type { Grid } from '../../time/grid.ts';
import { gatherField } from '../head/gather.ts';
import type { Series } from '../series.ts';
import type { Loader } from './loader.ts';
import { sizeOf, type TreeNode } from './tree.ts';
import { spanOf, Walk } from './walk.ts';

const scratch = new Summaries();

export interface SummarizeOptions extends GapOptions {
  /** Told of each sealed period that is left out because the range or a bucket cuts it. */
  cut?(period: Period): void;
  /** Told of each sealed period that is used although it has a gap past `maxGap` inside. */
  gapped?(period: Period): void;
}

/** Fills buckets from the coarsest summaries that fit and that the head leaves alone, and from points for the rest. */
export class SummarizeWalk extends Walk {
  private readonly buckets: Buckets;
  private readonly head: Column;
  /** Head points before this index are in the buckets. */
  private headAt = 0;

  constructor(
    loader: Loader,
    series: Series,
    private readonly field: number,
    range: Range,
    private readonly grid: Grid | undefined,
    out: Summaries,
    private readonly options: SummarizeOptions | undefined,
  ) {
    super(loader, series, range);
    this.buckets = new Buckets(out, range, grid, options);
    this.head = gatherField(loader.replica.head, series.id, field, range);
  }

  run(): void {
    this.visit(this.root());
    this.addHeadBefore(Infinity);
  }

  private visit(node: TreeNode | undefined): void {
    if (!node) return;
    const stats = node.stats(this.field);
    if (node.content.type === 'leaf')
      return stats ? this.visitSealed(node, node.content, stats) : this.visitLiving(node, node.content, this.range);
    if (!stats) return;
    // A period that the range cuts may still have all its points inside, but a cut summary-only one must be reported.
    const byPeriod = this.series.retired.length > 0;
    for (
      let row = stats.rowFrom(this.range.start);
      row < stats.length && stats.get(row, Stat.Start) < this.range.end;
      row++
    ) {
      if (!(byPeriod ? this.isPresent(stats, row) : this.isRelevant(stats, row))) continue;
      if (!this.tryToAdd(stats, row, byPeriod)) this.visit(this.child(node, row));
    }
  }

  private isPresent(stats: Summaries, row: number): boolean {
    return stats.get(row, Stat.Count) > 0 && (this.deletes.length === 0 || !this.isDeleted(spanOf(stats, row)));
  }

  private fits(stats: Summaries, row: number, byPeriod: boolean): boolean {
    if (byPeriod) return this.buckets.fits(stats.get(row, Stat.Start), stats.get(row, Stat.End) - 1);
    return this.buckets.fits(stats.get(row, Stat.FirstTime), stats.get(row, Stat.LastTime));
  }

  private hasLongGap(stats: Summaries, row: number): boolean {
    return this.options?.maxGap !== undefined && stats.get(row, Stat.LongestGap) > this.options.maxGap;
  }

  private tryToAdd(stats: Summaries, row: number, byPeriod: boolean): boolean {
    const { times } = this.head;
    const first = stats.get(row, Stat.FirstTime);
    const next = this.headAt < times.length ? lowerBound(times, first, this.headAt) : times.length;
    if (next < times.length && times[next]! <= stats.get(row, Stat.LastTime)) return false;
    if (this.isCutByDelete(stats, row) || this.hasLongGap(stats, row) || !this.fits(stats, row, byPeriod)) return false;
    // Only now: the document beneath may be newer than this row, and hold these points already.
    this.addHeadBefore(first);
    this.buckets.addSummary(stats, row);
    return true;
  }

  private addHeadBefore(time: number): void {
    const from = this.headAt;
    if (from === this.head.times.length || this.head.times[from]! >= time) return;
    this.headAt = lowerBound(this.head.times, time, from);
    this.buckets.addPoints(this.head, from, this.headAt);
  }

  private visitSealed(node: TreeNode, leaf: Leaf, stats: Summaries): void {
    let livingFrom = this.range.start;
    for (
      let row = stats.rowFrom(this.range.start);
      row < stats.length && stats.get(row, Stat.Start) < this.range.end;
      row++
    ) {
      if (!this.isPresent(stats, row)) continue;
      const period = leaf.sealed.periods[row]!;
      this.visitLiving(node, leaf, { start: livingFrom, end: period.start });
      livingFrom = period.end;
      if (!this.fits(stats, row, true)) {
        this.options?.cut?.(period);
        continue;
      }
      if (this.hasLongGap(stats, row)) this.options?.gapped?.(period);
      this.addHeadBefore(period.start);
      this.buckets.addSummary(stats, row);
    }
    this.visitLiving(node, leaf, { start: livingFrom, end: this.range.end });
  }

  /** No sealed period lies in the window. */
  private visitLiving(node: TreeNode, leaf: Leaf, window: Range): void {
    if (Math.max(window.start, node.livingStart) >= Math.min(window.end, node.livingEnd)) return;
    const derived = this.derivedOf(node, leaf);
    if (!derived) return this.addPointsIn(leaf, window);
    for (
      let row = derived.rowFrom(window.start);
      row < derived.length && derived.get(row, Stat.Start) < window.end;
      row++
    ) {
      const first = derived.get(row, Stat.FirstTime);
      if (first >= window.end || derived.get(row, Stat.LastTime) < window.start || !this.isRelevant(derived, row))
        continue;
      if (!this.tryToAdd(derived, row, false)) this.addPointsIn(leaf, intersect(window, spanOf(derived, row)));
    }
  }

  private addPointsIn(leaf: Leaf, window: Range): void {
    const stored = this.pointsIn(leaf, this.field, window);
    if (stored.times.length === 0) return;
    this.addHeadBefore(stored.times[0]!);
    const from = this.headAt;
    this.headAt = lowerBound(this.head.times, stored.times[stored.times.length - 1]! + 1, from);
    const points = from === this.headAt ? stored : mergeColumns(stored, sliceColumn(this.head, from, this.headAt));
    this.buckets.addPoints(points, 0, points.times.length);
  }

  /** The leaf's hours or days; nothing if they could not fit a bucket. */
  private derivedOf(node: TreeNode, { runs }: Leaf): Summaries | undefined {
    const level = node.derivedLevel;
    if (!level) return undefined;
    const bucketStart = this.grid?.floor(node.livingStart) ?? -Infinity;
    const bucketLength = Math.min(
      this.range.end - this.range.start,
      this.grid ? this.grid.next(bucketStart) - bucketStart : Infinity,
    );
    // A day may be an hour short.
    if (bucketLength < 0.9 * level.length) return undefined;
    const known = node.derived[this.field];
    if (known) return known;
    scratch.clear();
    const buckets = new Buckets(scratch, ALL_TIME, this.loader.replica.calendar.grids[level.scale]);
    for (const column of runs.map((run) => run.column(this.field))) buckets.addPoints(column, 0, column.times.length);
    const derived = (node.derived[this.field] = scratch.copy());
    node.tree.charge(sizeOf(derived));
    return derived;
  }
}
