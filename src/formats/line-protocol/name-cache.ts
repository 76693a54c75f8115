// Remembers, from request to request, what the bytes of series keys and field keys stand for.
import { checkedShape, type FieldType, type Layout, type Shape } from '../../model/batch.ts';
import { InputError } from '../../model/errors.ts';
import type { SeriesName } from '../../model/series-key.ts';
import { hashBytes, NAMES_END, NAMES_START, sameBytes, SHARED, textAt, WINDOW_BYTES } from './memory.ts';
import { readSeriesKey, unescapeName } from './names.ts';

/** An estimate of the heap that the cache may hold: about 250,000 series of four tags. Past it, it starts afresh. */
const MAX_WEIGHT = 200 * 2 ** 20;
const ENTRY_WEIGHT = 128;
const SERIES_WEIGHT = 512;
const BUCKETS = 2 ** 18;
/** Older entries of a bucket are forgotten, so that keys which collide cost a fixed time each. */
const MAX_CHAIN = 12;
const NOT_UTF8 = 'a name is not valid UTF-8. Send the lines as UTF-8';

/** The bytes of a name and the separator after it, kept after the window. */
interface Spelling<T> {
  readonly at: number;
  readonly length: number;
  readonly hash: number;
  chained: T | undefined;
}

export interface SeriesEntry extends Spelling<SeriesEntry> {
  /** Or why it is refused. */
  readonly name: SeriesName | string;
  /** Guesses: the series of the next line and the first field, as they were last time. */
  next: SeriesEntry | undefined;
  firstField: FieldEntry | undefined;
  lastLayout: LayoutEntry | undefined;
  layouts: Map<FieldEntry, LayoutEntry> | undefined;
}

/** A field of one type after certain others, so it stands for a line's whole list of fields up to there. */
export interface FieldEntry extends Spelling<FieldEntry> {
  readonly before: FieldEntry | undefined;
  readonly type: FieldType;
  /** A guess at the field after it. */
  next: FieldEntry | undefined;
  /** Of lines that end with this field, or why they are refused. */
  ending: Ending | string | undefined;
}

interface Ending {
  readonly shape: Shape;
  /** Where a line repeats a field or has one named `time`: which of its values each field of the shape takes. */
  readonly picks: readonly number[] | undefined;
}

export interface LayoutEntry {
  readonly lastField: FieldEntry;
  readonly layout: Layout;
  readonly picks: Ending['picks'];
  /** The number of the batch that last used it, and its index there. */
  batch: number;
  index: number;
}

function orReason<T>(work: () => T): T | string {
  // Only the message is kept, and a stack would cost several times what reading the name does.
  const { stackTraceLimit } = Error;
  Error.stackTraceLimit = 0;
  try {
    return work();
  } catch (error) {
    if (error instanceof InputError) return error.message;
    throw error;
  } finally {
    Error.stackTraceLimit = stackTraceLimit;
  }
}

/** As in InfluxDB, the last value of a repeated field wins, and a field named `time` is dropped if there are others. */
function endingOf(last: FieldEntry): Ending | string {
  const entries: FieldEntry[] = [];
  for (let entry: FieldEntry | undefined = last; entry; entry = entry.before) entries.push(entry);
  entries.reverse();
  const places = new Map<string, number>();
  for (const [place, { at, length }] of entries.entries()) {
    const text = textAt(at, at + length - 1);
    if (text === undefined) return NOT_UTF8;
    if (/(?<!\\),/.test(text)) return 'invalid field format';
    places.set(unescapeName(text), place);
  }
  if (places.size > 1) places.delete('time');
  const picks = [...places.values()];
  const types = picks.map((place) => entries[place]!.type);
  return { shape: checkedShape([...places.keys()], types), picks: picks.length < entries.length ? picks : undefined };
}

