import type { FieldType, Layout, Shape } from '../../model/batch.ts';
import { ConflictError, InputError, quote } from '../../model/errors.ts';
import { LIMITS } from '../../model/limits.ts';
import { type MapKey, mapKeyOf } from '../../model/map-key.ts';
import type { Catalog } from '../catalog.ts';
import { commonType, Schema, Series } from '../series.ts';

/** The catalog as it will be once an entry is in the log. Changes can be taken back to a savepoint. */
export class DraftCatalog {
  /** By id; `null` for a dropped series. */
  readonly changed = new Map<number, Series | null>();
  private readonly keys = new Map<MapKey, Series | null>();
  /** The types of fields that are new here, by measurement and field on two lines. */
  private readonly types = new Map<string, FieldType>();
  private readonly growing = new Map<Series, Map<string, FieldType>>();
  private readonly undoSteps: (() => void)[] = [];
  private readonly firstId: number;

  constructor(
    private readonly catalog: Catalog,
    public lastId: number,
  ) {
    this.firstId = lastId;
  }

  get savepoint(): number {
    return this.undoSteps.length;
  }

  rollBack(savepoint: number): void {
    while (this.undoSteps.length > savepoint) this.undoSteps.pop()!();
  }

  byId(id: number): Series | undefined {
    return this.changed.has(id) ? (this.changed.get(id) ?? undefined) : this.catalog.byId(id);
  }

  byKey(key: string): Series | undefined {
    const drafted = this.keys.size > 0 ? this.keys.get(mapKeyOf(key)) : undefined;
    return drafted === undefined ? this.catalog.byKey(key) : (drafted ?? undefined);
  }

  /** Replaces a series by a version with the same id, or drops it. */
  put(id: number, series: Series | null): void {
    const old = this.byId(id);
    if (old && old.key !== series?.key) this.set(this.keys, mapKeyOf(old.key), null);
    if (series) this.set(this.keys, mapKeyOf(series.key), series);
    this.set(this.changed, id, series);
  }

  /** A field has one kind of value throughout its measurement, so that series can be pooled. */
  claimTypes(measurement: string, { fields, types }: Shape): void {
    const known = this.catalog.measurements.get(measurement)?.fields;
    fields.forEach((field, n) => {
      const type = known?.get(field) ?? this.types.get(`${measurement}\n${field}`);
      if (!type) return this.set(this.types, `${measurement}\n${field}`, types[n]!);
      if (commonType(type, types[n]!)) return;
      const cause = `input field ${quote(field)} on measurement ${quote(measurement)} is type ${types[n]!}`;
      throw new InputError('field_type_conflict', `field type conflict: ${cause}, already exists as type ${type}`);
    });
  }

  /** The series for a layout, made if need be. Fields that it gains show only after `settle`. */
  admit({ series: name, shape }: Layout): Series {
    const known = this.byKey(name.key);
    if (known?.schema.slotsFor(shape)) return known;
    this.claimTypes(name.measurement, shape);
    if (known) {
      this.grow(known, shape);
      return known;
    }
    const series = new Series(this.takeId(name.key), name, Schema.like(shape));
    this.put(series.id, series);
    return series;
  }

  /** Gives each series that gained fields one new schema, and says if any did. One for each line would be quadratic. */
  settle(): boolean {
    if (this.growing.size === 0) return false;
    for (const [series, fields] of this.growing) {
      const schema = Schema.of([...fields.keys()], [...fields.values()]);
      this.put(series.id, new Series(series.id, series, schema, series.retired));
    }
    this.growing.clear();
    return true;
  }

  private grow(series: Series, shape: Shape): void {
    const fields = this.growing.get(series) ?? new Map(series.fields.map((field, n) => [field, series.types[n]!]));
    this.growing.set(series, fields);
    if (fields.size + shape.fields.filter((field) => !fields.has(field)).length > LIMITS.fieldsPerSeries) {
      const cause = `The series ${quote(series.key)} would pass the limit of ${LIMITS.fieldsPerSeries} fields`;
      throw new InputError('too_many_fields', `${cause}. Put what varies into tags.`);
    }
    shape.fields.forEach((field, n) => {
      const type = shape.types[n]!;
      fields.set(field, commonType(fields.get(field) ?? type, type)!);
    });
  }

  private takeId(key: string): number {
    if (this.catalog.size + this.lastId - this.firstId >= LIMITS.seriesPerDatabase) {
      const cause = `The series ${quote(key)} would pass the limit of ${LIMITS.seriesPerDatabase} in a database`;
      throw new ConflictError('too_many_series', `${cause}. Put values that never repeat into fields, not tags.`);
    }
    this.undoSteps.push(() => this.lastId--);
    return ++this.lastId;
  }

  private set<K, V>(map: Map<K, V>, key: K, value: V): void {
    const old = map.get(key);
    this.undoSteps.push(() => (old === undefined ? map.delete(key) : map.set(key, old)));
    map.set(key, value);
  }
}
