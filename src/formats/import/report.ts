// Only types: the client and the commands share them without loading the importer.

export type ImportFormat = 'csv' | 'json' | 'jsonl' | 'line';

export interface ColumnReport {
  readonly name: string;
  readonly role: 'time' | 'tag' | 'field' | 'empty' | 'ignored';
  readonly type?: 'number' | 'boolean' | 'text';
  readonly decimal?: '.' | ',';
  /** A unit or currency sign that was taken off the numbers. */
  readonly unit?: string;
  /** Cells with no value. */
  readonly missing?: number;
}

/** How a file was read. */
export interface Inferred {
  readonly format: ImportFormat;
  readonly encoding?: string;
  readonly delimiter?: string;
  readonly headerLine?: number;
  readonly rowsPath?: string;
  /** `tz` is left out where every time carries its own offset. */
  readonly time?: { readonly columns: readonly string[]; readonly format: string; readonly tz?: string };
  readonly columns?: readonly ColumnReport[];
}

export interface ImportReport extends Inferred {
  readonly dryRun: boolean;
  readonly databases: readonly string[];
  readonly measurements: readonly string[];
  readonly series: number;
  /** Rows with at least one value, counting those that a later row overwrites. */
  readonly rows: number;
  readonly values: number;
  /** Rows that replace values of an earlier row of the file, with the same series and time. */
  readonly overwritten: number;
  /** Bad rows that were left out on request. */
  readonly skipped: number;
  /** The times of the earliest and the latest point. */
  readonly first: string;
  readonly last: string;
  readonly notes: readonly string[];
  /** The first points, as they are stored. */
  readonly preview: readonly {
    readonly measurement: string;
    readonly tags: Readonly<Record<string, string>>;
    readonly time: string;
    readonly fields: Readonly<Record<string, number | boolean | string>>;
  }[];
}

export interface ImportProgress {
  readonly phase: 'reading' | 'checking' | 'writing';
  /** Of the phase, from 0 to 1. */
  readonly fraction: number;
}

/** A line of the reply to `progress=true`. The last one is a report or an error. */
export type ImportEvent =
  | { readonly progress: ImportProgress }
  | { readonly report: ImportReport }
  | { readonly error: string; readonly code: string; readonly status: number };
