import { createHash } from 'node:crypto';

/** V8 hashes a longer string by its length alone, which makes a map of many such texts quadratic. */
const MAX_HASHED_CHARS = 16_383;

export type MapKey = string | bigint;

/** Stands for a caller's text as the key of a Map, however long it is. */
export function mapKeyOf(text: string): MapKey {
  if (text.length <= MAX_HASHED_CHARS) return text;
  return BigInt(`0x${createHash('sha256').update(text, 'utf16le').digest('hex')}`);
}
