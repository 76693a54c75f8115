import type { Database } from '../engine/database.ts';
import type { OutputField, Plan, Recipe, Row } from '../flows/definition.ts';
import type { FlowParts } from '../flows/run.ts';
import { checkedSeriesName, checkedShape, type FieldType } from '../model/batch.ts';
import { ALL_TIME } from '../model/range.ts';
import { resultType } from '../query/evaluate.ts';
import { type Aggregate, type OutputColumn, SUMMARY_AGGREGATES } from '../query/model.ts';
import { UTC } from '../time/zone.ts';
import { allPolicies, type Context, invalid, openDatabase } from './context.ts';
import { accepts, computationOf, type Transform } from './plan/calls.ts';
import { checkArity, columnFormula, compile, leavesOf } from './plan/expression.ts';
import { columnNames, expandFields } from './plan/fields.ts';
import { intervalOf } from './plan/grouping.ts';
import { columnsOf } from './plan/sources.ts';
import { transformer } from './run/transforms.ts';
import type { Call, CreateContinuousQuery, DropContinuousQuery, MeasurementSource, Ref, Select } from './syntax/ast.ts';
import { parseStatements } from './syntax/parse.ts';
import { isNull, type Listing } from './table.ts';
import { translateClauses } from './translate.ts';

/** Those that mean the same in InfluxQL as in the query model. */
const FUNCTIONS: readonly string[] = [...SUMMARY_AGGREGATES, 'median'];
/** These work on the rows of one of those, and look back a known number of them. */
const TRANSFORMS = ['derivative', 'non_negative_derivative', 'difference', 'non_negative_difference', 'moving_average'];
/** Each is looked up whenever a window is worked out. */
const MAX_ROWS_AVERAGED = 1000;
const KEEPS_INTEGERS = new Set(['sum', 'min', 'max', 'spread']);

function unsupported(what: string, remedy = ''): Error {
  return invalid(`${what} is not supported in a continuous query${remedy && `; ${remedy}`}`);
}

/** The aggregate itself, or the one inside a transform. */
function aggregateOf(leaf: Ref | Call): Ref | Call {
  const inner = leaf.kind === 'call' && TRANSFORMS.includes(leaf.name) ? leaf.args[0] : undefined;
  return inner?.kind === 'call' || inner?.kind === 'ref' ? inner : leaf;
}

function transformOf(leaf: Ref | Call, { groupBy }: Select): Transform | undefined {
  const inner = aggregateOf(leaf);
  if (inner === leaf || leaf.kind === 'ref') return undefined;
  // A window with one point has no deviation, so the rows before one cannot be found from the points.
  if (inner.name === 'stddev') throw unsupported(`${leaf.name}(stddev())`, 'chain two continuous queries');
  const anyField: Call = { ...(inner as Call), args: [{ kind: 'ref', name: '', cast: undefined }] };
  const [transform] = computationOf(
    { ...leaf, args: leaf.args.with(0, anyField) },
    { interval: intervalOf(groupBy, UTC, 0), isInherited: false, input: () => ({ index: 0, type: 'float' }) },
  ).transforms;
  if (rowsBefore(transform) < MAX_ROWS_AVERAGED) return transform;
  throw unsupported(`an average of more than ${MAX_ROWS_AVERAGED} rows`, 'use a flow with a window');
}

function rowsBefore(transform: Transform | undefined): number {
  return transform?.name === 'moving_average' ? transform.parameter - 1 : Number(transform !== undefined);
}

/** What becomes of a column of the query before the expressions read it. */
interface Finish {
  /** Without a fill, InfluxQL has no count where there are no points. */
  readonly dropsZero: boolean;
  readonly transform: Transform | undefined;
}

function followerOf(finishes: readonly Finish[]): (time: number, row: Row) => Row {
  const steps = finishes.map(({ transform }) => transform && transformer([transform], 0));
  return (time, row) =>
    row.map((cell, n) => {
      if (cell === 0 && finishes[n]!.dropsZero) return undefined;
      return steps[n] ? steps[n]({ times: [time], columns: [[cell as number]] }).columns[0]![0] : cell;
    });
}

