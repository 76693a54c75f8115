import { z } from 'zod';
import type { Measurement } from '../engine/catalog.ts';
import type { Database } from '../engine/database.ts';
import type { FieldValue } from '../model/batch.ts';
import { InputError, messageOf, NotFoundError, quote } from '../model/errors.ts';
import { isObject } from '../model/json.ts';
import { LIMITS } from '../model/limits.ts';
import { choices } from './lookup.ts';
import type { Filter } from './model.ts';
import { PatternCompiler } from './patterns.ts';
import { isTagKey, tagKeys } from './select.ts';

type JsonObject = Readonly<Record<string, unknown>>;
type Test = (value: FieldValue) => boolean;

interface Scope {
  readonly db: Database;
  readonly measurement: Measurement;
  readonly patterns: PatternCompiler;
}

const COMPARISONS = new Map<string, (a: FieldValue, b: FieldValue) => boolean>([
  ['gt', (a, b) => a > b],
  ['gte', (a, b) => a >= b],
  ['lt', (a, b) => a < b],
  ['lte', (a, b) => a <= b],
]);

/** Any object, as it is. Zod's records drop the key `__proto__`, and a filter without it would match more. */
export const JsonObject = z.custom<JsonObject>(isObject, 'Expected an object').meta({ type: 'object' });

export const Where = JsonObject.meta({ type: 'object', description: 'For each tag: a value, a list or an operator' });
export type Where = JsonObject;

function refuse(key: string, given: unknown, remedy: string): never {
  throw new InputError('bad_where', `The condition ${quote(given)} on ${quote(key)} cannot be used. ${remedy}`);
}

function valuesOf(key: string, given: unknown): FieldValue[] {
  const values: unknown[] = Array.isArray(given) ? given : [given];
  if (values.some((value) => typeof value === 'object')) refuse(key, given, 'Give a value or a list of values.');
  return values as FieldValue[];
}

function patternTest(patterns: PatternCompiler, key: string, pattern: unknown): Test {
  if (typeof pattern !== 'string' || pattern.length > LIMITS.patternChars) {
    refuse(key, pattern, `Give a regular expression as a text of at most ${LIMITS.patternChars} characters.`);
  }
  try {
    const compiled = patterns.compile(pattern);
    return (value) => compiled.matcher(String(value)).find();
  } catch (error) {
    return refuse(key, pattern, `As a regular expression of RE2 it fails: ${messageOf(error)}.`);
  }
}

/** The test of an operator other than `eq` and `not`. A text is compared with a number as a number. */
function operatorTest(patterns: PatternCompiler, key: string, operator: string, operand: unknown): Test {
  if (operator === 'matches') return patternTest(patterns, key, operand);
  const compare = COMPARISONS.get(operator);
  if (!compare) refuse(key, operator, choices(['eq', 'not', 'matches', ...COMPARISONS.keys()]));
  if (typeof operand !== 'number' && typeof operand !== 'string') refuse(key, operand, 'Compare with one value.');
  return (value) => value !== '' && compare(value, operand);
}

function tagFilter(patterns: PatternCompiler, key: string, operator: string, operand: unknown): Filter {
  if (operator === 'not') return { kind: 'not', filter: tagFilter(patterns, key, 'eq', operand) };
  if (operator === 'eq') return { kind: 'tag', key, values: valuesOf(key, operand).map(String) };
  return {
    kind: 'tagTest',
    key,
    id: JSON.stringify({ [operator]: operand }),
    test: operatorTest(patterns, key, operator, operand),
  };
}

/** A point that lacks the field meets no condition on it. */
function fieldFilter(
  { measurement: { fields }, patterns }: Scope,
  key: string,
  operator: string,
  operand: unknown,
): Filter {
  const type = fields.get(key)!.replace(/float|integer/, 'number');
  const values = new Set(valuesOf(key, operand));
  if (operator !== 'matches' && [...values].some((value) => typeof value !== type)) {
    refuse(key, operand, `That field holds a ${type}, so compare it with one.`);
  }
  const test: Test =
    operator === 'eq' || operator === 'not'
      ? (value) => values.has(value) === (operator === 'eq')
      : operatorTest(patterns, key, operator, operand);
  return { kind: 'row', fields: [key], test: ([value]) => value !== undefined && test(value) };
}

function allOf(filters: Filter[]): Filter {
  return filters.length === 1 ? filters[0]! : { kind: 'and', filters };
}

export function unknownTag(db: Database, measurement: Measurement, key: string): NotFoundError {
  const cause = `The measurement ${quote(measurement.name)} has no tag or device attribute ${quote(key)}`;
  return new NotFoundError('unknown_tag', `${cause}. ${choices(tagKeys(db, measurement))}`);
}

function parseWhere(scope: Scope, where: JsonObject, depth: number): Filter {
  const { db, measurement, patterns } = scope;
  if (depth > LIMITS.nesting) {
    throw new InputError('too_deep', `"where" is nested past the limit of ${LIMITS.nesting} levels. Flatten it.`);
  }
  const filters = Object.entries(where).map(([key, given]): Filter => {
    const isTag = isTagKey(db, measurement, key);
    const isName = isTag || measurement.fields.has(key);
    const holdsFilters = Array.isArray(given) && given.every(isObject) && (given.length > 0 || !isName);
    if ((key === 'or' || key === 'and') && holdsFilters) {
      return { kind: key, filters: given.map((part) => parseWhere(scope, part, depth + 1)) };
    }
    if (key === 'not' && !isName && isObject(given)) {
      return { kind: 'not', filter: parseWhere(scope, given, depth + 1) };
    }
    if (!isName) throw unknownTag(db, measurement, key);
    const conditions = isObject(given) ? Object.entries(given) : [['eq', given] as const];
    if (conditions.length === 0) refuse(key, given, 'Give a value, a list, or an operator such as {"not": "a"}.');
    return allOf(
      conditions.map(([operator, operand]) =>
        isTag ? tagFilter(patterns, key, operator, operand) : fieldFilter(scope, key, operator, operand),
      ),
    );
  });
  return allOf(filters);
}

function countConditions(filter: Filter): number {
  if (filter.kind === 'not') return countConditions(filter.filter);
  return 'filters' in filter ? filter.filters.reduce((sum, part) => sum + countConditions(part), 0) || 1 : 1;
}

/** Reads the JSON form of a filter. A name is a tag or device attribute if there is one, else a field. */
export function toFilter(db: Database, measurement: Measurement, where: Where | undefined): Filter | undefined {
  const filter = where && parseWhere({ db, measurement, patterns: new PatternCompiler() }, where, 1);
  const count = filter ? countConditions(filter) : 0;
  if (count <= LIMITS.conditions) return filter;
  const cause = `"where" has ${count} conditions, past the limit of ${LIMITS.conditions}`;
  throw new InputError('too_many_conditions', `${cause}. Give a tag's values as one list.`);
}
