import type { Leaf } from '../../documents/document.ts';
import { columnsOfRuns } from '../../documents/run.ts';
import { cellOf } from '../../documents/table.ts';
import { clipColumn, type Column, EMPTY_COLUMN, mergeColumns } from '../../model/column.ts';
import { ALL_TIME, intersect, overlaps, type Range } from '../../model/range.ts';
import { BucketCursor } from '../../rollup/buckets.ts';
import { type Cell, cellOfPoints, summaryOf, UNBUILT, unlessViewFails } from '../../rollup/run-view.ts';
import type { View } from '../../rollup/view.ts';
import { isFiner, type Period } from '../../time/calendar.ts';
import type { Grid } from '../../time/grid.ts';
import { firstTimeFrom, periodsWithPoints } from '../fold/leaves.ts';
import { gatherFields } from '../head/gather.ts';
import type { Series } from '../series.ts';
import type { Loader } from './loader.ts';
import { OVERHEAD_BYTES, type TreeNode } from './tree.ts';
import { Walk } from './walk.ts';

export interface ViewAnswer {
  /** A row for each bucket where the view kept a point, before `finish`. */
  readonly rows: { readonly start: number; readonly summary: unknown }[];
  /** Sealed periods that are left out because the range or a bucket cuts them. */
  readonly cut: Period[];
  /** Sealed periods that are left out because they expired before this version of the view saw them. */
  readonly missing: Period[];
}

/** Fills buckets from a view's coarsest cells that fit and that the head leaves alone, and from points for the rest. */
export class ViewWalk extends Walk {
  private readonly cursor: BucketCursor;
  private readonly head: readonly Column[];
  /** Head points before this time are in the buckets. */
  private headFrom = -Infinity;
  private readonly buckets: { start: number; parts: string[] }[] = [];
  private readonly cut: Period[] = [];
  private readonly missing: Period[] = [];

  constructor(
    loader: Loader,
    series: Series,
    private readonly view: View,
    range: Range,
    grid: Grid | undefined,
  ) {
    super(loader, series, range);
    this.cursor = new BucketCursor(range, grid);
    this.head = gatherFields(loader.replica.head, series.id, range);
  }

  run(): ViewAnswer {
    this.visit(this.root());
    this.addPoints([], Infinity);
    const rows = this.buckets.map(({ start, parts }) => ({ start, summary: summaryOf(this.view, parts) }));
    return { rows, cut: this.cut, missing: this.missing };
  }

  private isWanted(period: Period): boolean {
    return overlaps(period, this.range) && !this.isDeleted(period);
  }

  private visit(node: TreeNode | undefined): void {
    if (!node) return;
    const { content } = node;
    if (content.type === 'leaf') return this.visitLeaf(node, content);
    content.table.periods.forEach((period, row) => {
      if (!this.isWanted(period)) return;
      // A rebuild may follow a rename, which changes the tags that the view reads.
      const cell = this.awaits('rebuild') ? UNBUILT : cellOf({ table: content.table, row }, this.view.id);
      if (!this.tryToAdd(period, cell)) this.visit(this.child(node, row));
    });
  }

  private visitLeaf(node: TreeNode, leaf: Leaf): void {
    const living = this.livingOf(node, leaf).map((piece) => ({ ...piece, isSealed: false }));
    const sealed = leaf.sealed.periods.map((period, row) => ({
      period,
      cell: cellOf({ table: leaf.sealed, row }, this.view.id),
      isSealed: true,
    }));
    for (const { period, cell, isSealed } of [...living, ...sealed].toSorted(
      (a, b) => a.period.start - b.period.start,
    )) {
      if (!this.isWanted(period) || this.tryToAdd(period, cell)) continue;
      if (isSealed) (cell.whole ? this.cut : this.missing).push(period);
      else
        this.addPoints(
          this.series.fields.map((_, field) => this.pointsIn(leaf, field, intersect(period, this.range))),
          period.end,
        );
    }
  }

  /** The leaf's living points as a cell an hour, made once. */
  private livingOf(node: TreeNode, { runs }: Leaf): readonly { period: Period; cell: Cell }[] {
    if (!isFiner('hour', node.period.scale)) return runs.length > 0 ? [{ period: node.period, cell: UNBUILT }] : [];
    const key = `${this.view.id} ${this.series.key}`;
    const known = node.derivedCells?.get(key);
    if (known) return known;
    const columns = columnsOfRuns(runs, ALL_TIME);
    const hours = periodsWithPoints(this.loader.replica.calendar, 'hour', columns).map((period) => {
      const points = columns.map((column) => clipColumn(column, period));
      // A failure is reported only if the read needs that hour.
      return { period, cell: unlessViewFails(() => cellOfPoints(this.view, this.series, points)) ?? UNBUILT };
    });
    (node.derivedCells ??= new Map()).set(key, hours);
    node.tree.charge(hours.reduce((sum, { cell }) => sum + OVERHEAD_BYTES + (cell.parts[0]?.length ?? 0), 0));
    return hours;
  }

  private tryToAdd(period: Period, cell: Cell): boolean {
    this.addPoints([], period.start);
    if (!cell.whole || firstTimeFrom(this.head, this.headFrom) < period.end) return false;
    if (this.deletes.some((range) => overlaps(range, period)) || !this.cursor.fits(period.start, period.end - 1))
      return false;
    this.addCell(cell);
    return true;
  }

  /** Adds stored points, together with the head's up to `end`. */
  private addPoints(stored: readonly Column[], end: number): void {
    if (stored.length === 0 && firstTimeFrom(this.head, this.headFrom) >= end) return;
    const window = { start: this.headFrom, end };
    const columns = this.series.fields.map((_, field) =>
      mergeColumns(stored[field] ?? EMPTY_COLUMN, clipColumn(this.head[field] ?? EMPTY_COLUMN, window)),
    );
    this.headFrom = Math.max(this.headFrom, end);
    for (
      let time = firstTimeFrom(columns, -Infinity);
      time < Infinity;
      time = firstTimeFrom(columns, this.cursor.end)
    ) {
      this.cursor.moveTo(time);
      this.addCell(
        cellOfPoints(
          this.view,
          this.series,
          columns.map((column) => clipColumn(column, this.cursor)),
        ),
      );
    }
  }

  /** Into the bucket where the cursor stands. */
  private addCell({ parts }: Cell): void {
    if (parts.length === 0) return;
    if (this.buckets.at(-1)?.start !== this.cursor.start) this.buckets.push({ start: this.cursor.start, parts: [] });
    this.buckets.at(-1)!.parts.push(...parts);
  }
}
