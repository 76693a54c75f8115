import { InputError, quote } from './errors.ts';
import { LIMITS } from './limits.ts';
import { isValidTime } from './range.ts';
import { seriesName, type SeriesName, type Tags } from './series-key.ts';

/** Integers and floats mix freely: a field is `integer` only until its first float. */
export type FieldType = 'float' | 'integer' | 'boolean' | 'string';
export type FieldValue = number | boolean | string;

/** The fields that a row carries, in the order of its values; no name twice. */
export interface Shape {
  readonly fields: readonly string[];
  readonly types: readonly FieldType[];
}

/** A series and a shape. Reusing these objects from batch to batch saves the engine from checking them again. */
export interface Layout {
  readonly series: SeriesName;
  readonly shape: Shape;
}

/** Numbers in a row before its values: the time, and the index of its layout. */
export const ROW_HEADER = 2;

/** Points in arrival order. */
export interface Batch {
  readonly layouts: readonly Layout[];
  /** Rows end to end: time, layout index, then a value a field. A boolean is 0 or 1, a string an index into `texts`. */
  readonly rows: Float64Array;
  readonly rowCount: number;
  readonly texts: readonly string[];
}

export interface Point {
  readonly measurement: string;
  readonly tags: Tags;
  readonly time: number;
  readonly fields: Readonly<Record<string, FieldValue>>;
}

export function decodeValue(type: FieldType, stored: number, texts: readonly string[]): FieldValue {
  return type === 'string' ? texts[stored]! : type === 'boolean' ? stored !== 0 : stored;
}

export function* pointsOf({ layouts, rows, texts }: Batch): Generator<Point> {
  for (let at = 0; at < rows.length;) {
    const { series, shape } = layouts[rows[at + 1]!]!;
    const values = shape.fields.map((name, n) => [
      name,
      decodeValue(shape.types[n]!, rows[at + ROW_HEADER + n]!, texts),
    ]);
    yield { measurement: series.measurement, tags: series.tags, time: rows[at]!, fields: Object.fromEntries(values) };
    at += ROW_HEADER + shape.fields.length;
  }
}

/** Names go into archives as line protocol, which has no way to write these. */
function checkName(kind: string, name: string, tag?: string): void {
  const isField = kind === 'field';
  const problem =
    (name === '' && 'is empty') ||
    (name.length * 3 > LIMITS.nameBytes &&
      Buffer.byteLength(name) > LIMITS.nameBytes &&
      `is longer than the limit of ${LIMITS.nameBytes} bytes`) ||
    (name.includes('\n') && 'holds a line break') ||
    (name.endsWith('\\') && 'ends in a backslash') ||
    (isField && /(?<!\\)(\\\\)*\\[, =]/.test(name) && 'has a backslash before a separator') ||
    ((isField || kind === 'measurement') && '\t\0\ufeff'.includes(name[0]!) && 'starts with an invisible character') ||
    (/\p{Surrogate}/u.test(name) && 'is not valid Unicode');
  if (!problem) return;
  const what = tag === undefined ? kind : `${kind} of tag ${quote(tag)}`;
  throw new InputError('bad_name', `The ${what} ${quote(name)} ${problem}. Choose another name.`);
}

/** Builds a series name from a caller's text, refusing what cannot be stored. */
export function checkedSeriesName(measurement: string, tags: Tags): SeriesName {
  checkName('measurement', measurement);
  if (measurement.startsWith('#')) {
    throw new InputError('bad_name', `The measurement ${quote(measurement)} starts with #, which marks a comment.`);
  }
  const entries = Object.entries(tags);
  if (entries.length > LIMITS.tagsPerSeries) {
    throw new InputError('too_many_tags', `${entries.length} tags are past the limit of ${LIMITS.tagsPerSeries}.`);
  }
  for (const [name, value] of entries) {
    if (name === 'time') throw new InputError('bad_name', 'A tag cannot be named "time". Choose another name.');
    checkName('tag key', name);
    checkName('value', value, name);
  }
  return seriesName(measurement, tags);
}

