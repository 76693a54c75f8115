import { z, type ZodType } from 'zod';
import { schemaProblem } from '../app/schema-problem.ts';
import { InputError } from '../model/errors.ts';

const WORDINGS = {
  parameter: { key: 'parameter', whole: 'The parameters' },
  body: { key: 'key', whole: 'The body' },
} as const;

/** Makes an object schema refuse unknown keys, unless it says what to do with them. */
export function strictly(schema: ZodType = z.object({})): ZodType {
  return schema instanceof z.ZodObject && !schema.def.catchall ? schema.strict() : schema;
}

export function validate<T>(schema: ZodType<T>, value: unknown, part: keyof typeof WORDINGS): T {
  const parsed = schema.safeParse(value);
  if (parsed.success) return parsed.data;
  throw new InputError(`bad_${part}`, schemaProblem(schema, value, WORDINGS[part]));
}
