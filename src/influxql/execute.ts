import { type Context, invalid } from './context.ts';
import { createContinuousQuery, dropContinuousQuery, showContinuousQueries } from './continuous.ts';
import { alterPolicy, createDatabase, createPolicy, drop, showDatabases, showPolicies } from './databases.ts';
import { planSelect } from './plan/plan.ts';
import { remove } from './remove.ts';
import { selectInto } from './run/into.ts';
import { runSelect } from './run/select.ts';
import { showSchema } from './show.ts';
import type { Statement } from './syntax/ast.ts';
import type { Answer } from './table.ts';

export function changesData(statement: Statement): boolean {
  if (statement.kind === 'select') return statement.into !== undefined;
  return statement.kind !== 'unsupported' && !statement.kind.startsWith('show');
}

/** Runs one statement, which checks the caller's rights on every database that it touches. */
export async function execute(statement: Statement, context: Context): Promise<Answer | void> {
  switch (statement.kind) {
    case 'select': {
      const plan = await planSelect(statement, context);
      return statement.into ? selectInto(plan, statement.into, context) : runSelect(plan, context);
    }
    case 'show schema':
      return showSchema(statement, context);
    case 'show databases':
      return showDatabases(context);
    case 'show policies':
      return showPolicies(statement.database, context);
    case 'delete':
    case 'drop series':
    case 'drop measurement':
      return remove(statement, context);
    case 'create database':
      return createDatabase(statement.name, statement.options, context);
    case 'create policy':
      return createPolicy(statement, context);
    case 'alter policy':
      return alterPolicy(statement, context);
    case 'drop database':
      return drop(statement.name, undefined, context);
    case 'drop policy':
      return drop(statement.database, statement.name, context);
    case 'create continuous query':
      return createContinuousQuery(statement, context);
    case 'drop continuous query':
      return dropContinuousQuery(statement, context);
    case 'show continuous queries':
      return showContinuousQueries(context);
    default:
      throw invalid(`${statement.name} is not supported`);
  }
}
