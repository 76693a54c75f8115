import type { Measurement, Series } from '../../engine/catalog.ts';
import type { Database } from '../../engine/database.ts';
import type { Filter } from '../../query/model.ts';
import { tagValue } from '../../query/select.ts';
import type { Expression, Ref } from '../syntax/ast.ts';
import type { Value } from '../table.ts';
import { compile, constant, type Formula, leavesOf } from './expression.ts';
import { TIME } from './time-range.ts';

/** Tells fields from tags. Without a measurement, as for one that has no data yet, only `::field` makes a field. */
export function isField({ name, cast }: Ref, measurement: Measurement | undefined): boolean {
  return cast !== 'tag' && (cast !== undefined || (measurement?.fields.has(name) ?? false));
}

/** The quick forms `tag = 'text'` and `tag =~ /pattern/`, which the index and its cache can answer. */
function tagFilter(term: Expression, measurement: Measurement | undefined): Filter | undefined {
  if (term.kind !== 'binary' || term.left.kind !== 'ref') return undefined;
  const { operator, left, right } = term;
  if (left === TIME || left.name === '_name' || isField(left, measurement)) return undefined;
  let filter: Filter;
  if (right.kind === 'string' && (operator === '=' || operator === '!=')) {
    filter = { kind: 'tag', key: left.name, values: [right.value] };
  } else if (right.kind === 'regex' && operator.endsWith('~')) {
    const { pattern } = right;
    const known = new Map<string, boolean>();
    const test = (value: string): boolean => known.getOrInsertComputed(value, () => pattern.test(value));
    filter = { kind: 'tagTest', key: left.name, id: pattern.pattern(), test };
  } else return undefined;
  return operator.startsWith('!') ? { kind: 'not', filter } : filter;
}

function anyFilter(db: Database, measurement: Measurement | undefined, term: Expression): Filter {
  const fields: string[] = [];
  const point = { values: [] as readonly (Value | boolean)[], series: undefined as Series | undefined, time: 0 };
  const bind = (ref: Ref): Formula => {
    if (ref === TIME) return { type: 'float', at: () => point.time };
    if (!isField(ref, measurement)) {
      if (ref.name === '_name') return { type: 'tag', at: () => point.series!.measurement };
      return { type: 'tag', at: () => tagValue(db, point.series!, ref.name) };
    }
    const type = measurement?.fields.get(ref.name);
    if (!type) return constant(NaN, undefined);
    const index = fields.includes(ref.name) ? fields.indexOf(ref.name) : fields.push(ref.name) - 1;
    if (type === 'string') return { type, at: () => point.values[index] as Value };
    if (ref.cast !== 'integer') return { type, at: () => Number(point.values[index]) };
    return { type: 'integer', at: () => Math.trunc(Number(point.values[index])) };
  };
  const { at } = compile(term, (leaf) => bind(leaf as Ref));
  const test = (values: typeof point.values, series: Series, time: number): boolean => {
    point.values = values;
    point.series = series;
    point.time = time;
    return at([], 0) === 1;
  };
  if (fields.length > 0 || leavesOf(term).includes(TIME)) return { kind: 'row', fields, test };
  return { kind: 'series', test: (series) => test([], series, 0) };
}

/** The terms of a WHERE clause in the query model's form. A name that is not a field is a tag, perhaps a missing one. */
export function filterOf(
  db: Database,
  measurement: Measurement | undefined,
  terms: readonly Expression[],
): Filter | undefined {
  const translate = (term: Expression): Filter => {
    if (!('terms' in term)) return tagFilter(term, measurement) ?? anyFilter(db, measurement, term);
    // Terms on fields alone say nothing about which series to read. As one filter, they read each field once.
    const isOnFields = leavesOf(term).every((leaf) => isField(leaf as Ref, measurement));
    return isOnFields ? anyFilter(db, measurement, term) : { kind: term.kind, filters: term.terms.map(translate) };
  };
  if (terms.length === 0) return undefined;
  return translate(terms.length === 1 ? terms[0]! : { kind: 'and', terms });
}