function chain<T extends Spelling<T>>(buckets: (T | undefined)[], entry: T): T {
  const bucket = entry.hash & (BUCKETS - 1);
  entry.chained = buckets[bucket];
  buckets[bucket] = entry;
  let last: T | undefined = entry;
  for (let n = 1; last && n < MAX_CHAIN; n++) last = last.chained;
  if (last) last.chained = undefined;
  return entry;
}

export class NameCache {
  /** Of the last line that was read. */
  lastSeries: SeriesEntry | undefined;
  private readonly seriesBuckets = Array<SeriesEntry | undefined>(BUCKETS).fill(undefined);
  private readonly fieldBuckets = Array<FieldEntry | undefined>(BUCKETS).fill(undefined);
  private used = NAMES_START;
  private weight = 0;

  /** Call between lines: it leaves room for the names of one more. */
  makeRoom(): void {
    if (this.weight < MAX_WEIGHT && this.used < NAMES_END - 2 * WINDOW_BYTES) return;
    this.seriesBuckets.fill(undefined);
    this.fieldBuckets.fill(undefined);
    this.lastSeries = undefined;
    this.used = NAMES_START;
    this.weight = 0;
  }

  /** The bytes are a series key and the space after it. */
  series(at: number, end: number): SeriesEntry {
    const length = end - at;
    const hash = hashBytes(at, end, 0);
    for (let entry = this.seriesBuckets[hash & (BUCKETS - 1)]; entry; entry = entry.chained) {
      if (entry.hash === hash && entry.length === length && sameBytes(entry.at, at, length)) return entry;
    }
    const text = textAt(at, end - 1);
    this.weight += SERIES_WEIGHT + 3 * length;
    return chain(this.seriesBuckets, {
      at: this.keep(at, end),
      length,
      hash,
      chained: undefined,
      name: text === undefined ? NOT_UTF8 : orReason(() => readSeriesKey(text)),
      next: undefined,
      firstField: undefined,
      lastLayout: undefined,
      layouts: undefined,
    });
  }

  /** The bytes are a field key and the equals sign after it. */
  field(before: FieldEntry | undefined, at: number, end: number, type: FieldType): FieldEntry {
    const length = end - at;
    const hash = hashBytes(at, end, before?.at ?? 0);
    for (let entry = this.fieldBuckets[hash & (BUCKETS - 1)]; entry; entry = entry.chained) {
      const fits = entry.before === before && entry.type === type && entry.length === length;
      if (fits && sameBytes(entry.at, at, length)) return entry;
    }
    this.weight += ENTRY_WEIGHT;
    const kept = this.keep(at, end);
    const entry = { at: kept, length, hash, chained: undefined, before, type, next: undefined, ending: undefined };
    return chain<FieldEntry>(this.fieldBuckets, entry);
  }

  /** The layout of a line that ends with `lastField`, or why there is none. */
  layout(series: SeriesEntry, lastField: FieldEntry): LayoutEntry | string {
    const known = series.layouts?.get(lastField);
    if (known) return (series.lastLayout = known);
    if (typeof series.name === 'string') return series.name;
    const ending = (lastField.ending ??= this.weighed(lastField));
    if (typeof ending === 'string') return ending;

    const layout = { series: series.name, shape: ending.shape };
    const entry = { lastField, layout, picks: ending.picks, batch: 0, index: 0 };
    // Most series have one layout, and need no map.
    if (series.lastLayout) {
      series.layouts ??= new Map([[series.lastLayout.lastField, series.lastLayout]]);
      series.layouts.set(lastField, entry);
    }
    this.weight += ENTRY_WEIGHT;
    return (series.lastLayout = entry);
  }

  private weighed(lastField: FieldEntry): Ending | string {
    this.weight += SERIES_WEIGHT;
    for (let entry: FieldEntry | undefined = lastField; entry; entry = entry.before) this.weight += 48 + entry.length;
    return orReason(() => endingOf(lastField));
  }

  private keep(at: number, end: number): number {
    SHARED.BYTES.copyWithin(this.used, at, end);
    this.used += end - at;
    return this.used - (end - at);
  }
}
