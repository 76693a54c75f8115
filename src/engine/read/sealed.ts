import type { Leaf, Usage } from '../../documents/document.ts';
import { allTimes, columnsOfRuns } from '../../documents/run.ts';
import { covers, intersect, overlaps, type Range } from '../../model/range.ts';
import type { Digest } from '../../rollup/digest.ts';
import { Stat } from '../../rollup/summaries.ts';
import { type Level, LEVELS, type Period } from '../../time/calendar.ts';
import { usageOf } from '../fold/totals.ts';
import type { TreeNode } from './tree.ts';
import type { Walk } from './walk.ts';

export interface SealedPeriod {
  readonly period: Period;
  readonly count: number;
  /** Exact, and kept only for an hour. */
  readonly median?: number;
}

export interface NamedSketch extends Range {
  /** By field name. */
  readonly digests: Map<string, Digest>;
  /** The archive file of each day, by the day's start. */
  readonly archives: Readonly<Record<string, string>>;
}

export type UsageByLevel = Record<Level, { rows: number; bytes: number }>;

/** The leaves that may hold sealed periods of the walk's range, in time order. */
function sealedLeaves(walk: Walk): { node: TreeNode; leaf: Leaf }[] {
  const stretches = walk.series.retired
    .filter((stretch) => overlaps(stretch, walk.range))
    .map((stretch) => intersect(stretch, walk.range));
  const visit = (node: TreeNode | undefined): { node: TreeNode; leaf: Leaf }[] => {
    if (!node) return [];
    if (node.content.type === 'leaf') return [{ node, leaf: node.content }];
    return node.content.table.periods.flatMap((period, row) =>
      stretches.some((stretch) => overlaps(stretch, period)) ? visit(walk.child(node, row)) : [],
    );
  };
  return stretches.length > 0 ? visit(walk.root()) : [];
}

export function readSealed(walk: Walk, field: number): SealedPeriod[] {
  return sealedLeaves(walk).flatMap(({ node, leaf }) => {
    const stats = node.stats(field);
    const medians = leaf.sealed.medians(field);
    return leaf.sealed.periods.flatMap((period, row) => {
      const count = stats?.get(row, Stat.Count) ?? 0;
      if (count === 0 || !overlaps(period, walk.range) || walk.isDeleted(period)) return [];
      return [{ period, count, ...(medians && period.scale === 'hour' && { median: medians[row]! }) }];
    });
  });
}

export function readSketches(walk: Walk): NamedSketch[] {
  return sealedLeaves(walk)
    .flatMap(({ leaf }) => leaf.sketches)
    .filter((sketch) => overlaps(sketch, walk.range) && !walk.isDeleted(sketch))
    .map(({ start, end, digests, archives }) => {
      const named = walk.series.fields.flatMap((name, field) =>
        digests[field] ? [[name, digests[field]] as const] : [],
      );
      return { start, end, digests: new Map(named), archives };
    });
}

function usageOfLeaf({ bytes }: TreeNode, { runs, sealed }: Leaf, range: Range): Usage {
  const whole = usageOf(bytes, runs, sealed.periods);
  const inside = runs.map((run) => ({
    rowCount: covers(range, run) ? run.rowCount : allTimes(columnsOfRuns([run], range)).length,
  }));
  const rows = usageOf(
    0,
    inside,
    sealed.periods.filter((period) => covers(range, period)),
  );
  return rows.map((count, n) => (n % 2 ? (whole[n]! * rows[n - 1]!) / (whole[n - 1] || 1) : count));
}

/** What the documents hold of the walk's range. Points that are still in the head are not counted. */
export function readUsage(walk: Walk): UsageByLevel {
  const visit = (node: TreeNode | undefined): Usage[] => {
    if (!node) return [];
    const { content } = node;
    if (content.type === 'leaf') return [usageOfLeaf(node, content, walk.range)];
    const { periods } = content.table;
    return periods.flatMap((period, row) => {
      if (covers(walk.range, period))
        return [content.links[row]!.usage, usageOf(node.bytes / periods.length, [], [period])];
      return overlaps(walk.range, period) ? visit(walk.loader.child(node, row)) : [];
    });
  };
  const total = usageOf(0, [], [], visit(walk.loader.root(walk.series.id)));
  return Object.fromEntries(
    LEVELS.map((level, n) => [level, { rows: total[2 * n]!, bytes: total[2 * n + 1]! }]),
  ) as UsageByLevel;
}
