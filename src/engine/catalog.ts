import type { FieldType } from '../model/batch.ts';
import { type MapKey, mapKeyOf } from '../model/map-key.ts';
import { commonType, type Schema, type Series } from './series.ts';

export type { Series } from './series.ts';

export interface Measurement {
  readonly name: string;
  readonly fields: ReadonlyMap<string, FieldType>;
  readonly series: ReadonlyMap<number, Series>;
  /** Tag key, tag value, series ids. */
  readonly tags: ReadonlyMap<string, ReadonlyMap<string, ReadonlySet<number>>>;
  /** By key. */
  sorted(): readonly Series[];
}

class IndexedMeasurement implements Measurement {
  readonly series = new Map<number, Series>();
  readonly tags = new Map<string, Map<string, Set<number>>>();
  /** How many series have each schema. */
  private readonly schemas = new Map<Schema, number>();
  private fieldTypes: Map<string, FieldType> | undefined = undefined;
  private inOrder: Series[] | undefined = undefined;

  constructor(readonly name: string) {}

  get fields(): ReadonlyMap<string, FieldType> {
    if (this.fieldTypes) return this.fieldTypes;
    this.fieldTypes = new Map();
    for (const schema of this.schemas.keys()) this.addFields(schema);
    return this.fieldTypes;
  }

  sorted(): readonly Series[] {
    return (this.inOrder ??= [...this.series.values()].toSorted((a, b) => (a.key < b.key ? -1 : 1)));
  }

  add(series: Series): void {
    this.series.set(series.id, series);
    this.inOrder = undefined;
    const users = this.schemas.get(series.schema) ?? 0;
    this.schemas.set(series.schema, users + 1);
    if (users === 0) this.addFields(series.schema);
    for (const key in series.tags) {
      const value = series.tags[key]!;
      const values = this.tags.getOrInsertComputed(key, () => new Map());
      values.getOrInsertComputed(value, () => new Set()).add(series.id);
    }
  }

  remove(series: Series): void {
    this.series.delete(series.id);
    this.inOrder = undefined;
    const users = this.schemas.get(series.schema)! - 1;
    if (users > 0) this.schemas.set(series.schema, users);
    else if (this.schemas.delete(series.schema)) this.fieldTypes = undefined;
    for (const key in series.tags) {
      const values = this.tags.get(key)!;
      const ids = values.get(series.tags[key]!)!;
      ids.delete(series.id);
      if (ids.size === 0) values.delete(series.tags[key]!);
      if (values.size === 0) this.tags.delete(key);
    }
  }

  private addFields({ fields, types }: Schema): void {
    const known = this.fieldTypes;
    if (known) fields.forEach((field, n) => known.set(field, commonType(known.get(field) ?? types[n]!, types[n]!)!));
  }
}

/** Revisions are unique across reloads, so a cache never takes a new catalog for an old one. */
let lastRevision = 0;

/** A database's series, indexed by id, key, measurement and tag. */
export class Catalog {
  revision = ++lastRevision;
  private readonly ids = new Map<number, Series>();
  private readonly keys = new Map<MapKey, Series>();
  private readonly indexes = new Map<string, IndexedMeasurement>();

  get measurements(): ReadonlyMap<string, Measurement> {
    return this.indexes;
  }

  get size(): number {
    return this.ids.size;
  }

  byId(id: number): Series | undefined {
    return this.ids.get(id);
  }

  byKey(key: string): Series | undefined {
    return this.keys.get(mapKeyOf(key));
  }

  all(): Iterable<Series> {
    return this.ids.values();
  }

  /** Adds, replaces or, without `series`, removes. */
  set(id: number, series: Series | undefined): void {
    this.revision = ++lastRevision;
    const old = this.ids.get(id);
    if (old) {
      const index = this.indexes.get(old.measurement)!;
      index.remove(old);
      if (index.series.size === 0) this.indexes.delete(old.measurement);
      // Within one entry, another series may have taken the key already.
      if (this.byKey(old.key) === old) this.keys.delete(mapKeyOf(old.key));
    }
    if (!series) return void this.ids.delete(id);
    const { measurement } = series;
    this.indexes.getOrInsertComputed(measurement, () => new IndexedMeasurement(measurement)).add(series);
    this.ids.set(id, series);
    this.keys.set(mapKeyOf(series.key), series);
  }
}
