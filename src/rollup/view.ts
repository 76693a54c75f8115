import type { FieldValue } from '../model/batch.ts';
import type { Tags } from '../model/series-key.ts';

export interface ViewPoint {
  /** Epoch milliseconds. */
  readonly time: number;
  readonly tags: Tags;
  readonly fields: Readonly<Record<string, FieldValue>>;
}

/** The default export of a module in the views folder. */
export interface ViewDefinition<Value = unknown, Summary = Value> {
  /** Left out, the view covers every measurement. */
  readonly measurement?: string;
  /** `undefined` skips the point. */
  map(point: ViewPoint): Value | undefined;
  /** Gets mapped values or, with `rereduce`, summaries; at least one, in time order. */
  reduce(values: (Value | Summary)[], rereduce: boolean): Summary;
  finish?(summary: Summary): unknown;
}

export interface View extends ViewDefinition {
  readonly name: string;
  /** `name@hash of its source`. Summaries are stored under it, so two versions never mix. */
  readonly id: string;
  /** Why its file could not be loaded. Its functions then throw this. */
  readonly loadError?: Error;
}
