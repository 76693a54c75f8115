import type { Series } from '../engine/catalog.ts';
import type { Database } from '../engine/database.ts';
import type { FieldType, FieldValue } from '../model/batch.ts';
import type { Range } from '../model/range.ts';
import type { Tags } from '../model/series-key.ts';
import type { Duration } from '../time/duration.ts';
import type { Grid } from '../time/grid.ts';
import type { Zone } from '../time/zone.ts';
import type { Caveats } from './caveats.ts';

/** A device's attributes count as tags, and a missing tag equals `''`. */
export type Filter =
  | { readonly kind: 'tag'; readonly key: string; readonly values: readonly string[] }
  /** With an `id`, such as a pattern's source, the selection is cached: equal ids must mean equal tests. */
  | { readonly kind: 'tagTest'; readonly key: string; readonly id?: string; test(value: string): boolean }
  | { readonly kind: 'series'; test(series: Series): boolean }
  | RowCondition
  | { readonly kind: 'and' | 'or'; readonly filters: readonly Filter[] }
  | { readonly kind: 'not'; readonly filter: Filter };

/** A condition on a point's values. Summaries cannot answer it, so it makes a query read points. */
export interface RowCondition {
  readonly kind: 'row';
  readonly fields: readonly string[];
  /** `values` follow `fields`, with `undefined` where the point lacks one. The array is reused. */
  test(values: readonly (FieldValue | undefined)[], series: Series, time: number): boolean;
}

export interface Group {
  /** Has no prototype. Keys are sorted, and a tag that the group's series lack is `''`. */
  readonly tags: Tags;
  /** Sorted by key. */
  readonly series: readonly Series[];
}

/** What every layer needs to read series of one measurement. */
export interface Scan {
  readonly db: Database;
  /** Only its row conditions matter here: the series are already selected. */
  readonly filter?: Filter | undefined;
  readonly signal?: AbortSignal | undefined;
  /** Collects the reasons why an answer is not exact. */
  readonly caveats: Caveats;
}

export const SUMMARY_AGGREGATES = ['count', 'sum', 'mean', 'min', 'max', 'first', 'last', 'spread', 'stddev'] as const;
/** These need the points on both sides of a bucket, and are worked out for each series before pooling. */
export const CURVE_AGGREGATES = [
  'increase',
  'value_at_start',
  'value_at_end',
  'time_weighted_mean',
  'integral',
] as const;

export type SummaryAggregate = (typeof SUMMARY_AGGREGATES)[number];
/** Those that are read from summaries pooled over series. */
export type PooledAggregate = SummaryAggregate | 'increase';
export type CurveAggregate = Exclude<(typeof CURVE_AGGREGATES)[number], PooledAggregate>;
export type Aggregate = PooledAggregate | CurveAggregate | 'median' | `p${number}`;

export interface OutputColumn {
  readonly field: string;
  /** Either every column of a query has one or none has. Without, the query gives points. */
  readonly aggregate?: Aggregate | undefined;
  readonly name: string;
}

export type Fill = 'none' | 'null' | 'previous' | 'linear' | number;
export type Interpolation = 'linear' | 'previous';

/** The one form of a question, whichever interface it came through. */
export interface Query {
  readonly measurement: string;
  readonly filter?: Filter | undefined;
  readonly columns: readonly OutputColumn[];
  /** An infinite side takes in all data on that side. */
  readonly range: Range;
  /** For durations of days and longer, and for the times in notes. */
  readonly zone: Zone;
  readonly grid?: Grid | undefined;
  /** Tags and device attributes; `*` stands for every tag. */
  readonly groupBy?: readonly string[] | undefined;
  /** Answers only for these, which `selectGroups` gave for the same filter. */
  readonly groups?: readonly Group[] | undefined;
  readonly fill?: Fill | undefined;
  readonly interpolate?: Interpolation | undefined;
  readonly maxGap?: Duration | undefined;
  readonly window?: Duration | undefined;
  /** The most rows of each group. */
  readonly limit?: number | undefined;
  /** Newest row first. */
  readonly descending?: boolean | undefined;
}

/** A column's values. No value is `NaN` among numbers and `undefined` among texts; booleans are 0 and 1. */
export type Cells = Float64Array | readonly (string | undefined)[];

/** Some rows of one group; never none. A group's chunks follow one another and share the `group` object. */
export interface Chunk {
  readonly group: Group;
  readonly times: Float64Array;
  readonly columns: readonly Cells[];
}

export interface Answer {
  /** All that were selected, also those without a row. */
  readonly groups: readonly Group[];
  readonly columns: readonly { readonly name: string; readonly type: FieldType }[];
  /** What is covered: open sides are closed around the data, and edges are moved out of summaries that they cut. */
  readonly range: Range | undefined;
  /** The starts of the buckets that the range cuts. */
  readonly partial: readonly number[];
  /** Read once. Chunks come several at a time, so that many small groups do not cost a promise each. */
  readonly chunks: AsyncIterable<readonly Chunk[]>;
  /** Complete once `chunks` has ended. */
  readonly caveats: Caveats;
}

export function cellValue(cells: Cells, row: number, type: FieldType): FieldValue | undefined {
  const cell = cells[row];
  if (typeof cell !== 'number') return cell;
  return Number.isNaN(cell) ? undefined : type === 'boolean' ? cell !== 0 : cell;
}
