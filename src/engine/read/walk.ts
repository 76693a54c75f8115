import type { Leaf } from '../../documents/document.ts';
import type { Run } from '../../documents/run.ts';
import { clipColumn, type Column, columnWithout, concatColumns, EMPTY_COLUMN } from '../../model/column.ts';
import { DamagedError } from '../../model/errors.ts';
import { covers, overlaps, type Range } from '../../model/range.ts';
import { Stat, type Summaries } from '../../rollup/summaries.ts';
import { deletesOf } from '../head/find-rows.ts';
import type { Edit } from '../log/entry.ts';
import type { Series } from '../series.ts';
import type { Loader } from './loader.ts';
import type { TreeNode } from './tree.ts';

/** What every walk of a series' documents needs: the way down, and the deletes that they do not reflect yet. */
export class Walk {
  readonly deletes: readonly Range[];
  private lastRun: Run | undefined = undefined;
  private lastColumn = EMPTY_COLUMN;
  private lastField = -1;

  constructor(
    readonly loader: Loader,
    readonly series: Series,
    readonly range: Range,
  ) {
    this.deletes = deletesOf(loader.replica.head, series.id);
  }

  /** Undefined while it has to be loaded. */
  root(): TreeNode | undefined {
    return this.checked(this.loader.root(this.series.id));
  }

  child(node: TreeNode, row: number): TreeNode | undefined {
    return this.checked(this.loader.child(node, row));
  }

  /** Whether the head has an edit of that kind for the series. */
  awaits(kind: Edit['kind']): boolean {
    return this.loader.replica.head.edits.get(this.series.id)?.some((edit) => edit.kind === kind) ?? false;
  }

  isDeleted(period: Range): boolean {
    return this.deletes.some((range) => covers(range, period));
  }

  /** Whether a delete reaches between the first and the last point of a row. */
  isCutByDelete(stats: Summaries, row: number): boolean {
    return this.deletes.length > 0 && this.deletes.some((range) => overlaps(range, spanOf(stats, row)));
  }

  /** Whether a row has points that no one delete has taken and that may lie in the range. */
  isRelevant(stats: Summaries, row: number): boolean {
    if (stats.get(row, Stat.Count) === 0) return false;
    if (stats.get(row, Stat.LastTime) < this.range.start || stats.get(row, Stat.FirstTime) >= this.range.end)
      return false;
    return this.deletes.length === 0 || !this.isDeleted(spanOf(stats, row));
  }

  /** A leaf's points in a window, less those deleted since. */
  pointsIn({ runs }: Leaf, field: number, window: Range): Column {
    const parts = [];
    for (const run of runs) {
      if (!overlaps(run, window)) continue;
      // Neighbouring windows mostly fall into one run.
      if (run !== this.lastRun || field !== this.lastField)
        [this.lastRun, this.lastField, this.lastColumn] = [run, field, run.column(field)];
      parts.push(clipColumn(this.lastColumn, window));
    }
    return this.deletes.reduce(columnWithout, parts.length === 1 ? parts[0]! : concatColumns(parts));
  }

  /** Summaries above a damaged document are incomplete, so no walk may pass it by. */
  private checked(node: TreeNode | undefined): TreeNode | undefined {
    if (!node?.hasDamage) return node;
    const { content } = node;
    if (content.type === 'leaf')
      throw new DamagedError(node.key, 'it could not be read when new points were folded into it');
    content.table.periods.forEach((period, row) => {
      if (content.links[row]!.damaged && overlaps(period, this.range) && !this.isDeleted(period)) this.child(node, row);
    });
    return node;
  }
}

export function spanOf(stats: Summaries, row: number): Range {
  return { start: stats.get(row, Stat.FirstTime), end: stats.get(row, Stat.LastTime) + 1 };
}
