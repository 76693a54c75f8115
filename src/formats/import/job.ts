import type { Measurement } from '../../engine/catalog.ts';
import type { Batch, FieldValue } from '../../model/batch.ts';
import { InputError } from '../../model/errors.ts';
import type { Zone } from '../../time/zone.ts';
import type { ImportOptions } from './options.ts';
import type { Inferred } from './report.ts';
import type { Source } from './source.ts';

const BAD_ROWS_NAMED = 5;

/** A batch is closed at this many numbers and characters, which bounds memory and the length of a log entry. */
export const BATCH_SIZE = 50_000;

/** What a value adds to the size of its batch. */
export function weightOf(value: FieldValue): number {
  return typeof value === 'string' ? 2 + (value.length >> 3) : 2;
}

export class BadRows {
  count = 0;
  private readonly first: string[] = [];

  /** `place` is like "Line 7"; `reason` is whole sentences. */
  add(place: string, reason: string): void {
    if (this.count++ < BAD_ROWS_NAMED) this.first.push(structuredClone(`${place}: ${reason}`));
  }

  /** Counts what `work` refuses as a bad row. */
  guard(place: string, work: () => void): void {
    try {
      work();
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      this.add(place, error.message);
    }
  }

  refusal(): InputError {
    const remedy = `Nothing was stored. Fix ${this.count === 1 ? 'that row' : `those ${this.count} rows`}, or give --skip-bad-rows.`;
    return new InputError('bad_rows', `${this.describe()}\n${remedy}`);
  }

  describe(): string {
    const more = this.count - this.first.length;
    return [...this.first, ...(more ? [`… and ${more} more.`] : [])].join('\n');
  }
}

/** What the reader of any format works with. */
export interface Job {
  readonly source: Source;
  readonly options: ImportOptions;
  /** For times without an offset. */
  readonly zone: Zone;
  readonly now: number;
  /** For files that name none. */
  readonly measurement: string | undefined;
  /** What the database holds under that name already. */
  readonly existing: Measurement | undefined;
  readonly badRows: BadRows;
  /** Decisions that the user should hear of. */
  readonly notes: string[];
}

/** The database and retention policy that an InfluxDB export names. */
export interface Origin {
  readonly database?: string;
  readonly policy?: string;
}

export interface Piece {
  readonly batch: Batch;
  readonly origin?: Origin;
}

export interface Reading {
  readonly inferred: Inferred;
  readonly pieces: AsyncIterable<Piece>;
}
