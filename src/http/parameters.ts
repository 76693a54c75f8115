import { z, type ZodType } from 'zod';
import { InputError, quote, VarveError } from '../model/errors.ts';
import { parseJson } from './json.ts';

/** Schemas for values that come as text in a URL. */
export const dbParameter = z.string().optional().describe('The database; `default` when left out');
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
