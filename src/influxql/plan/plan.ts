import { UTC, Zone } from '../../time/zone.ts';
import { type Context, invalid, openDatabase } from '../context.ts';
import type { Call, Field, Fill, Ref, Select } from '../syntax/ast.ts';
import type { TableColumn } from '../table.ts';
import { type Computation, computationOf, isSelector } from './calls.ts';
import { columnFormula, compile, type Formula, leavesOf } from './expression.ts';
import { columnNames, expandFields, partingFields } from './fields.ts';
import { groupKeysOf, type Interval, intervalOf } from './grouping.ts';
import { columnsOf, measurementsNamed, type Source, tagsOf, typeOfRef } from './sources.ts';
import { type Condition, isTime, splitCondition } from './time-range.ts';

export interface PlanColumn extends TableColumn {
  /** Reads rows that hold a column for each computation, and then one for each input. */
  readonly formula: Formula;
  /** A tag that `top` or `bottom` parts by. */
  readonly isParting: boolean;
}

/** A SELECT that has been checked against the catalog. */
export interface Plan {
  readonly select: Select;
  readonly sources: readonly Source[];
  readonly zone: Zone;
  readonly condition: Condition;
  readonly interval: Interval | undefined;
  readonly groupKeys: readonly string[];
  readonly fill: Fill;
  readonly descending: boolean;
  /** The fields and tags that are read from the sources. */
  readonly inputs: readonly TableColumn[];
  readonly computations: readonly Computation[];
  /** Set where inputs are shown beside a lone selector. */
  readonly carriesInputs: boolean;
  readonly timeName: string;
  readonly columns: readonly PlanColumn[];
}

/** What a subquery takes from the statement around it. */
type Outer = Pick<Plan, 'interval' | 'descending'>;

function checkCombination(select: Select, computations: readonly Computation[], hasPlainNames: boolean): void {
  for (const { reduction, parameter, transforms } of computations) {
    if (reduction === 'distinct' && (computations.length > 1 || hasPlainNames)) {
      throw invalid('aggregate function distinct() cannot be combined with other functions or fields');
    }
    if (reduction !== 'top' && reduction !== 'bottom') continue;
    if (computations.length > 1)
      throw invalid(`selector function ${reduction}() cannot be combined with other functions`);
    if (select.limit && parameter > select.limit && transforms.length === 0) {
      const limits = `limit (${parameter}) in ${reduction} function can not be larger than the LIMIT (${select.limit})`;
      throw invalid(`${limits} in the select statement`);
    }
  }
  if (!hasPlainNames) return;
  if (!computations.every(isSelector)) throw invalid('mixing aggregate and non-aggregate queries is not supported');
  if (computations.length > 1) throw invalid('mixing multiple selector functions with tags or fields is not supported');
}

function checkWithoutCalls({ fill, groupBy }: Select, descending: boolean): void {
  if (groupBy.some(({ kind }) => kind === 'call')) throw invalid('GROUP BY requires at least one aggregate function');
  if (fill.kind === 'none' || fill.kind === 'linear' || (fill.kind === 'previous' && descending)) {
    throw invalid(`fill(${fill.kind}) must be used with a function`);
  }
}

/** The inputs, computations and columns that a statement's fields come to. */
function planFields(select: Select, written: readonly Field[], sources: readonly Source[], interval?: Interval) {
  const inputs: TableColumn[] = [];
  const inputIndexes = new Map<string, number>();
  const input = (ref: Ref) => {
    const type = typeOfRef(sources, ref);
    const key = `${type} ${ref.name}`;
    return { index: inputIndexes.getOrInsertComputed(key, () => inputs.push({ name: ref.name, type }) - 1), type };
  };
  const scope = { interval, input, isInherited: !select.groupBy.some(({ kind }) => kind === 'call') };
  const fields = written.flatMap((field) => [field, ...partingFields(field)]);
  const computations: Computation[] = [];
  const byText = new Map<string, number>();
  const byCall = new Map<Call, number>();
  let hasPlainNames = false;
  for (const { expression } of fields) {
    const leaves = leavesOf(expression);
    if (leaves.length === 0) throw invalid('field must contain at least one variable');
    for (const leaf of leaves) {
      if (isTime(leaf)) throw invalid('time cannot be used in an expression; elapsed() gives the time between points');
      if (leaf.kind === 'ref') hasPlainNames = true;
      else {
        const computation = computationOf(leaf, scope);
        const text = JSON.stringify(computation);
        byCall.set(
          leaf,
          byText.getOrInsertComputed(text, () => computations.push(computation) - 1),
        );
      }
    }
  }
  checkCombination(select, computations, hasPlainNames);
  const bind = (leaf: Ref | Call): Formula => {
    if (leaf.kind === 'call') return columnFormula(byCall.get(leaf)!, computations[byCall.get(leaf)!]!.type);
    const { index, type } = input(leaf);
    return columnFormula(computations.length + index, type);
  };
  const names = columnNames(fields);
  const own = new Set(written);
  const columns = fields.map((field, n): PlanColumn => {
    const formula = compile(field.expression, bind);
    return { name: names[n]!, type: formula.type, formula, isParting: !own.has(field) };
  });
  return { inputs, computations, columns, carriesInputs: hasPlainNames };
}

/** Opens the statement's databases, checking that the caller may read each, and resolves its names. */
export async function planSelect(select: Select, context: Context, outer?: Outer): Promise<Plan> {
  const zone = select.zone === undefined ? UTC : Zone.named(select.zone);
  const condition = splitCondition(select.where, zone, context.now);
  const interval = intervalOf(select.groupBy, zone, context.now) ?? outer?.interval;
  const descending = outer?.descending ?? select.order === 'desc';
  if (select.order && descending !== (select.order === 'desc')) {
    throw invalid('subqueries must be ordered in the same direction as the query itself');
  }
  if (outer && select.into) throw invalid('INTO is not supported in a subquery');

  const found = new Map<object, Source>();
  for (const source of select.sources) {
    if (source.kind === 'select') found.set(source, await planSelect(source, context, { interval, descending }));
    else {
      const db = await openDatabase(context, 'read', source);
      for (const measurement of measurementsNamed(db, source.name)) found.set(measurement, { db, measurement });
    }
  }

  const sources = [...found.values()];
  const groupKeys = groupKeysOf(select.groupBy, () => tagsOf(sources));
  const named = select.fields.filter(({ expression }) => !isTime(expression));
  if (named.length === 0) throw invalid('at least 1 non-time field must be queried');
  if ('reach' in select.fill && select.fill.reach && !interval)
    throw invalid('fill() with a duration needs GROUP BY time()');
  // As in InfluxDB, any wildcard in GROUP BY keeps all tags out of the fields' wildcards.
  const hidesTags = select.groupBy.some(({ kind }) => kind === 'wildcard' || kind === 'regex');
  let available: TableColumn[] | undefined;
  const fields = expandFields(named, () => (available ??= columnsOf(sources, hidesTags ? tagsOf(sources) : groupKeys)));
  const { inputs, computations, columns, carriesInputs } = planFields(select, fields, sources, interval);
  if (fields.length > 0 && computations.length === 0) checkWithoutCalls(select, descending);
  const timeName = select.fields.find(({ expression }) => isTime(expression))?.alias ?? 'time';
  // Rows of nulls mean nothing to the statement around a subquery, or to INTO.
  const fill = (outer || select.into) && select.fill.kind === 'null' ? ({ kind: 'none' } as const) : select.fill;
  // prettier-ignore
  return {
    select, sources, zone, condition, interval, groupKeys, fill, descending,
    inputs, computations, carriesInputs, timeName, columns,
  };
}
