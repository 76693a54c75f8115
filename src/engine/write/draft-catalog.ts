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

  /** The series for a layout, made or extended as needed. */
  admit({ series: name, shape }: Layout): Series {
    const known = this.byKey(name.key);
    if (known?.schema.slotsFor(shape)) return known;
    this.claimTypes(name.measurement, shape);
    const schema = known ? known.schema.extendedBy(shape) : Schema.like(shape);
    if (schema.fields.length > LIMITS.fieldsPerSeries) {
      const cause = `The series ${quote(name.key)} would pass the limit of ${LIMITS.fieldsPerSeries} fields`;
      throw new InputError('too_many_fields', `${cause}. Put what varies into tags.`);
    }
    const series = new Series(known?.id ?? this.takeId(name.key), name, schema, known?.retired);
    this.put(series.id, series);
    return series;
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
