import { InputError } from './errors.ts';
import { LIMITS } from './limits.ts';

/** An object in JSON's sense: neither null nor a list. */
export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export function tooDeep(): InputError {
  return new InputError('too_deep', `The JSON is past the nesting limit of ${LIMITS.nesting} levels. Flatten it.`);
}