/** Builds a shape from a caller's field names, refusing what cannot be stored. */
export function checkedShape(fields: readonly string[], types: readonly FieldType[]): Shape {
  if (fields.length === 0) throw new InputError('no_fields', 'A point needs at least one field.');
  if (fields.length > LIMITS.fieldsPerSeries) {
    throw new InputError('too_many_fields', `${fields.length} fields are past the limit of ${LIMITS.fieldsPerSeries}.`);
  }
  for (const field of fields) {
    if (field === 'time') throw new InputError('bad_name', 'A field cannot be named "time". Choose another name.');
    checkName('field', field);
  }
  return { fields, types };
}

export function checkText(field: string, text: string): void {
  if (text.length * 3 > LIMITS.textBytes && Buffer.byteLength(text) > LIMITS.textBytes) {
    throw new InputError(
      'text_too_long',
      `The text of ${quote(field)} is past the limit of ${LIMITS.textBytes} bytes.`,
    );
  }
}

export function typeOf(value: FieldValue): FieldType {
  return typeof value === 'number' ? 'float' : typeof value === 'string' ? 'string' : 'boolean';
}

/** Collects checked points into a batch. A point that is refused leaves the builder as it was. */
export class BatchBuilder {
  rowCount = 0;
  private readonly layouts: Layout[] = [];
  private readonly layoutIndexes = new Map<Layout, number>();
  private readonly layoutsByText = new Map<string, Layout>();
  private readonly shapesByText = new Map<string, Shape>();
  private readonly texts: string[] = [];
  private rows = new Float64Array(64);
  private used = 0;

  add({ measurement, tags, time, fields }: Point): void {
    const names = Object.keys(fields);
    const values = Object.values(fields);
    const types = values.map(typeOf);
    const shapeText = JSON.stringify([names, types]);
    const layoutText = JSON.stringify([measurement, tags]) + shapeText;
    let layout = this.layoutsByText.get(layoutText);
    if (!layout) {
      const shape = this.shapesByText.get(shapeText) ?? checkedShape(names, types);
      layout = { series: checkedSeriesName(measurement, tags), shape };
      this.shapesByText.set(shapeText, shape);
      this.layoutsByText.set(layoutText, layout);
    }
    this.addRow(layout, time, values);
  }

  /** The fast way for many rows of one layout. `values` match its shape. */
  addRow(layout: Layout, time: number, values: ArrayLike<FieldValue>): void {
    if (!isValidTime(time) || !Number.isInteger(time)) {
      throw new InputError('bad_time', `The time ${time} µs is not a whole microsecond in the years 1685 to 2254.`);
    }
    const end = this.used + ROW_HEADER + values.length;
    if (end > this.rows.length) {
      const grown = new Float64Array(end * 2);
      grown.set(this.rows);
      this.rows = grown;
    }
    for (let n = 0; n < values.length; n++) {
      this.rows[this.used + ROW_HEADER + n] = this.encode(layout.shape.fields[n]!, values[n]!);
    }
    let index = this.layoutIndexes.get(layout);
    if (index === undefined) this.layoutIndexes.set(layout, (index = this.layouts.push(layout) - 1));
    this.rows[this.used] = time;
    this.rows[this.used + 1] = index;
    this.used = end;
    this.rowCount++;
  }

  finish(): Batch {
    return {
      layouts: this.layouts,
      rows: this.rows.subarray(0, this.used),
      rowCount: this.rowCount,
      texts: this.texts,
    };
  }

  private encode(field: string, value: FieldValue): number {
    if (typeof value === 'boolean') return Number(value);
    if (typeof value === 'string') {
      checkText(field, value);
      return this.texts.push(value) - 1;
    }
    if (!Number.isFinite(value)) {
      throw new InputError('bad_number', `The field ${quote(field)} is ${value}; only finite numbers can be stored.`);
    }
    return value;
  }
}

export function batchOf(points: Iterable<Point>): Batch {
  const builder = new BatchBuilder();
  for (const point of points) builder.add(point);
  return builder.finish();
}
