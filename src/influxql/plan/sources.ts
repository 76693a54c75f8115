import type { Measurement } from '../../engine/catalog.ts';
import type { Database } from '../../engine/database.ts';
import { compareText } from '../../model/compare.ts';
import { isTagKey } from '../../query/select.ts';
import type { MeasurementSource, Ref } from '../syntax/ast.ts';
import type { TableColumn, ValueType } from '../table.ts';
import type { Plan } from './plan.ts';

export interface StoredSource {
  readonly db: Database;
  readonly measurement: Measurement;
}

export type Source = StoredSource | Plan;

/** Where sources disagree about a name, the earliest of these wins. */
const PRECEDENCE: readonly ValueType[] = ['float', 'integer', 'string', 'boolean', 'tag', undefined];

export function measurementsNamed(db: Database, name: MeasurementSource['name'] | undefined): Measurement[] {
  const { measurements } = db.catalog;
  if (typeof name === 'string') return measurements.has(name) ? [measurements.get(name)!] : [];
  return [...measurements.values()].filter((measurement) => name?.pattern.test(measurement.name) ?? true);
}

function typeIn(source: Source, { name, cast }: Ref): ValueType {
  if ('db' in source) {
    const field = cast === 'tag' ? undefined : source.measurement.fields.get(name);
    return field ?? (cast !== 'field' && isTagKey(source.db, source.measurement, name) ? 'tag' : undefined);
  }
  const column = source.columns.find((each) => each.name === name && (cast !== 'tag' || each.type === 'tag'));
  return column ? column.type : source.groupKeys.includes(name) ? 'tag' : undefined;
}

function preferred(a: ValueType, b: ValueType): ValueType {
  return PRECEDENCE.indexOf(a) <= PRECEDENCE.indexOf(b) ? a : b;
}

export function typeOfRef(sources: readonly Source[], ref: Ref): ValueType {
  if (ref.cast && ref.cast !== 'field') return ref.cast;
  let type: ValueType;
  for (const source of sources) type = preferred(type, typeIn(source, ref));
  return type;
}

export function tagsOf(sources: readonly Source[]): string[] {
  const keys = sources.flatMap((source) => ('db' in source ? [...source.measurement.tags.keys()] : source.groupKeys));
  return [...new Set(keys)];
}

/** What `*` stands for: the fields, and the tags that are not grouped by, sorted together. */
export function columnsOf(sources: readonly Source[], grouped: readonly string[]): TableColumn[] {
  const fields = new Map<string, ValueType>();
  for (const source of sources) {
    const own =
      'db' in source ? source.measurement.fields : source.columns.map(({ name, type }) => [name, type] as const);
    for (const [name, type] of own) fields.set(name, preferred(fields.get(name), type));
  }
  const tags = tagsOf(sources).filter((key) => !grouped.includes(key) && fields.get(key) !== 'tag');
  const columns = [...fields, ...tags.map((key) => [key, 'tag'] as const)].map(([name, type]) => ({ name, type }));
  return columns.toSorted((a, b) => compareText(a.name, b.name));
}
