import type { Measurement, Series } from '../engine/catalog.ts';
import type { Database } from '../engine/database.ts';
import type { FieldType } from '../model/batch.ts';
import { InputError, NotFoundError, quote } from '../model/errors.ts';
import type { SeriesName } from '../model/series-key.ts';

const MAX_LISTED = 20;

/** The names that a caller could have used, as the end of a message. */
export function choices(names: Iterable<string>): string {
  const all = [...names].toSorted();
  if (all.length === 0) return 'There are none yet.';
  const more = all.length > MAX_LISTED ? ` and ${all.length - MAX_LISTED} more` : '';
  return `Choose from ${all.slice(0, MAX_LISTED).map(quote).join(', ')}${more}.`;
}

export function measurementNamed(db: Database, name: string): Measurement {
  const { measurements } = db.catalog;
  const measurement = measurements.get(name);
  if (measurement) return measurement;
  throw new NotFoundError(
    'unknown_measurement',
    `The database ${quote(db.name)} has no measurement ${quote(name)}. ${choices(measurements.keys())}`,
  );
}

export function fieldType({ name, fields }: Measurement, field: string): FieldType {
  const type = fields.get(field);
  if (type) return type;
  throw new NotFoundError(
    'unknown_field',
    `The measurement ${quote(name)} has no field ${quote(field)}. ${choices(fields.keys())}`,
  );
}

export function seriesNamed({ catalog, name }: Database, { key, measurement }: SeriesName): Series {
  const series = catalog.byKey(key);
  if (series) return series;
  const others = [...(catalog.measurements.get(measurement)?.series.values() ?? catalog.all())];
  const cause = `The database ${quote(name)} has no series ${quote(key)}`;
  throw new NotFoundError('unknown_series', `${cause}. ${choices(others.map((other) => other.key))}`);
}

/** The series of a database, or of one measurement in it, where there is no choice. */
export function onlySeries(db: Database, measurement?: string): Series {
  const all = [...(measurement === undefined ? db.catalog.all() : measurementNamed(db, measurement).series.values())];
  if (all.length === 1) return all[0]!;
  const message = `The parameter "series" is required. ${choices(all.map(({ key }) => key))}`;
  throw all.length > 0 ? new InputError('series_required', message) : new NotFoundError('unknown_series', message);
}

/** The field that the caller named, else the usual one if the series has it, else its only one. */
export function fieldOf({ key, fields }: Series, named: string | undefined, usual?: string): string {
  if (named !== undefined) {
    if (fields.includes(named)) return named;
    throw new NotFoundError(
      'unknown_field',
      `The series ${quote(key)} has no field ${quote(named)}. ${choices(fields)}`,
    );
  }
  if (usual !== undefined && fields.includes(usual)) return usual;
  if (fields.length === 1) return fields[0]!;
  throw new InputError('field_required', `The parameter "field" is required for ${quote(key)}. ${choices(fields)}`);
}
