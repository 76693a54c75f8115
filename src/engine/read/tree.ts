import type { Content } from '../../documents/document.ts';
import type { Run } from '../../documents/run.ts';
import type { Cell } from '../../rollup/run-view.ts';
import { Stat, type Summaries } from '../../rollup/summaries.ts';
import { isFiner, type Period } from '../../time/calendar.ts';
import { DAY, HOUR } from '../../time/units.ts';

/** What an object with a few small arrays takes, beside its data. */
export const OVERHEAD_BYTES = 400;
const BYTES_PER_ROW = 200;

/** A summary of fewer points saves too little to be worth its memory. */
const MIN_POINTS_PER_ROW = 12;
const DERIVED_SCALES = [
  { scale: 'hour', length: HOUR },
  { scale: 'day', length: DAY },
] as const;
type DerivedLevel = (typeof DERIVED_SCALES)[number];

/** Hours, or days where hours hold few points; neither if a leaf of this period is no longer than that. */
function derivedLevelOf(runs: readonly Run[], period: Period): DerivedLevel | undefined {
  if (runs.length === 0) return undefined;
  const spacing = (runs.at(-1)!.end - runs[0]!.start) / runs.reduce((sum, run) => sum + run.rowCount, 0);
  const level = DERIVED_SCALES.find(({ length }) => length >= MIN_POINTS_PER_ROW * spacing);
  return level && isFiner(level.scale, period.scale) ? level : undefined;
}

/** A document in memory, with what has been decoded or derived from it. */
export class TreeNode {
  readonly children: (TreeNode | undefined)[] = [];
  /** By field: summaries of a leaf's living points by hour or day, which take less time to make than disk to keep. */
  readonly derived: (Summaries | undefined)[] = [];
  /** By view id: the same, by hour. */
  derivedCells: Map<string, readonly { readonly period: Period; readonly cell: Cell }[]> | undefined = undefined;
  readonly hasDamage: boolean;
  /** Copied from the runs, which a query over many series would otherwise fetch from memory just for this. */
  readonly livingStart: number;
  readonly livingEnd: number;
  readonly derivedLevel: DerivedLevel | undefined;
  private readonly decoded: (Summaries | null | undefined)[] = [];

  constructor(
    readonly tree: Tree,
    readonly key: string,
    readonly version: string,
    readonly period: Period,
    readonly content: Content,
    readonly bytes: number,
  ) {
    const isLeaf = content.type === 'leaf';
    this.hasDamage = isLeaf ? content.damaged : content.links.some((link) => link.damaged);
    const runs = isLeaf ? content.runs : [];
    this.livingStart = runs[0]?.start ?? Infinity;
    this.livingEnd = runs.at(-1)?.end ?? -Infinity;
    this.derivedLevel = derivedLevelOf(runs, period);
    const rows = isLeaf ? runs.length + content.sealed.periods.length : content.links.length;
    tree.charge(bytes + 2 * OVERHEAD_BYTES + rows * BYTES_PER_ROW);
  }

  /** A branch's rows, or a leaf's sealed ones. */
  stats(field: number): Summaries | undefined {
    let stats = this.decoded[field];
    if (stats === undefined) {
      const { content } = this;
      stats = this.decoded[field] =
        (content.type === 'branch' ? content.table : content.sealed).stats(field)?.copy() ?? null;
      if (stats) this.tree.charge(sizeOf(stats));
    }
    return stats ?? undefined;
  }
}

export function sizeOf(summaries: Summaries): number {
  return (
    OVERHEAD_BYTES +
    8 * Stat.Width * summaries.length +
    (summaries.texts?.reduce((sum, text) => sum + text.length, 0) ?? 0)
  );
}

/** What has been read of one series' documents. */
export class Tree {
  root: TreeNode | undefined = undefined;
  bytes = 0;
  wasUsed = true;

  constructor(
    private readonly cache: TreeCache,
    private readonly home: Map<number, Tree>,
    readonly series: number,
  ) {
    home.set(series, this);
    cache.trees.add(this);
  }

  charge(bytes: number): void {
    this.bytes += bytes;
    if (this.cache.trees.has(this)) this.cache.bytes += bytes;
  }

  /** Takes it out of the cache. A read that holds it may go on with it. */
  forget(): void {
    if (!this.cache.trees.delete(this)) return;
    this.cache.bytes -= this.bytes;
    this.home.delete(this.series);
  }
}

/** Bounds the memory of all trees, by giving each a second chance if it has been used since it was last looked at. */
export class TreeCache {
  readonly trees = new Set<Tree>();
  bytes = 0;

  constructor(public maxBytes: number) {}

  shrink(): void {
    for (const tree of this.bytes > this.maxBytes ? this.trees : []) {
      if (this.bytes <= 0.9 * this.maxBytes) return;
      if (!tree.wasUsed || tree.bytes > this.maxBytes / 2) {
        tree.forget();
      } else {
        tree.wasUsed = false;
        this.trees.delete(tree);
        this.trees.add(tree);
      }
    }
  }
}
