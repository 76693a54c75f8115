import type { Measurement, Series } from '../engine/catalog.ts';
import type { Database } from '../engine/database.ts';
import type { FieldType } from '../model/batch.ts';
import { compareText } from '../model/compare.ts';
import type { Range } from '../model/range.ts';
import type { Tags } from '../model/series-key.ts';
import { readEach } from '../query/batches.ts';
import { Caveats } from '../query/caveats.ts';
import { isTagKey, selectGroups, selectSeries, tagKeys, tagValue } from '../query/select.ts';
import { UTC } from '../time/zone.ts';
import { type Context, invalid, openDatabase, openPolicies } from './context.ts';
import { leavesOf } from './plan/expression.ts';
import { filterOf } from './plan/filter.ts';
import { groupKeysOf } from './plan/grouping.ts';
import { measurementsNamed, type StoredSource, tagsOf } from './plan/sources.ts';
import { isBounded, splitCondition, TIME } from './plan/time-range.ts';
import type { Expression, MeasurementSource, Paging, SchemaSubject, ShowSchema } from './syntax/ast.ts';
import type { Listing } from './table.ts';

/** The series of one measurement that a statement matches, from every retention policy that it names. */
interface Match {
  readonly name: string;
  readonly tags: Tags;
  readonly parts: (StoredSource & { readonly series: readonly Series[] })[];
}

/** The measurements that `sources` name, or all of them. Without a policy, every policy of the database is searched. */
export async function storedSources(
  context: Context,
  scope: 'read' | 'admin',
  database: string | undefined,
  sources: readonly MeasurementSource[],
): Promise<StoredSource[]> {
  const found = new Map<Measurement, StoredSource>();
  for (const source of sources.length > 0 ? sources : [undefined]) {
    const named = { database: source?.database ?? database, policy: source?.policy };
    const policies = named.policy
      ? [await openDatabase(context, scope, named)]
      : await openPolicies(context, scope, named.database);
    for (const db of policies) {
      for (const measurement of measurementsNamed(db, source?.name)) found.set(measurement, { db, measurement });
    }
  }
  return [...found.values()];
}

async function withDataIn(db: Database, all: readonly Series[], range: Range, context: Context): Promise<Series[]> {
  const found = await readEach({ db, signal: context.signal, caveats: new Caveats() }, all, (reader, series) =>
    series.fields.some(
      (field) =>
        (reader.neighbour(series, field, range.start, 'from')?.time ?? Infinity) < range.end ||
        reader.sealed(series, field, range).length > 0,
    ),
  );
  return all.filter((_, n) => found[n]);
}

const AFFIRMED = new Map<string, '=' | '=~'>([
  ['!=', '='],
  ['!~', '=~'],
]);

/**
 * SHOW MEASUREMENTS puts each comparison to a measurement as a whole, as InfluxDB does: `=` asks whether one of the
 * tag's values matches, `!=` whether none does, and without the tag it meets neither.
 */
function meetsAsWhole(source: StoredSource, series: ReadonlySet<Series>, term: Expression): boolean {
  if ('terms' in term) {
    const meets = (each: Expression): boolean => meetsAsWhole(source, series, each);
    return term.kind === 'and' ? term.terms.every(meets) : term.terms.some(meets);
  }
  const { db, measurement } = source;
  const keys = leavesOf(term)
    .map(({ name }) => name)
    .filter((name) => name !== '_name');
  const hasKeys = (each: Series): boolean => series.has(each) && keys.every((key) => tagValue(db, each, key));
  if (term.kind === 'binary' && AFFIRMED.has(term.operator)) {
    return (
      series.values().some(hasKeys) &&
      !meetsAsWhole(source, series, { ...term, operator: AFFIRMED.get(term.operator)! })
    );
  }
  return selectSeries(db, measurement, filterOf(db, undefined, [term])).some(hasKeys);
}

async function matchesOf(statement: ShowSchema, context: Context): Promise<Match[]> {
  const sources = await storedSources(context, 'read', statement.database, statement.sources);
  const { range, terms } = splitCondition(statement.where, UTC, context.now);
  const keys = groupKeysOf(statement.groupBy, () => tagsOf(sources));
  const matches = new Map<string, Match>();
  const names = terms
    .flatMap(leavesOf)
    .map(({ name }) => name)
    .filter((name) => name !== '_name');
  const isOnlyField = (name: string): boolean =>
    sources.some(({ measurement }) => measurement.fields.has(name)) &&
    !sources.some(({ db, measurement }) => isTagKey(db, measurement, name));
  if (terms.some((term) => leavesOf(term).includes(TIME)) || names.some(isOnlyField)) {
    throw invalid('SHOW takes conditions on tags and one time range, not on fields');
  }
  if (names.includes('_tagKey')) throw invalid('_tagKey is not supported: choose the keys with WITH KEY');
  const asksWhole = statement.subject === 'measurements' && !statement.cardinality && terms.length > 0;
  for (const source of sources) {
    const { db, measurement } = source;
    const filter = asksWhole ? undefined : filterOf(db, undefined, terms);
    for (const { tags, series: all } of selectGroups(db, measurement, filter, keys)) {
      const series = isBounded(range) ? await withDataIn(db, all, range, context) : all;
      if (series.length === 0) continue;
      if (asksWhole && !meetsAsWhole(source, new Set(series), { kind: 'and', terms })) continue;
      const id = [measurement.name, ...keys.map((key) => tags[key])].join('\n');
      matches
        .getOrInsertComputed(id, () => ({ name: measurement.name, tags, parts: [] }))
        .parts.push({ db, measurement, series });
    }
  }
  return [...matches].toSorted(([a], [b]) => compareText(a, b)).map(([, match]) => match);
}

