import { randomUUID } from 'node:crypto';
import { InputError, messageOf, VarveError } from '../model/errors.ts';
import { tooDeep } from '../model/json.ts';
import { LIMITS } from '../model/limits.ts';

const [QUOTE, BACKSLASH, COMMA] = Buffer.from('"\\,');
const [OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT] = Buffer.from('[]{}');
/** Objects and lists cost several times the memory of a number. */
const CONTAINER_WEIGHT = 3;

/** Refuses what `JSON.parse` would spend too much memory on, before it runs. */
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
      if (++depth > LIMITS.nesting) throw tooDeep();
    } else if (byte === CLOSE_LIST || byte === CLOSE_OBJECT) {
      depth--;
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
