import { intersect, type Range } from '../model/range.ts';
import { shiftTime } from '../time/duration.ts';
import { readEach } from './batches.ts';
import { pointReader } from './conditions.ts';
import { reachOf } from './curve-aggregates.ts';
import { evaluate, type TypedColumn } from './evaluate.ts';
import type { Group, Query, Scan } from './model.ts';
import { CellState, type Sheet } from './sheet.ts';
import { bucketSpans, type Spans, wholeSpan } from './spans.ts';

/** A bucket with data, by its label. */
interface Anchor {
  readonly time: number;
  readonly value: number | string | undefined;
}

function isFillable(state: CellState): boolean {
  return state === CellState.Empty || state === CellState.OffCurve;
}

/** Gives values to the empty cells of one query's slices. */
export class Filler {
  /** Each column's last bucket with data, for the slice that goes on with the same group. */
  private carried: { group: Group; end: number; anchors: (Anchor | undefined)[] } | undefined;

  constructor(
    private readonly scan: Scan,
    private readonly query: Query,
    private readonly columns: readonly TypedColumn[],
    /** What the whole answer covers. */
    private readonly range: Range,
  ) {}

  async fill(groups: readonly Group[], spans: Spans, sheets: readonly Sheet[]): Promise<void> {
    const { fill } = this.query;
    if (fill === 'null') return;
    if (fill === 'previous' || fill === 'linear') {
      for (const [n, group] of groups.entries()) await this.fillGroup(group, n * spans.labels.length, spans, sheets);
      return;
    }
    sheets.forEach(({ aggregate, cells, states }, n) => {
      // Without a fill, a row that another column brings in has counted no point of this one.
      const value = typeof fill === 'number' ? fill : aggregate === 'count' ? 0 : undefined;
      if (value === undefined || !this.isNumeric(n)) return;
      for (let cell = 0; cell < states.length; cell++) if (isFillable(states[cell]!)) cells[cell] = value;
    });
  }

  private isNumeric(column: number): boolean {
    const { type } = this.columns[column]!;
    return type === 'float' || type === 'integer';
  }

  private async fillGroup(group: Group, base: number, spans: Spans, sheets: readonly Sheet[]): Promise<void> {
    const { labels, starts, ends } = spans;
    const isLinear = this.query.fill === 'linear';
    const carried = this.carried?.group === group && this.carried.end === labels[0] ? this.carried.anchors : undefined;
    const anchors: (Anchor | undefined)[] = [];
    for (const [column, { cells, states }] of sheets.entries()) {
      if (isLinear && !this.isNumeric(column)) continue;
      const anchorAt = (n: number): Anchor => ({ time: labels[n]!, value: cells[base + n] });
      let before = carried?.[column];
      if (!carried && isFillable(states[base]!)) before = await this.findAnchor(group, column, starts[0]!, 'before');
      for (let n = 0; n < labels.length; n++) {
        if (!isFillable(states[base + n]!)) continue;
        const from = n;
        while (n < labels.length && isFillable(states[base + n]!)) n++;
        if (from > 0) before = anchorAt(from - 1);
        if (!before) continue;
        const reach = reachOf(this.query, before.time);
        if (!isLinear) {
          for (let at = from; at < n && labels[at]! <= reach; at++) (cells as unknown[])[base + at] = before.value;
          continue;
        }
        const after = n < labels.length ? anchorAt(n) : await this.findAnchor(group, column, ends.at(-1)!, 'from');
        if (!after || after.time > reach) continue;
        const [low, high] = [before.value as number, after.value as number];
        // Both are one bucket where the range lies inside it.
        const length = after.time - before.time || 1;
        for (let at = from; at < n; at++)
          cells[base + at] = low + ((high - low) * (labels[at]! - before.time)) / length;
      }
      anchors[column] = isFillable(states[base + labels.length - 1]!) ? before : anchorAt(labels.length - 1);
    }
    this.carried = { group, end: ends.at(-1)!, anchors };
  }

  /** The nearest bucket with data on one side of a time, wherever it lies. */
  private async findAnchor(
    group: Group,
    n: number,
    edge: number,
    side: 'before' | 'from',
  ): Promise<Anchor | undefined> {
    if (!Number.isFinite(edge)) return undefined;
    const { scan, query } = this;
    const column = this.columns[n]!;
    const points = await readEach(scan, group.series, (reader, series) =>
      pointReader(scan, reader).neighbour(series, column.field, edge, side),
    );
    const found = points.filter((point) => point !== undefined);
    if (found.length === 0) return undefined;
    const isBefore = side === 'before';
    const nearest = found.reduce((a, b) => (b.time >= a.time === isBefore ? b : a));
    const spans = this.spanAround(nearest.time, side);
    // That point is the answer itself, even where all that survives is a summary longer than the bucket.
    if (column.aggregate === (isBefore ? 'last' : 'first')) return { time: spans.labels[0]!, value: nearest.value };
    const [sheet] = await evaluate(scan, query, [column], [group], spans);
    return { time: spans.labels[0]!, value: sheet!.cells[0] };
  }

  /** The row nearest to the slice that counts the point at `time`. Without buckets, the point stands for itself. */
  private spanAround(time: number, side: 'before' | 'from'): Spans {
    const { grid, window, zone } = this.query;
    if (!grid) return wholeSpan({ start: time, end: time + 1 });
    const inside = window && side === 'before' ? grid.floor(shiftTime(time, window, 1, zone)) - 1 : time;
    const bucket = { start: grid.floor(inside), end: grid.next(grid.floor(inside)) };
    // The range's edges part a bucket, as they do in the answer.
    const edges = [-Infinity, this.range.start, this.range.end, Infinity];
    const part = edges.findLastIndex((edge) => edge <= inside);
    return bucketSpans(this.query, grid, intersect(bucket, { start: edges[part]!, end: edges[part + 1]! }));
  }
}