function sortedOnce(texts: readonly string[]): string[] {
  return [...new Set(texts)].toSorted();
}

function keysOf({ parts }: Match, { keys }: ShowSchema): string[] {
  const isWanted = (key: string): boolean =>
    !keys || ('kind' in keys.among ? keys.among.pattern.test(key) : keys.among.includes(key)) !== keys.negated;
  const present = parts.flatMap(({ db, measurement, series }) =>
    tagKeys(db, measurement).filter((key) => isWanted(key) && series.some((each) => tagValue(db, each, key))),
  );
  return sortedOnce(present);
}

function valuesOf({ parts }: Match, key: string): string[] {
  const values = parts.flatMap(({ db, measurement, series }) =>
    isTagKey(db, measurement, key) ? series.map((each) => tagValue(db, each, key)) : [],
  );
  return sortedOnce(values).filter((value) => value !== '');
}

function fieldsOf({ parts }: Match): [string, FieldType][] {
  const fields = new Map(
    parts.flatMap(({ measurement }) => [...measurement.fields].map((field) => [field.join('\n'), field])),
  );
  return [...fields].toSorted(([a], [b]) => compareText(a, b)).map(([, field]) => field);
}

const SUBJECTS: Record<SchemaSubject, { columns: string[]; rows(match: Match, statement: ShowSchema): string[][] }> = {
  measurements: { columns: ['name'], rows: ({ name }) => [[name]] },
  series: {
    columns: ['key'],
    rows: ({ parts }) => sortedOnce(parts.flatMap(({ series }) => series.map(({ key }) => key))).map((key) => [key]),
  },
  'field keys': { columns: ['fieldKey', 'fieldType'], rows: fieldsOf },
  'tag keys': { columns: ['tagKey'], rows: (match, statement) => keysOf(match, statement).map((key) => [key]) },
  'tag values': {
    columns: ['key', 'value'],
    rows: (match, statement) =>
      keysOf(match, statement).flatMap((key) => valuesOf(match, key).map((value) => [key, value])),
  },
};

function paged<Item>(items: readonly Item[], { limit, offset }: Paging): Item[] {
  return items.slice(offset, limit ? offset + limit : undefined);
}

function cardinalities(statement: ShowSchema, matches: readonly Match[]): Listing[] {
  const { subject, cardinality, sources, where, groupBy, limit, offset } = statement;
  const counts = matches.map((match) => {
    const rows = SUBJECTS[subject].rows(match, statement);
    return new Set(rows.map((row) => (subject === 'tag values' ? row[1] : row[0]))).size;
  });
  const total = counts.reduce((sum, count) => sum + count, 0);
  const isWhole = sources.length === 0 && !where && groupBy.length === 0 && !limit && !offset;
  if ((subject === 'series' || subject === 'measurements') && cardinality === 'estimated' && isWhole) {
    return [{ columns: ['cardinality estimation'], values: [[total]] }];
  }
  if (subject === 'measurements' && groupBy.length === 0)
    return total ? [{ columns: ['count'], values: [[total]] }] : [];
  return matches.map(({ name, tags }, n) => ({
    name,
    tags,
    columns: ['count'],
    values: counts[n] ? [[counts[n]]] : [],
  }));
}

export async function showSchema(statement: ShowSchema, context: Context): Promise<Listing[]> {
  const { subject } = statement;
  const { columns } = SUBJECTS[subject];
  const matches = await matchesOf(statement, context);
  const rowsOf = (match: Match): string[][] => SUBJECTS[subject].rows(match, statement);
  let listings: Listing[];
  if (statement.cardinality) listings = cardinalities(statement, matches);
  else if (subject === 'measurements') listings = [{ name: subject, columns, values: matches.flatMap(rowsOf) }];
  else if (subject === 'series') listings = [{ columns, values: matches.flatMap(rowsOf) }];
  else listings = matches.map((match) => ({ name: match.name, columns, values: rowsOf(match) }));
  const shown = listings.map((listing) => ({ ...listing, values: paged(listing.values, statement) }));
  return paged(
    shown.filter(({ values }) => values.length > 0),
    statement.seriesPaging,
  );
}
