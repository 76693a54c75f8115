import type { Database } from '../engine/database.ts';
import type { FieldType, FieldValue } from '../model/batch.ts';
import type { Range } from '../model/range.ts';
import type { JsonQuery } from '../query/json-query.ts';
import type { Query } from '../query/model.ts';
import type { FlowProgress } from '../retention/flow-progress.ts';

/** In the database that a flow reads, by the flow's name. */
export const FLOWS_TABLE = 'flows';
/** In the database that a flow writes, by lineage: the token of the one run that may write there. */
export const WRITERS_TABLE = 'flow-writers';
/** In the database that a flow reads, by the flow's name: how often another instance has asked it to catch up. */
export const REQUESTS_TABLE = 'flow-requests';

/** In the database that a flow writes: an `OwnedSeries` by the key of each series that it has written. */
export function outputsTable(lineage: string): string {
  return `flow-outputs-${lineage}`;
}

/** A flow removes rows only from its own series, and none from before its first: those came from someone else. */
export interface OwnedSeries {
  readonly since: number;
}

export function holdKey(name: string): string {
  return `flow:${name}`;
}

/** The name that stays with a retention policy when another becomes the default. */
export function lastingName({ base, policy }: Database): string {
  return `${base}/${policy}`;
}

export type FlowSource =
  | { readonly query: JsonQuery; readonly passThrough: readonly string[] }
  /** `on` is the database that the statement names. */
  | { readonly statement: string; readonly on: string };

export interface FlowSpec {
  readonly source: FlowSource;
  /** `null` keeps each input's name. */
  readonly into: string | null;
}

export interface FlowDefinition extends FlowSpec {
  /** A lasting name; `null` is the database that is read. */
  readonly intoDb: string | null;
  /** New whenever the definition changes. */
  readonly version: string;
  /** Stays while input and output do, so that a new version tidies up after the old. */
  readonly lineage: string;
}

/** What is left to do for one input measurement. Ranges are of output rows. */
export interface LaneProgress {
  readonly measurement: string;
  /** Every field that the flow has written. */
  readonly fields: readonly string[];
  readonly written: readonly Range[];
  readonly removed: readonly Range[];
  readonly backfill: readonly Range[];
  readonly sweep: readonly Range[];
  readonly covered?: Range | undefined;
}

export interface Progress extends FlowProgress {
  readonly version: string;
  /** The id of the database written to; absent until the flow first runs. */
  readonly target?: number | undefined;
  readonly lanes: readonly LaneProgress[];
  /** The last of the requests to catch up that has been met. */
  readonly answered: number;
}

/** Values that follow a query's columns, or a flow's fields. */
export type Row = readonly (FieldValue | undefined)[];

export interface OutputField {
  readonly name: string;
  readonly type: FieldType;
  /** `row` follows the query's columns. */
  valueOf(row: Row): FieldValue | undefined;
}

/** A flow's query on one measurement, as the catalog has it now. */
export interface Plan {
  readonly query: Query;
  readonly outputs: readonly OutputField[];
  readonly passThrough: readonly string[];
  /** A new point can leave an output without a value, as when it makes the argument of a root negative. */
  readonly canLoseValues?: boolean;
  /** How many earlier rows of its group a row is worked out from, as a derivative is from one. */
  readonly rowsBefore?: number;
  /** Gives a function that turns one group's rows, in time order, into what the outputs read. */
  readonly follower?: () => (time: number, row: Row) => Row;
}

/** What a flow does, whichever language it was written in. */
export interface Recipe {
  /** The inputs that it names outright. */
  readonly names: readonly string[];
  /** It also takes whatever matches a regular expression. */
  readonly hasPattern: boolean;
  reads(measurement: string): boolean;
  timing(db: Database): Pick<Query, 'grid' | 'window' | 'zone'>;
  /** The measurement exists. */
  plan(db: Database, measurement: string): Plan;
}

/** InfluxQL lies above this folder, so its reader is passed in. */
export type StatementReader = (statement: string) => Promise<Recipe>;