function checkLeaf(leaf: Ref | Call): void {
  if (leaf.kind === 'ref') throw unsupported(`the field ${leaf.name} without an aggregate`, `use last(${leaf.name})`);
  if (!FUNCTIONS.includes(leaf.name)) {
    const others = 'a flow made with PUT /api/v1/flows also has percentiles, increase and integral';
    throw unsupported(`${leaf.name}()`, `use ${FUNCTIONS.join(', ')}, or ${TRANSFORMS.join(', ')} of one; ${others}`);
  }
  checkArity(leaf, 1);
  const [argument] = leaf.args;
  if (argument!.kind === 'call') throw unsupported(`${leaf.name}(${argument!.name}())`);
  if (!['ref', 'wildcard', 'regex'].includes(argument!.kind))
    throw invalid(`expected field argument in ${leaf.name}()`);
}

/** Refuses what a flow cannot keep right, and gives the sources. */
function checkSelect(select: Select): MeasurementSource[] {
  const { fields, sources, into, seriesPaging } = select;
  if (!into) throw invalid('a continuous query needs INTO');
  if (into.name !== undefined) checkedSeriesName(into.name, {});
  if (select.limit || select.offset) throw unsupported('LIMIT or OFFSET');
  if (seriesPaging.limit || seriesPaging.offset) throw unsupported('SLIMIT or SOFFSET');
  if ('reach' in select.fill && select.fill.reach) throw unsupported('a fill with a limit', 'use a flow with maxGap');
  for (const { expression, alias } of fields) {
    const leaves = leavesOf(expression);
    if (leaves.length === 0) throw unsupported('a column without an aggregate', 'use one such as mean(*)');
    for (const leaf of leaves) {
      checkLeaf(aggregateOf(leaf));
      transformOf(leaf, select);
    }
    if (alias) checkedShape([alias], ['float']);
  }
  expandFields(fields, () => []);
  const named = sources.filter((source) => source.kind === 'measurement');
  if (named.length < sources.length) throw unsupported('a subquery', 'chain two continuous queries');
  if (into.name !== undefined && (named.length > 1 || typeof named[0]!.name !== 'string')) {
    throw unsupported('writing several measurements into one', 'use :MEASUREMENT');
  }
  return named;
}

/** As in InfluxDB, a condition on time is ignored, and empty buckets have no row unless they are filled. */
function clausesOf(select: Select, db: Database, measurement: string): ReturnType<typeof translateClauses> {
  const clauses = translateClauses(select, db, measurement, 0);
  if (!clauses.grid) throw invalid('a continuous query needs GROUP BY time(...)');
  return { ...clauses, range: ALL_TIME, fill: clauses.fill === 'null' ? 'none' : clauses.fill };
}

function planOf(select: Select, db: Database, name: string): Plan {
  const measurement = db.catalog.measurements.get(name)!;
  const clauses = clausesOf(select, db, name);
  const fields = expandFields(select.fields, () => columnsOf([{ db, measurement }], clauses.groupBy ?? []));
  const names = columnNames(fields);
  const columns: OutputColumn[] = [];
  const finishes: Finish[] = [];
  const outputs = fields.map(({ expression }, n): OutputField => {
    const formula = compile(expression, (outer) => {
      const [leaf, transform] = [aggregateOf(outer), transformOf(outer, select)];
      const field = ((leaf as Call).args[0] as Ref).name;
      const type = measurement.fields.get(field) ?? 'float';
      if (!accepts(leaf.name, type)) throw invalid(`unsupported ${leaf.name} iterator type: ${field} is a ${type}`);
      const aggregate = leaf.name as Aggregate;
      const place = columns.push({ field, aggregate, name: String(columns.length) }) - 1;
      const reduced = type === 'integer' && KEEPS_INTEGERS.has(aggregate) ? type : resultType(aggregate, type);
      finishes.push({ dropsZero: aggregate === 'count' && clauses.fill === 'none', transform });
      if (!transform) return columnFormula(place, reduced);
      if (!accepts(outer.name, reduced))
        throw invalid(`unsupported ${outer.name} iterator type: ${field} is a ${type}`);
      return columnFormula(place, transform.name.endsWith('difference') ? reduced : 'float');
    });
    return {
      name: names[n]!,
      type: formula.type as FieldType,
      valueOf(row) {
        if (formula.column !== undefined) return row[formula.column];
        const value = formula.at(
          row.map((cell) => [typeof cell === 'string' ? cell : Number(cell ?? NaN)]),
          0,
        );
        return isNull(value) ? undefined : value;
      },
    };
  });
  return {
    query: { ...clauses, columns },
    outputs,
    passThrough: [],
    canLoseValues: fields.some(({ expression }) => expression.kind !== 'call' || !FUNCTIONS.includes(expression.name)),
    rowsBefore: Math.max(0, ...finishes.map(({ transform }) => rowsBefore(transform))),
    follower: finishes.some(({ dropsZero, transform }) => dropsZero || transform)
      ? () => followerOf(finishes)
      : undefined,
  };
}

