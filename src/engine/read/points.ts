import type { Leaf } from '../../documents/document.ts';
import { type Column, concatColumns, mergeColumns, sliceColumn } from '../../model/column.ts';
import { covers, intersect, overlaps, type Range } from '../../model/range.ts';
import { Stat, type Summaries } from '../../rollup/summaries.ts';
import { lastTimeBound } from '../head/find-rows.ts';
import { gatherField } from '../head/gather.ts';
import type { TreeNode } from './tree.ts';
import { spanOf, type Walk } from './walk.ts';

const PAGES_PER_HEAD = 8;

export interface PointsOptions {
  /** At most this many: the first in the range or, with `fromEnd`, the last. */
  readonly limit?: number;
  readonly fromEnd?: boolean;
  /** Lets more than `limit` come where the head has many. It is read whole each time, so small pages would be quadratic. */
  readonly isPaging?: boolean;
}

export interface Neighbour {
  readonly time: number;
  readonly value: number | string;
}

/** The relevant rows in the order of the walk, until `visit` returns true. */
function someRow(walk: Walk, stats: Summaries | undefined, fromEnd: boolean, visit: (row: number) => boolean): boolean {
  if (!stats) return false;
  const first = stats.rowFrom(walk.range.start);
  const last = Math.min(stats.rowFrom(walk.range.end), stats.length - 1);
  for (let row = fromEnd ? last : first; row >= first && row <= last; row += fromEnd ? -1 : 1) {
    if (walk.isRelevant(stats, row) && visit(row)) return true;
  }
  return false;
}

/** A field's living points in the walk's range, in rising order. */
export function readPoints(
  walk: Walk,
  field: number,
  { limit = Infinity, fromEnd = false, isPaging = false }: PointsOptions = {},
): Column {
  const { range, series } = walk;
  const parts: Column[] = [];
  let count = 0;
  // Until an expiry is folded, its points are still there and its summaries are not.
  const sealed = walk.awaits('expire') ? [] : series.retired;
  const visit = (node: TreeNode): boolean => {
    const { content } = node;
    if (content.type === 'leaf') {
      const points = walk.pointsIn(content, field, range);
      parts.push(points);
      return (count += points.times.length) >= limit;
    }
    const stats = node.stats(field);
    return someRow(walk, stats, fromEnd, (row) => {
      if (sealed.some((stretch) => covers(stretch, spanOf(stats!, row)))) return false;
      const child = walk.child(node, row);
      // While documents are being loaded, their counts keep a limited read from asking for all of them.
      return child ? visit(child) : (count += stats!.get(row, Stat.Count)) >= limit;
    });
  };
  const root = walk.root();
  if (root) visit(root);
  const stored = concatColumns(fromEnd ? parts.toReversed() : parts);
  // Head points beyond a full answer cannot be part of it.
  const isFull = stored.times.length >= limit && limit > 0;
  const wanted = !isFull
    ? range
    : fromEnd
      ? { start: stored.times[0]!, end: range.end }
      : { start: range.start, end: stored.times.at(-1)! + 1 };
  const fresh = gatherField(walk.loader.replica.head, series.id, field, wanted);
  const all = mergeColumns(stored, fresh);
  const most = isPaging ? Math.max(limit, Math.floor(fresh.times.length / PAGES_PER_HEAD)) : limit;
  const { length } = all.times;
  return fromEnd ? sliceColumn(all, Math.max(0, length - most), length) : sliceColumn(all, 0, Math.min(length, most));
}

function edgeOfColumn({ times, values }: Column, fromEnd: boolean): Neighbour | undefined {
  const at = fromEnd ? times.length - 1 : 0;
  return times.length > 0 ? { time: times[at]!, value: values[at]! } : undefined;
}

function edgeOfRow(stats: Summaries, row: number, last: boolean): Neighbour {
  return last
    ? { time: stats.get(row, Stat.LastTime), value: stats.last(row) }
    : { time: stats.get(row, Stat.FirstTime), value: stats.first(row) };
}

/** The first or last point in the walk's range. Of a sealed period only its own first and last are known. */
export function readEdge(walk: Walk, field: number, fromEnd: boolean): Neighbour | undefined {
  const { range } = walk;
  let best: Neighbour | undefined;
  const offer = (point: Neighbour | undefined): boolean => {
    if (!point) return false;
    const instant = { start: point.time, end: point.time + 1 };
    if (!overlaps(range, instant) || walk.isDeleted(instant)) return false;
    if (!best || point.time > best.time === fromEnd) best = point;
    return true;
  };
  const visitLiving = (node: TreeNode, leaf: Leaf): boolean => {
    const decode = (window: Range): boolean => offer(edgeOfColumn(walk.pointsIn(leaf, field, window), fromEnd));
    const derived = node.derived[field];
    if (!derived) return decode(range);
    return someRow(
      walk,
      derived,
      fromEnd,
      (row) => offer(edgeOfRow(derived, row, fromEnd)) || decode(intersect(range, spanOf(derived, row))),
    );
  };
  const visit = (node: TreeNode | undefined): boolean => {
    if (!node) return true;
    const { content } = node;
    const stats = node.stats(field);
    const inRows = someRow(walk, stats, fromEnd, (row) => {
      if (offer(edgeOfRow(stats!, row, fromEnd))) return true;
      return content.type === 'leaf' ? offer(edgeOfRow(stats!, row, !fromEnd)) : visit(walk.child(node, row));
    });
    return (content.type === 'leaf' && visitLiving(node, content)) || inRows;
  };
  visit(walk.root());
  const { head } = walk.loader.replica;
  const beyond = fromEnd
    ? { start: best?.time ?? range.start, end: range.end }
    : { start: range.start, end: best ? best.time + 1 : range.end };
  if (fromEnd) beyond.start = lastTimeBound(head, walk.series.id, field, beyond);
  return edgeOfColumn(gatherField(head, walk.series.id, field, beyond), fromEnd) ?? best;
}
