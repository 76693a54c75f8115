import {
  BatchBuilder,
  checkedSeriesName,
  checkedShape,
  typeOf,
  type Batch,
  type FieldValue,
  type Layout,
  type Shape,
} from '../model/batch.ts';
import { InputError, quote } from '../model/errors.ts';
import { isObject } from '../model/json.ts';
import { mapKeyOf, type MapKey } from '../model/map-key.ts';
import type { SeriesName } from '../model/series-key.ts';
import { parseTime } from '../time/parse-time.ts';
import { MS } from '../time/units.ts';
import type { Zone } from '../time/zone.ts';
import { CLASH_REASON, findClashes } from './clashes.ts';
import { checkSeriesPerWrite } from './series-per-write.ts';

const EXAMPLE = '{"measurement": "dax", "tags": {}, "time": "2016-08-25T13:15Z", "fields": {"l": 10512.33}}';
/** Roughly the bytes that known names may hold before they are forgotten. */
const MAX_KNOWN_WEIGHT = 128 * 2 ** 20;
const ENTRY_WEIGHT = 700;

interface KnownSeries {
  readonly name: SeriesName;
  last?: Layout;
  layouts?: Map<Shape, Layout>;
}

/** Kept from request to request, since the engine checks a layout only the first time that it sees the object. */
const knownSeries = new Map<MapKey, KnownSeries>();
const knownShapes = new Map<MapKey, Shape>();
let knownWeight = 0;

function remember<K, V>(map: Map<K, V>, key: K, value: V, chars = 0): V {
  knownWeight += ENTRY_WEIGHT + 3 * chars;
  if (knownWeight > MAX_KNOWN_WEIGHT) {
    knownSeries.clear();
    knownShapes.clear();
    knownWeight = 0;
  }
  map.set(key, value);
  return value;
}

function refuse(message: string): never {
  throw new InputError('bad_point', message);
}

function isScalar(value: unknown): value is FieldValue {
  return typeof value === 'number' || typeof value === 'string' || typeof value === 'boolean';
}

/** What reading a time cuts off below a microsecond. */
function finerPart(input: string | number, time: number): number {
  if (typeof input === 'number') return input * MS - time;
  const digits = /[.,]\d{6}(\d+)/.exec(input)?.[1];
  return digits ? Number(`0.${digits}`) : 0;
}

/** The whole numbers in JSON text that parsing changed, by the number that each became. */
function changedIntegers(source: string): Map<number, string> {
  const changed = new Map<number, string>();
  const outsideStrings = source.replace(/\\./g, '').replace(/"[^"]*"/g, '');
  for (const [token] of outsideStrings.matchAll(/[-\d][-+.\de]*/gi)) {
    // A program that prints a large float without an exponent writes the digits that the float prints as here.
    if (token.length > 15 && !/[.e]/i.test(token) && `${Number(token)}` !== token) changed.set(Number(token), token);
  }
  return changed;
}

class PointReader {
  readonly builder = new BatchBuilder();
  /** By item; empty while no time had anything below a microsecond. */
  readonly finer: number[] = [];
  private readonly names: string[] = [];
  private readonly values: FieldValue[] = [];
  private last: { input: unknown; time: number; finer: number };
  private newLayouts = 0;
  private changed: Map<number, string> | undefined;

  constructor(
    private readonly zone: Zone,
    private readonly now: number,
    private readonly source: Buffer | string,
  ) {
    this.last = { input: undefined, time: now, finer: 0 };
  }

  add(item: unknown): void {
    if (!isObject(item)) refuse(`${quote(item)} is not a point. Send an object such as ${EXAMPLE}.`);
    for (const key in item) {
      if (key === 'measurement' || key === 'tags' || key === 'time' || key === 'fields') continue;
      refuse(`The key ${quote(key)} is unknown. A point has measurement, tags, time and fields: ${EXAMPLE}.`);
    }
    const series = this.series(item.measurement, item.tags ?? {});
    this.readFields(item.fields);
    this.readTime(item.time ?? undefined);
    if (this.last.finer !== 0) this.finer[this.builder.rowCount] = this.last.finer;
    this.builder.addRow(this.layout(series), this.last.time, this.values);
  }

  /** A number or boolean is taken as its text. A null or empty tag is no tag, which is how queries see a missing one. */
  private series(measurement: unknown, tags: unknown): KnownSeries {
    if (measurement === undefined) refuse(`The point has no "measurement". Send an object such as ${EXAMPLE}.`);
    if (typeof measurement !== 'string') refuse(`The measurement ${quote(measurement)} is not a string.`);
    if (!isObject(tags)) refuse(`The tags ${quote(tags)} are not an object such as {"symbol": "DAX"}.`);
    let spelling = `${measurement.length}:${measurement}`;
    for (const key in tags) {
      const text = `${this.scalar('tag', key, tags[key]) ?? ''}`;
      spelling += `${key.length}:${key}${text.length}:${text}`;
    }
    const known = knownSeries.get(mapKeyOf(spelling));
    if (known) return known;
    const given = Object.entries(tags).filter(([, value]) => (value ?? '') !== '');
    const name = checkedSeriesName(measurement, Object.fromEntries(given.map(([key, value]) => [key, String(value)])));
    return remember(knownSeries, mapKeyOf(spelling), { name }, spelling.length);
  }

