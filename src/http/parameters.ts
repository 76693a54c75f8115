import { z, type ZodType } from 'zod';
import type { Database } from '../engine/database.ts';
import { InputError, NotFoundError, quote, VarveError } from '../model/errors.ts';
import { DEFAULT_DATABASE } from './exchange.ts';
import { parseJson } from './json.ts';
import type { Call } from './route.ts';

/** Schemas for values that come as text in a URL. */
export const dbParameter = z.string().optional().describe('The database; `default` when left out');
export const dbOnly = z.object({ db: dbParameter });
export const tzParameter = z.string().optional().describe("The zone of times without an offset; else the database's");
export const flagParameter = z.stringbool({ error: 'give true or false' }).optional();

export function countParameter(max = Number.MAX_SAFE_INTEGER): ZodType<number | undefined> {
  const error = `give a whole number from 0${max < Number.MAX_SAFE_INTEGER ? ` to ${max}` : ''}`;
  const isCount = (text: string): boolean => /^\d+$/.test(text) && Number(text) <= max;
  return z.string().refine(isCount, error).transform(Number).optional();
}

export function jsonParameter(name: string, text: string | undefined): unknown {
  try {
    return text === undefined ? undefined : parseJson(Buffer.from(text));
  } catch (error) {
    if (!(error instanceof VarveError) || error.code !== 'bad_json') throw error;
    throw new InputError('bad_parameter', `The parameter "${name}" cannot be ${quote(text)}: give JSON.`);
  }
}

/** `undefined` for the default database before its first write: a list of what it holds is empty, not a mistake. */
export async function databaseToList(call: Call, name: string | undefined): Promise<Database | undefined> {
  try {
    return await call.database(name);
  } catch (error) {
    if (error instanceof NotFoundError && (name || DEFAULT_DATABASE) === DEFAULT_DATABASE) return undefined;
    throw error;
  }
}

/** The database may be named in the URL or in the body. */
export function databaseOf(call: Call<{ db?: string | undefined }, { db?: string | undefined }>): Promise<Database> {
  const [inQuery, inBody] = [call.query.db, call.body.db];
  if (inQuery === undefined || inBody === undefined || inQuery === inBody) return call.database(inBody ?? inQuery);
  throw new InputError(
    'bad_parameter',
    `"db" is ${quote(inQuery)} in the URL but ${quote(inBody)} in the body. Give one.`,
  );
}
