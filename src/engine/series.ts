import type { FieldType, Shape } from '../model/batch.ts';
import { type MapKey, mapKeyOf } from '../model/map-key.ts';
import type { Range } from '../model/range.ts';
import { type SeriesName, seriesName, type Tags } from '../model/series-key.ts';
import type { SummaryLevel } from '../time/calendar.ts';

/** A stretch whose points have expired. `level` is the finest that survives. */
export interface Retired extends Range {
  readonly level: SummaryLevel;
}

/** Where a row's values belong: the place of each among its series' fields, and which of them are texts. */
export interface Slots {
  readonly fields: readonly number[];
  readonly texts: readonly number[];
}

/** Counted in the characters that identify its values. */
const MAX_SHARED_CHARS = 4_000_000;

/** Makes equal values one object. That only saves memory and time, so it is simply emptied when full. */
class Sharer<T> {
  private readonly values = new Map<MapKey, T>();
  private chars = 0;

  get(identity: unknown, create: () => T): T {
    const text = JSON.stringify(identity);
    const key = mapKeyOf(text);
    let value = this.values.get(key);
    if (value) return value;
    if ((this.chars += text.length) > MAX_SHARED_CHARS) {
      this.values.clear();
      this.chars = text.length;
    }
    this.values.set(key, (value = create()));
    return value;
  }
}

const schemas = new Sharer<Schema>();
const sharedSlots = new Sharer<Slots>();
const schemasByShape = new WeakMap<Shape, Schema>();

/** Equal slots are one object, so that the head can compare them by identity. */
export function shareSlots(slots: Slots): Slots {
  return sharedSlots.get(slots, () => slots);
}

/** The type of a field that has held both, if they mix. */
export function commonType(a: FieldType, b: FieldType): FieldType | undefined {
  return a === b ? a : (a === 'float' && b === 'integer') || (a === 'integer' && b === 'float') ? 'float' : undefined;
}

/** A series' fields. They are only ever appended, so a field's place identifies it. Series that agree share one. */
export class Schema implements Shape {
  private readonly places: ReadonlyMap<string, number>;
  private readonly slotsByShape = new WeakMap<Shape, Slots>();

  private constructor(
    readonly fields: readonly string[],
    readonly types: readonly FieldType[],
  ) {
    this.places = new Map(fields.map((field, place) => [field, place]));
  }

  static of(fields: readonly string[], types: readonly FieldType[]): Schema {
    return schemas.get([fields, types], () => new Schema(fields, types));
  }

  /** The schema of a new series. */
  static like(shape: Shape): Schema {
    return schemasByShape.getOrInsertComputed(shape, () => Schema.of(shape.fields, shape.types));
  }

  placeOf(field: string): number | undefined {
    return this.places.get(field);
  }

  /** Undefined if the shape needs a field or a type that this schema lacks. */
  slotsFor(shape: Shape): Slots | undefined {
    let slots = this.slotsByShape.get(shape);
    if (slots) return slots;
    const fields = shape.fields.map((field) => this.places.get(field) ?? -1);
    if (
      !fields.every((place, n) => place >= 0 && commonType(this.types[place]!, shape.types[n]!) === this.types[place])
    )
      return undefined;
    slots = shareSlots({ fields, texts: shape.types.flatMap((type, n) => (type === 'string' ? [n] : [])) });
    this.slotsByShape.set(shape, slots);
    return slots;
  }
}

export interface SeriesRecord extends Shape {
  readonly measurement: string;
  readonly tags: Tags;
  readonly retired?: readonly Retired[];
}

const NOTHING_RETIRED: readonly Retired[] = [];

/** Never changed: a rename, a new field or an expiry makes a new object with the same id. */
export class Series implements SeriesName {
  readonly measurement: string;
  readonly tags: Tags;
  readonly key: string;
  readonly fields: readonly string[];
  readonly types: readonly FieldType[];

  constructor(
    readonly id: number,
    name: SeriesName,
    readonly schema: Schema,
    /** In time order. */
    readonly retired: readonly Retired[] = NOTHING_RETIRED,
  ) {
    ({ measurement: this.measurement, tags: this.tags, key: this.key } = name);
    ({ fields: this.fields, types: this.types } = schema);
  }

  static from(id: number, record: SeriesRecord): Series {
    if (record instanceof Series) return record;
    return new Series(
      id,
      seriesName(record.measurement, record.tags),
      Schema.of(record.fields, record.types),
      record.retired,
    );
  }

  toJSON(): SeriesRecord {
    const { measurement, tags, fields, types, retired } = this;
    return { measurement, tags, fields, types, ...(retired.length > 0 && { retired }) };
  }
}