/** What the flow of a stored CREATE CONTINUOUS QUERY does. */
export function continuousRecipe(statement: string): Recipe {
  const { select } = parseStatements(statement)[0] as CreateContinuousQuery;
  const sources = checkSelect(select).map(({ name }) => name);
  const names = sources.filter((name) => typeof name === 'string');
  return {
    names,
    hasPattern: names.length < sources.length,
    reads: (measurement) =>
      sources.some((name) => (typeof name === 'string' ? name === measurement : name.pattern.test(measurement))),
    timing: (db) => clausesOf(select, db, ''),
    plan: (db, measurement) => planOf(select, db, measurement),
  };
}

async function continuousQueries({ flows }: Context, on: string): Promise<(FlowParts & { statement: string })[]> {
  return (await flows.list()).flatMap(({ parts }) => {
    const { source } = parts.definition;
    return 'statement' in source && source.on === on ? { ...parts, statement: source.statement } : [];
  });
}

export async function createContinuousQuery(statement: CreateContinuousQuery, context: Context): Promise<void> {
  const { name, database: on, select, text } = statement;
  const inside = { ...context, database: on, policy: undefined };
  await openDatabase(inside, 'admin', { database: on, policy: undefined });
  const [db, ...others] = await Promise.all(checkSelect(select).map((source) => openDatabase(inside, 'admin', source)));
  if (others.some((other) => other !== db)) throw unsupported('reading several databases or retention policies');
  const target = await openDatabase(inside, 'admin', select.into!);
  // The text is read again at every start, when no parameters are at hand.
  const recipe = continuousRecipe(text);
  recipe.timing(db!);
  for (const input of recipe.names) if (db!.catalog.measurements.has(input)) recipe.plan(db!, input);
  const existing = (await continuousQueries(context, on)).find((query) => query.name === name);
  if (existing?.statement === text) return;
  const isTaken = (await context.flows.list()).some(({ parts }) => parts.db === db && parts.name === name);
  if (existing || isTaken) throw invalid('continuous query already exists');
  await context.flows.put(db!, name, { source: { statement: text, on }, into: select.into!.name ?? null }, target);
}

export async function dropContinuousQuery({ name, database }: DropContinuousQuery, context: Context): Promise<void> {
  context.authorize('admin', database);
  const query = (await continuousQueries(context, database)).find((other) => other.name === name);
  if (!query) return;
  context.authorize('admin', query.db.name);
  await context.flows.remove(query);
}

export async function showContinuousQueries(context: Context): Promise<Listing[]> {
  const all = await allPolicies(context);
  const visible = [...new Set(all.map(({ base }) => base))].filter((base) => context.may('read', base));
  return Promise.all(
    visible.map(async (base) => ({
      name: base,
      columns: ['name', 'query'],
      values: (await continuousQueries(context, base)).map(({ name, statement }) => [name, statement]),
    })),
  );
}
