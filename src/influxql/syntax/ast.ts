import type { RE2JS } from 're2js';

export type Cast = 'float' | 'integer' | 'string' | 'boolean' | 'field' | 'tag';
export type Comparison = '=' | '!=' | '<' | '<=' | '>' | '>=' | '=~' | '!~';
export type Arithmetic = '+' | '-' | '*' | '/' | '%' | '&' | '|' | '^';

export interface Ref {
  readonly kind: 'ref';
  readonly name: string;
  readonly cast: Cast | undefined;
}

export interface Regex {
  readonly kind: 'regex';
  readonly pattern: RE2JS;
}

export interface Wildcard {
  readonly kind: 'wildcard';
  readonly cast: Cast | undefined;
}

/** Either `months` (from `mo` and `y`) or `nanos` is zero. */
export interface DurationLiteral {
  readonly kind: 'duration';
  readonly nanos: bigint;
  readonly months: number;
}

export interface Call {
  readonly kind: 'call';
  /** In lower case. */
  readonly name: string;
  readonly args: readonly Expression[];
}

export interface Binary {
  readonly kind: 'binary';
  readonly operator: Comparison | Arithmetic;
  readonly left: Expression;
  readonly right: Expression;
}

/** A list rather than a tree, so that a thousand alternatives are not a thousand levels deep. */
export interface Junction {
  readonly kind: 'and' | 'or';
  readonly terms: readonly Expression[];
}

export type Literal =
  | { readonly kind: 'float'; readonly value: number }
  | { readonly kind: 'integer'; readonly value: bigint }
  | { readonly kind: 'string'; readonly value: string }
  | { readonly kind: 'boolean'; readonly value: boolean };

export type Expression = Ref | Regex | Wildcard | DurationLiteral | Call | Binary | Junction | Literal;

/** `db.rp.name`; the parts left out are undefined. */
export interface Qualified {
  readonly database: string | undefined;
  readonly policy: string | undefined;
}

export interface MeasurementSource extends Qualified {
  readonly kind: 'measurement';
  readonly name: string | Regex;
}

export interface Target extends Qualified {
  /** Undefined for `:MEASUREMENT`, which keeps each source's name. */
  readonly name: string | undefined;
}

export interface Field {
  readonly expression: Expression;
  readonly alias: string | undefined;
}

export type Fill =
  | { readonly kind: 'null' | 'none' }
  | { readonly kind: 'number'; readonly value: number }
  | { readonly kind: 'previous' | 'linear'; readonly reach: DurationLiteral | undefined };

/** Zero stands for no limit. */
export interface Paging {
  readonly limit: number;
  readonly offset: number;
}

export interface Select extends Paging {
  readonly kind: 'select';
  readonly fields: readonly Field[];
  readonly into: Target | undefined;
  readonly sources: readonly (MeasurementSource | Select)[];
  readonly where: Expression | undefined;
  /** Tags, `*`, regular expressions and a call of `time()`. */
  readonly groupBy: readonly Expression[];
  readonly fill: Fill;
  readonly order: 'asc' | 'desc' | undefined;
  readonly seriesPaging: Paging;
  readonly zone: string | undefined;
}

export type SchemaSubject = 'measurements' | 'series' | 'tag keys' | 'tag values' | 'field keys';

export interface ShowSchema extends Paging {
  readonly kind: 'show schema';
  readonly subject: SchemaSubject;
  readonly cardinality: 'exact' | 'estimated' | undefined;
  readonly database: string | undefined;
  readonly sources: readonly MeasurementSource[];
  /** `WITH KEY`. */
  readonly keys: { readonly among: readonly string[] | Regex; readonly negated: boolean } | undefined;
  readonly where: Expression | undefined;
  readonly groupBy: readonly Expression[];
  readonly seriesPaging: Paging;
}

export interface PolicyOptions {
  /** In nanoseconds; zero keeps data for ever. */
  duration?: bigint;
  shardDuration?: bigint;
  replication?: number;
  name?: string;
  isDefault?: boolean;
}

export interface PolicyStatement {
  readonly kind: 'create policy' | 'alter policy';
  readonly name: string;
  readonly database: string;
  readonly options: PolicyOptions;
}

export interface Removal {
  readonly kind: 'delete' | 'drop series' | 'drop measurement';
  readonly sources: readonly MeasurementSource[];
  readonly where: Expression | undefined;
}

export interface CreateContinuousQuery {
  readonly kind: 'create continuous query';
  readonly name: string;
  readonly database: string;
  readonly select: Select;
  /** The statement as it was written, RESAMPLE included. */
  readonly text: string;
}

export interface DropContinuousQuery {
  readonly kind: 'drop continuous query';
  readonly name: string;
  readonly database: string;
}

export type Statement =
  | Select
  | ShowSchema
  | PolicyStatement
  | Removal
  | CreateContinuousQuery
  | DropContinuousQuery
  | { readonly kind: 'show databases' }
  | { readonly kind: 'show continuous queries' }
  | { readonly kind: 'show policies'; readonly database: string | undefined }
  | { readonly kind: 'create database'; readonly name: string; readonly options: PolicyOptions | undefined }
  | { readonly kind: 'drop database'; readonly name: string }
  | { readonly kind: 'drop policy'; readonly name: string; readonly database: string }
  /** Valid InfluxQL that Varve has no use for, such as `SHOW SHARDS`. */
  | { readonly kind: 'unsupported'; readonly name: string };
