export type Value = number | boolean | string;

/** A Date, ISO 8601, epoch milliseconds, `now` or `now-6h`. */
export type Time = Date | string | number;

export interface Point {
  readonly measurement: string;
  readonly tags?: Readonly<Record<string, string>>;
  /** The time of the call when left out. */
  readonly time?: Time;
  /** A null or undefined field is a reading that was not taken. */
  readonly fields: Readonly<Record<string, Value | null | undefined>>;
}

export type Aggregate =
  | ('count' | 'sum' | 'mean' | 'min' | 'max' | 'first' | 'last' | 'spread' | 'stddev' | 'median' | `p${number}`)
  | ('increase' | 'value_at_start' | 'value_at_end' | 'time_weighted_mean' | 'integral');

/** The body of POST /api/v1/query. */
export interface Query {
  readonly measurement: string;
  readonly fields?: readonly string[];
  /** A value or a list for each tag, or an operator such as `{ gt: 30 }`. */
  readonly where?: Readonly<Record<string, Value | readonly Value[] | object>>;
  readonly start?: Time;
  readonly end?: Time;
  readonly tz?: string;
  readonly aggregates?: readonly Aggregate[];
  readonly every?: string;
  readonly groupBy?: readonly string[];
  readonly fill?: 'none' | 'null' | 'previous' | 'linear' | number;
  readonly interpolate?: 'linear' | 'previous';
  readonly maxGap?: string;
  readonly window?: string;
  readonly limit?: number;
  readonly descending?: boolean;
}

export interface ResultSeries {
  readonly tags: Record<string, string>;
  /** `time`, then a name for each value. */
  readonly columns: string[];
  readonly values: [time: string, ...values: (Value | null)[]][];
}

export interface QueryResult {
  readonly series: ResultSeries[];
  /** What the answer covers; null if there is no data. */
  readonly start: string | null;
  readonly end: string | null;
  /** The starts of the buckets that the range cuts. */
  readonly partial: string[];
  readonly exact: boolean;
  /** Why the answer is not exact. */
  readonly notes: string[];
}

export interface InfluxResult {
  readonly statement_id: number;
  readonly series?: {
    readonly name?: string;
    readonly tags?: Record<string, string>;
    readonly columns: string[];
    readonly values?: (Value | null)[][];
  }[];
}

export interface Address {
  /** The service's root; `http://127.0.0.1:9000` when left out. */
  readonly url?: string | undefined;
  readonly token?: string | undefined;
}
