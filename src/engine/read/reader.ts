import { type Column, EMPTY_COLUMN } from '../../model/column.ts';
import { ALL_TIME, type Range } from '../../model/range.ts';
import type { Summaries } from '../../rollup/summaries.ts';
import type { View } from '../../rollup/view.ts';
import type { Grid } from '../../time/grid.ts';
import type { Series } from '../series.ts';
import type { Loader } from './loader.ts';
import { type Neighbour, type PointsOptions, readEdge, readPoints } from './points.ts';
import {
  type NamedSketch,
  readSealed,
  readSketches,
  readUsage,
  type SealedPeriod,
  type UsageByLevel,
} from './sealed.ts';
import { type SummarizeOptions, SummarizeWalk } from './summarize.ts';
import { type ViewAnswer, ViewWalk } from './view.ts';
import { Walk } from './walk.ts';

/** Reads a database at one position: its documents, completed by the head. Ranges may be infinite. */
export class Reader {
  constructor(private readonly loader: Loader) {}

  /** Appends to `out` a row for each bucket with data, in order; without a grid, one row for the range. */
  summarize(
    series: Series,
    field: string,
    range: Range,
    grid: Grid | undefined,
    out: Summaries,
    options?: SummarizeOptions,
  ): void {
    series = this.current(series);
    const place = series.schema.placeOf(field);
    if (place !== undefined && range.start < range.end)
      new SummarizeWalk(this.loader, series, place, range, grid, out, options).run();
  }

  /** Living points, in rising order. */
  points(series: Series, field: string, range: Range, options?: PointsOptions): Column {
    return this.withField(series, field, range, (walk, place) => readPoints(walk, place, options)) ?? EMPTY_COLUMN;
  }

  /** The nearest point before `time`, or from `time` on. The first and last points of sealed periods count. */
  neighbour(series: Series, field: string, time: number, side: 'before' | 'from'): Neighbour | undefined {
    const range = side === 'before' ? { start: -Infinity, end: time } : { start: time, end: Infinity };
    return this.withField(series, field, range, (walk, place) => readEdge(walk, place, side === 'before'));
  }

  /** From the first point to just past the last, sealed ones included, of one field or of all. */
  extent(series: Series, field?: string): Range | undefined {
    let [start, end] = [Infinity, -Infinity];
    for (const name of field === undefined ? this.current(series).fields : [field]) {
      start = Math.min(start, this.neighbour(series, name, ALL_TIME.start, 'from')?.time ?? start);
      end = Math.max(end, (this.neighbour(series, name, ALL_TIME.end, 'before')?.time ?? -Infinity) + 1);
    }
    return start < end ? { start, end } : undefined;
  }

  /** The sealed periods that overlap the range. */
  sealed(series: Series, field: string, range: Range): SealedPeriod[] {
    return this.withField(series, field, range, readSealed) ?? [];
  }

  /** One for each summary-only day, month or year that overlaps the range. */
  sketches(series: Series, range: Range): NamedSketch[] {
    return readSketches(new Walk(this.loader, this.current(series), range));
  }

  /** Throws a `ViewError` if the view fails on the points that it is given. */
  view(series: Series, view: View, range: Range, grid: Grid | undefined): ViewAnswer {
    return new ViewWalk(this.loader, this.current(series), view, range, grid).run();
  }

  usage(series: Series, range: Range): UsageByLevel {
    return readUsage(new Walk(this.loader, series, range));
  }

  /** The caller may have looked the series up before a new field, an expiry or a restore. */
  private current(series: Series): Series {
    return this.loader.replica.catalog.byId(series.id) ?? series;
  }

  private withField<T>(
    stale: Series,
    field: string,
    range: Range,
    read: (walk: Walk, place: number) => T,
  ): T | undefined {
    const series = this.current(stale);
    const place = series.schema.placeOf(field);
    return place === undefined || range.start >= range.end
      ? undefined
      : read(new Walk(this.loader, series, range), place);
  }
}
