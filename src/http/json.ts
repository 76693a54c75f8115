import { randomUUID } from 'node:crypto';
import { InputError, messageOf, quote, VarveError } from '../model/errors.ts';
import { LIMITS } from '../model/limits.ts';

const [QUOTE, BACKSLASH, COMMA, ZERO, NINE] = Buffer.from('"\\,09');
const [OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT] = Buffer.from('[]{}');
const NUMBER_PARTS = new Set(Buffer.from('.eE+-'));
/** Every integer with this many digits is a double. */
const SAFE_DIGITS = 15;
/** Objects and lists cost several times the memory of a number. */
const CONTAINER_WEIGHT = 3;

const isDigit = (byte: number): boolean => byte >= ZERO! && byte <= NINE!;

/** A large double printed in full, such as 10000000000000000000, loses nothing and passes. */
function checkInteger(text: string): void {
  const value = Number(text);
  if (!/^\d+$/.test(text) || String(value) === text) return;
  if (Number.isFinite(value) && BigInt(value) === BigInt(text)) return;
  const remedy = 'Send it as a string, or with a decimal point to have it rounded.';
  throw new InputError('bad_number', `The integer ${quote(text)} is past 2^53 and would lose digits. ${remedy}`);
}

/** Refuses what `JSON.parse` would round, or spend too much memory on, before it runs. */
function checkJson(bytes: Buffer, maxItems: number): void {
  let depth = 0;
  let items = 0;
  for (let at = 0; at < bytes.length; at++) {
    const byte = bytes[at]!;
    if (byte === QUOTE) {
      while (++at < bytes.length && bytes[at] !== QUOTE) if (bytes[at] === BACKSLASH) at++;
    } else if (byte === COMMA) {
      items++;
    } else if (byte === OPEN_LIST || byte === OPEN_OBJECT) {
      items += CONTAINER_WEIGHT;
      if (++depth > LIMITS.nesting) {
        throw new InputError('too_deep', `The JSON is past the nesting limit of ${LIMITS.nesting} levels. Flatten it.`);
      }
    } else if (byte === CLOSE_LIST || byte === CLOSE_OBJECT) {
      depth--;
    } else if (isDigit(byte)) {
      const start = at;
      while (at + 1 < bytes.length && (isDigit(bytes[at + 1]!) || NUMBER_PARTS.has(bytes[at + 1]!))) at++;
      if (at - start >= SAFE_DIGITS) checkInteger(bytes.toString('latin1', start, at + 1));
    }
  }
  if (items > maxItems) {
    throw new VarveError(413, 'too_many_items', `The JSON is past the limit of ${maxItems} items. Send it in parts.`);
  }
}

const utf8 = new TextDecoder('utf-8', { fatal: true });

export function parseJson(bytes: Buffer, maxItems: number = LIMITS.jsonItems): unknown {
  checkJson(bytes, maxItems);
  try {
    return JSON.parse(utf8.decode(bytes));
  } catch (error) {
    throw new InputError('bad_json', `The body is not valid JSON in UTF-8: ${messageOf(error)}.`);
  }
}

function holdsNegativeZero(value: unknown): boolean {
  if (typeof value !== 'object' || value === null) return Object.is(value, -0);
  return (Array.isArray(value) ? value : Object.values(value)).some(holdsNegativeZero);
}

/** `JSON.stringify`, except that -0 keeps its sign. */
export function stringifyJson(value: unknown): string {
  if (!holdsNegativeZero(value)) return JSON.stringify(value);
  const marker = randomUUID();
  const marked = JSON.stringify(value, (_key, item: unknown) => (Object.is(item, -0) ? marker : item));
  return marked.replaceAll(`"${marker}"`, '-0.0');
}
