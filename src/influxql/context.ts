import type { Database } from '../engine/database.ts';
import type { Engine } from '../engine/engine.ts';
import type { Flows } from '../flows/flows.ts';
import { InputError, NotFoundError } from '../model/errors.ts';
import type { Qualified } from './syntax/ast.ts';

type Scope = 'read' | 'write' | 'admin';

/** What a statement runs against. `database` and `policy` are the request's defaults. */
export interface Context extends Qualified {
  readonly engine: Engine;
  readonly flows: Flows;
  /** One reading of the clock for the whole request. */
  readonly now: number;
  readonly signal: AbortSignal;
  may(scope: Scope, database?: string): boolean;
  authorize(scope: Scope, database?: string): void;
  /** These go into the `messages` of the running statement. */
  readonly warnings: Set<string>;
}

/** A statement that parses but cannot be run. */
export function invalid(message: string): InputError {
  return new InputError('bad_statement', message);
}

export function databaseName(context: Context, named: string | undefined): string {
  return named ?? context.database ?? 'default';
}

function unknownDatabase(context: Context, named: string | undefined): NotFoundError {
  const name = named ?? context.database;
  return new NotFoundError(
    'unknown_database',
    name === undefined ? 'database name required' : `database not found: ${name}`,
  );
}

/** Every retention policy of every database, oldest first, as InfluxDB lists them. */
export async function allPolicies({ engine }: Context): Promise<Database[]> {
  return (await engine.databases()).toSorted((a, b) => a.id - b.id);
}

/** Each retention policy of a database, oldest first; none if there is no such database. */
export async function policiesOf(context: Context, name: string): Promise<Database[]> {
  return (await allPolicies(context)).filter(({ base }) => base === name);
}

/** Like `policiesOf`, for a database that must exist and that the caller must have `scope` on. */
export async function openPolicies(context: Context, scope: Scope, named: string | undefined): Promise<Database[]> {
  const name = databaseName(context, named);
  context.authorize(scope, name);
  const policies = await policiesOf(context, name);
  if (policies.length === 0) throw unknownDatabase(context, named);
  return policies;
}

/** Opens one retention policy for a caller who has `scope` on it, failing in InfluxDB's words. */
export async function openDatabase(context: Context, scope: Scope, named: Qualified): Promise<Database> {
  const base = databaseName(context, named.database);
  const policy = named.policy ?? (base === databaseName(context, undefined) ? context.policy : undefined);
  const name = policy ? `${base}/${policy}` : base;
  context.authorize(scope, name);
  try {
    return await context.engine.database(name);
  } catch (error) {
    if (!(error instanceof NotFoundError)) throw error;
    if ((await policiesOf(context, base)).length === 0) throw unknownDatabase(context, named.database);
    throw new NotFoundError(error.code, `retention policy not found: ${policy ?? 'the database has no default'}`);
  }
}
