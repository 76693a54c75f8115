import { floats } from '../model/column.ts';
import type { Range } from '../model/range.ts';
import { shiftTime } from '../time/duration.ts';
import { EvenGrid, type Grid } from '../time/grid.ts';
import { unionOfTimes } from './align.ts';
import { bucketEdges, ListGrid } from './buckets.ts';
import type { Query } from './model.ts';

/** Stretches of time, a row each, whose ends never fall. They may overlap. */
export interface Intervals {
  readonly starts: Float64Array;
  readonly ends: Float64Array;
}

/** The rows of a slice: buckets, or sliding windows. */
export interface Spans extends Intervals {
  readonly labels: Float64Array;
  /** Where curves are measured: a point's window counts the microsecond of its end, but a curve stops there. */
  readonly curve: Intervals;
  /** Holds all spans. */
  readonly range: Range;
  /** Has an edge wherever a span has, so that each span is a run of its buckets, called panes. */
  readonly panes: Grid | undefined;
  readonly slide: boolean;
}

/** Every start and end, sorted, once. */
export function edgesOf({ starts, ends }: Intervals): Float64Array {
  return unionOfTimes(starts.toSorted(), ends);
}

function windows(labels: Float64Array, points: Intervals, curve: Intervals): Spans {
  const edges = edgesOf(points);
  const range = { start: edges[0]!, end: edges.at(-1)! };
  return { labels, ...points, curve, range, panes: new ListGrid(edges), slide: true };
}

/** One row for a range. On a side that the query left open it cuts no summary, and its curve ends with the data. */
export function wholeSpan(range: Range, asked: Range = range): Spans {
  const start = asked.start === -Infinity ? -Infinity : range.start;
  const end = asked.end === Infinity ? Infinity : range.end;
  const labels = floats(1).fill(range.start);
  return {
    labels,
    starts: floats(1).fill(start),
    ends: floats(1).fill(end),
    curve: { starts: labels, ends: floats(1).fill(end === Infinity ? range.end - 1 : end) },
    range: { start, end },
    panes: undefined,
    slide: false,
  };
}

/** A row for each bucket that the range overlaps, clipped to it. A window reaches back as far as it needs. */
export function bucketSpans({ window, zone }: Query, grid: Grid, range: Range): Spans {
  const edges = bucketEdges(grid, range);
  const labels = edges.subarray(0, -1);
  const ends = edges.slice(1);
  ends[ends.length - 1] = range.end;
  if (window) {
    const intervals = { starts: ends.map((end) => shiftTime(end, window, -1, zone)), ends };
    return windows(labels, intervals, intervals);
  }
  const starts = labels.slice();
  // A calendar's edges are worked out once.
  const panes = grid instanceof EvenGrid ? grid : new ListGrid(edges);
  starts[0] = range.start;
  return { labels, starts, ends, curve: { starts, ends }, range, panes, slide: false };
}

/** A row at each of the rising `times`, covering `(time - window, time]`. */
export function pointSpans({ window, zone }: Query, times: Float64Array): Spans {
  const starts = times.map((time) => shiftTime(time, window!, -1, zone));
  const points = { starts: starts.map((start) => start + 1), ends: times.map((time) => time + 1) };
  return windows(times, points, { starts, ends: times });
}
