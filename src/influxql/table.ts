import type { FieldType, FieldValue } from '../model/batch.ts';
import { joinFloats } from '../model/column.ts';
import type { Tags } from '../model/series-key.ts';
import { pickNumbers } from '../query/cells.ts';
import type { Zone } from '../time/zone.ts';

/** A boolean is 0 or 1. Null is undefined or NaN, which lets a column of numbers stay unboxed. */
export type Value = number | string | undefined;
export type Values = ArrayLike<Value>;

/** Undefined where a name is neither a field nor a tag. */
export type ValueType = FieldType | 'tag' | undefined;

export function isNull(value: Value): boolean {
  return value === undefined || Number.isNaN(value);
}

export function isNumeric(type: ValueType): boolean {
  return type === 'float' || type === 'integer';
}

/** A time may repeat. An empty column stands for one of nulls. */
export interface Rows {
  readonly times: ArrayLike<number>;
  readonly columns: readonly Values[];
}

export const NO_ROWS: Rows = { times: [], columns: [] };

/** One series of an answer: a measurement, and its values of the tags in GROUP BY. */
export interface Heading {
  readonly name: string;
  /** Keys are sorted. */
  readonly tags: Tags;
}

/** Some rows of a series, never none. Pieces that follow one another with one `heading` object are one series. */
export interface Piece extends Rows {
  readonly heading: Heading;
}

export interface TableColumn {
  readonly name: string;
  readonly type: ValueType;
}

/** The answer to a SELECT, made as it is taken. */
export interface Table {
  readonly timeName: string;
  readonly columns: readonly TableColumn[];
  readonly zone: Zone;
  /** The range's start where it lies between two microseconds: rows at `time` are printed `nanosEarlier`. */
  readonly fineStart: { readonly time: number; readonly nanosEarlier: number } | undefined;
  readonly batches: AsyncIterable<readonly Piece[]> | Iterable<readonly Piece[]>;
  /** Why the answer is not exact, once `batches` has ended. */
  notes(): string[];
}

/** One series of the answer to any other statement. */
export interface Listing {
  readonly name?: string;
  readonly tags?: Tags;
  readonly columns: readonly string[];
  readonly values: readonly (readonly (FieldValue | null)[])[];
}

export type Answer = Table | readonly Listing[];

function pick<Item>(items: ArrayLike<Item>, indexes: readonly number[]): ArrayLike<Item> {
  if (!(items instanceof Float64Array)) return items.length === 0 ? items : indexes.map((index) => items[index]!);
  return pickNumbers(items, indexes) as ArrayLike<number> as ArrayLike<Item>;
}

function slice<Item>(items: ArrayLike<Item>, from: number, to: number): ArrayLike<Item> {
  return (items as readonly Item[]).slice(from, to);
}

export function pickRows({ times, columns }: Rows, indexes: readonly number[]): Rows {
  return { times: pick(times, indexes), columns: columns.map((column) => pick(column, indexes)) };
}

export function indexesBetween(from: number, to: number): number[] {
  const indexes = [];
  for (let index = from; index < to; index++) indexes.push(index);
  return indexes;
}

export function sliceRows(rows: Rows, from: number, to: number): Rows {
  const { length } = rows.times;
  const [start, end] = [Math.max(from, 0), Math.max(to, 0)];
  return from <= 0 && to >= length
    ? rows
    : { times: slice(rows.times, start, end), columns: rows.columns.map((column) => slice(column, start, end)) };
}

function copied<List>(list: List): List {
  return list instanceof Float64Array ? (joinFloats([list]) as List) : list;
}

/** For rows that are to be held: a page may be a view of a far larger array, which it would keep alive. */
export function copyRows({ times, columns }: Rows): Rows {
  return { times: copied(times), columns: columns.map(copied) };
}

export function reverseRows(rows: Rows): Rows {
  return pickRows(rows, indexesBetween(0, rows.times.length).toReversed());
}

export function filterRows(rows: Rows, keep: (columns: readonly Values[], row: number) => boolean): Rows {
  const kept = [];
  for (let row = 0; row < rows.times.length; row++) if (keep(rows.columns, row)) kept.push(row);
  return kept.length === rows.times.length ? rows : pickRows(rows, kept);
}

export function concatRows(all: readonly Rows[]): Rows {
  const parts = all.filter(({ times }) => times.length > 0);
  if (parts.length <= 1) return parts[0] ?? all[0] ?? NO_ROWS;
  const join = <Item>(of: (part: Rows) => ArrayLike<Item>): ArrayLike<Item> => {
    const lists: unknown[] = parts.map(of);
    // A typed array is made once at its full size, and outside the heap.
    if (lists.every((list) => list instanceof Float64Array))
      return joinFloats(lists) as ArrayLike<number> as ArrayLike<Item>;
    const joined = [];
    for (const part of parts) {
      const items = of(part);
      for (let index = 0; index < part.times.length; index++) joined.push(items[index]!);
    }
    return joined;
  };
  return {
    times: join(({ times }) => times),
    columns: parts[0]!.columns.map((_, n) => join(({ columns }) => columns[n]!)),
  };
}

/** Interleaves rising rows by time. At one time, those of an earlier part come first. */
export function mergeRows(parts: readonly Rows[]): Rows {
  const rows = concatRows(parts);
  if (parts.includes(rows)) return rows;
  const { times } = rows;
  // The sort is a merge sort that finds the runs by itself.
  return pickRows(
    rows,
    indexesBetween(0, times.length).toSorted((a, b) => times[a]! - times[b]!),
  );
}
