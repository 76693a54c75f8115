import { InputError, quote } from '../../../model/errors.ts';
import { LIMITS } from '../../../model/limits.ts';
import type { BadRows } from '../job.ts';
import type { Inferred } from '../report.ts';

export type Cells = readonly (string | undefined)[];

export interface Rows {
  readonly cells: readonly Cells[];
  /** Where each row starts, for `placeOf`. */
  readonly lines: readonly number[];
}

/** Rows of text under column names, whatever file they came from. */
export interface Table {
  readonly inferred: Inferred;
  /** All different. In JSON the list grows as new keys are met. */
  readonly names: readonly string[];
  /** The first rows; never none. */
  readonly sample: readonly Cells[];
  /** What the file says about itself apart from its rows, where it may name a zone. */
  readonly preamble: string;
  /** Set where rows are held to the width of a header. */
  readonly width?: number;
  /** Whether "1.234" is a decimal number unless other cells say otherwise. */
  readonly favoursPoint: boolean;
  readonly placeOf: (line: number) => string;
  /** A pass over every row. `badRows` hears of those that cannot be split into cells. */
  rows(badRows?: BadRows): AsyncIterable<Rows>;
}

export const SAMPLE_ROWS = 500;

export const linePlace = (line: number): string => `Line ${line}`;

/** Adds a column's name to `names`: trimmed, without a leading #, and numbered if it is there already. */
export function addName(names: Set<string>, heading: string): string {
  const base =
    heading
      .trim()
      .replace(/^#\s*/, '')
      .replace(/[\r\n]+/g, ' ') || `column${names.size + 1}`;
  let name = base;
  for (let n = 2; names.has(name); n++) name = `${base}_${n}`;
  names.add(name);
  return name;
}

/** Finds a column by its name, by its name in any case, or by its number from 1. */
export function columnIndex({ names }: Table, name: string, flag: string): number {
  const index = [
    names.indexOf(name),
    names.findIndex((other) => other.toLowerCase() === name.replace(/^#\s*/, '').toLowerCase()),
    /^\d+$/.test(name) && +name <= names.length ? +name - 1 : -1,
  ].find((found) => found >= 0);
  if (index !== undefined) return index;
  throw new InputError('unknown_column', `${flag} names ${quote(name)}, but the columns are ${quote(names)}.`);
}

export function noRows(): InputError {
  return new InputError('no_rows', 'The file has no rows with a time and a value. Check that it was saved whole.');
}

export function checkColumnCount(count: number): void {
  const limit = LIMITS.fieldsPerSeries + LIMITS.tagsPerSeries;
  if (count > limit) throw new InputError('too_many_fields', `The file has more than ${limit} columns. Split it.`);
}