  /** A null field is a reading that was not taken, and is left out. */
  private readFields(fields: unknown): void {
    if (fields === undefined) refuse(`The point has no "fields". Send an object such as ${EXAMPLE}.`);
    if (!isObject(fields)) refuse(`The fields ${quote(fields)} are not an object such as {"price": 10.5}.`);
    let count = 0;
    for (const key in fields) {
      const value = this.scalar('field', key, fields[key]);
      if (value === undefined) continue;
      this.names[count] = key;
      this.values[count++] = value;
    }
    if (count === 0) throw new InputError('no_fields', `The fields ${quote(fields)} hold no value. Give at least one.`);
    if (this.values.length > count) this.names.length = this.values.length = count;
  }

  private scalar(kind: string, key: string, value: unknown): FieldValue | undefined {
    if (value === null || value === undefined) return undefined;
    if (!isScalar(value)) refuse(`The ${kind} ${quote(key)} is ${quote(value)}. Send a number, a string or a boolean.`);
    if (typeof value === 'string' && kind === 'field' && /\p{Surrogate}/u.test(value)) {
      refuse(`The field ${quote(key)} is ${quote(value)}, which is not valid Unicode.`);
    }
    if (typeof value === 'number' && Math.abs(value) > Number.MAX_SAFE_INTEGER) {
      const digits = (this.changed ??= changedIntegers(this.source.toString())).get(value);
      const problem = `is the integer ${quote(digits)}, past 2^53, and would lose digits. Send a float or a string`;
      if (digits) throw new InputError('bad_number', `The ${kind} ${quote(key)} ${problem}.`);
    }
    return value;
  }

  /** Points come in runs of one time. */
  private readTime(input: unknown): void {
    if (input === this.last.input) return;
    if (input === undefined) {
      this.last = { input, time: this.now, finer: 0 };
    } else if (typeof input === 'string' || typeof input === 'number') {
      const time = parseTime(input, this.zone, this.now);
      this.last = { input, time, finer: finerPart(input, time) };
    } else {
      throw new InputError('bad_time', `The time ${quote(input)} is not a time. Use ISO 8601 or epoch milliseconds.`);
    }
  }

  private fits({ fields, types }: Shape): boolean {
    if (fields.length !== this.names.length) return false;
    for (let n = 0; n < fields.length; n++) {
      if (fields[n] !== this.names[n] || types[n] !== typeOf(this.values[n]!)) return false;
    }
    return true;
  }

  private layout(series: KnownSeries): Layout {
    const { last } = series;
    if (last && this.fits(last.shape)) return last;
    const types = this.values.map(typeOf);
    const spelling = JSON.stringify([this.names, types]);
    const key = mapKeyOf(spelling);
    const shape =
      knownShapes.get(key) ?? remember(knownShapes, key, checkedShape([...this.names], types), spelling.length);
    const known = series.layouts?.get(shape);
    if (known) return (series.last = known);
    checkSeriesPerWrite(++this.newLayouts);
    const layout = { series: series.name, shape };
    // Most series have one layout, and need no map.
    if (!last) return (series.last = layout);
    series.layouts ??= new Map([[last.shape, last]]);
    return (series.last = remember(series.layouts, shape, layout));
  }
}

/** The start of an error about one of a body's points. */
export function placeOfItem(body: unknown, index: number): string {
  return Array.isArray(body) ? `Item ${index + 1} of ${body.length}: ` : '';
}

/**
 * Reads one point or a list of them, all or nothing. `source` is the JSON text that `body` was parsed from: only there
 * can an integer that lost digits be told from a large float.
 */
export function parseJsonPoints(body: unknown, zone: Zone, now: number, source: Buffer | string = ''): Batch {
  const items: unknown[] = Array.isArray(body) ? body : [body];
  const reader = new PointReader(zone, now, source);
  try {
    for (const item of items) reader.add(item);
  } catch (error) {
    throw error instanceof InputError
      ? new InputError(error.code, placeOfItem(body, reader.builder.rowCount) + error.message)
      : error;
  }
  const batch = reader.builder.finish();
  const [clash] = reader.finer.length > 0 ? findClashes(batch, reader.finer) : [];
  if (clash === undefined) return batch;
  const { time = 'now' } = items[clash] as { time?: unknown };
  throw new InputError(
    'bad_time',
    `${placeOfItem(body, clash)}The point at ${quote(time)} is refused: ${CLASH_REASON}.`,
  );
}
