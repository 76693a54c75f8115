import type { Measurement } from '../engine/catalog.ts';
import type { Database } from '../engine/database.ts';
import type { FieldType } from '../model/batch.ts';
import { NotFoundError, quote } from '../model/errors.ts';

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
