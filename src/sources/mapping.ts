import type { JSONValue } from 'json-p3';
import type { FieldValue, Point } from '../model/batch.ts';
import { messageOf, quote } from '../model/errors.ts';
import { Zone } from '../time/zone.ts';
import type { MappingConfig } from './config.ts';
import { compileRows, compileValue, type Getter, isPath, type Row } from './paths.ts';
import { readField, readTime, type ValueType } from './values.ts';

interface FieldRule {
  readonly name: string;
  readonly get: Getter;
  readonly type: ValueType | undefined;
  readonly isLiteral: boolean;
}

export interface MappingContext {
  /** The time of a row that has none. */
  readonly now: number;
  /** The database's, for local times when the mapping names no zone. */
  readonly zone: Zone;
  /** The type of the fields that have none in the configuration. */
  readonly assumedType?: ValueType;
}

/** For the parts that a point cannot do without. */
function required(what: string, spec: string | number | boolean): (row: Row) => string | number {
  const get = compileValue(spec);
  return (row) => {
    const value = get(row);
    if (typeof value === 'number' || (typeof value === 'string' && value !== '')) return value;
    if (typeof value === 'boolean') return String(value);
    const found = value === undefined ? 'nothing' : quote(value);
    throw new Error(`The path ${quote(spec)} of the ${what} finds ${found} in ${quote(row.value)}.`);
  };
}

/** Turns the JSON of a feed or a message into points. */
export class Mapping {
  readonly rowsOf: (document: JSONValue) => Row[];
  /** All its fields are literals: a point says only that something happened. */
  readonly isEvent: boolean;
  private readonly measurement: (row: Row) => string | number;
  private readonly time: ((row: Row) => string | number) | undefined;
  private readonly tags: readonly (readonly [string, (row: Row) => string | number])[];
  private readonly fields: readonly FieldRule[];

  constructor(readonly config: MappingConfig) {
    this.rowsOf = compileRows(config.rows);
    this.measurement = required('measurement', config.measurement);
    this.time = config.time === undefined ? undefined : required('time', config.time);
    this.tags = Object.entries(config.tags).map(([name, spec]) => [name, required(`tag ${quote(name)}`, spec)]);
    this.fields = Object.entries(config.fields).map(([name, spec]) => {
      const { path, type } = typeof spec === 'object' ? spec : { path: spec, type: undefined };
      return { name, get: compileValue(path), type, isLiteral: !isPath(path) };
    });
    this.isEvent = this.fields.every((field) => field.isLiteral);
  }

  /** Throws the reason if the row makes no point. */
  pointOf(row: Row, { now, zone, assumedType }: MappingContext): Point {
    const { config } = this;
    return {
      fields: this.fieldsOf(row, assumedType),
      measurement: String(this.measurement(row)),
      tags: Object.fromEntries(this.tags.map(([name, get]) => [name, String(get(row))])),
      time: this.time ? readTime(this.time(row), config, config.tz ? Zone.named(config.tz) : zone, now) : now,
    };
  }

  private fieldsOf(row: Row, assumedType: ValueType | undefined): Record<string, FieldValue> {
    const fields: [string, FieldValue][] = [];
    let hasReading = this.isEvent;
    for (const { name, get, type, isLiteral } of this.fields) {
      try {
        const value = readField(get(row), isLiteral ? type : (type ?? assumedType), this.config.decimal);
        if (value === undefined) continue;
        fields.push([name, value]);
        hasReading ||= !isLiteral;
      } catch (error) {
        throw new Error(`Field ${quote(name)}: ${messageOf(error)}`, { cause: error });
      }
    }
    if (hasReading) return Object.fromEntries(fields);
    const names = this.fields.filter((field) => !field.isLiteral).map((field) => field.name);
    throw new Error(`No field of ${quote(names)} has a value in ${quote(row.value)}. Check their paths.`);
  }
}
