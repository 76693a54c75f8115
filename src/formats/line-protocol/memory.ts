// One fixed buffer holds a window onto the request and, after it, the spellings of the names seen so far. The compiler
// builds a fixed buffer's address and length into the code, newlines after the window end every scan without a test
// of position, and no request's buffer is kept. The system hands out its pages only as they are used.
import { isUtf8 } from 'node:buffer';
import { randomInt } from 'node:crypto';
import { LIMITS } from '../../model/limits.ts';

/** A line that starts in the first half ends inside the window, or is too long. */
export const WINDOW_BYTES = 2 * LIMITS.lineBytes + 8;
export const NAMES_START = WINDOW_BYTES + 8;
export const NAMES_END = NAMES_START + 48 * 2 ** 20;

const BYTES = Buffer.alloc(NAMES_END);
const WORDS = new DataView(BYTES.buffer);
/** The rows of one window. No value takes less than two bytes of a line. */
const ROWS = new Float64Array(WINDOW_BYTES / 2 + 4);

/** Take these into constants of your own module: the compiler builds in those, and not what is imported or exported. */
export const SHARED = { BYTES, WORDS, ROWS };

/** Copies bytes from `from` on into the window, and gives their count. */
export function fillWindow(bytes: Buffer, from: number): number {
  const size = Math.min(bytes.length - from, WINDOW_BYTES);
  BYTES.set(size === bytes.length ? bytes : bytes.subarray(from, from + size));
  // Two, since a backslash may stand before the first.
  BYTES[size] = BYTES[size + 1] = 0x0a;
  return size;
}

/** Compares at least two bytes, a word at a time; the last word overlaps the one before. */
export function sameBytes(a: number, b: number, length: number): boolean {
  if (length < 4) {
    return WORDS.getInt16(a, true) === WORDS.getInt16(b, true) && BYTES[a + length - 1] === BYTES[b + length - 1];
  }
  const last = length - 4;
  for (let n = 0; n < last; n += 4) if (WORDS.getInt32(a + n, true) !== WORDS.getInt32(b + n, true)) return false;
  return WORDS.getInt32(a + last, true) === WORDS.getInt32(b + last, true);
}

/** The first word from `at` on that holds a space or a control character. */
export function skipVisibleWords(at: number): number {
  for (; ; at += 4) {
    const word = WORDS.getInt32(at, true);
    if (((word - 0x21212121) & ~word & 0x80808080) !== 0) return at;
  }
}

const SEED = randomInt(2 ** 30);

function mix(hash: number, word: number): number {
  const product = Math.imul(hash ^ word, 0x9e3779b1);
  return product ^ (product >>> 15);
}

export function hashBytes(at: number, end: number, salt: number): number {
  let hash = mix(SEED, salt);
  for (; at + 4 <= end; at += 4) hash = mix(hash, WORDS.getInt32(at, true));
  for (; at < end; at++) hash = mix(hash, BYTES[at]!);
  return mix(hash, 0);
}

/** Undefined unless the bytes are valid UTF-8. */
export function textAt(at: number, end: number): string | undefined {
  const text = BYTES.toString('utf8', at, end);
  return text.includes('\ufffd') && !isUtf8(BYTES.subarray(at, end)) ? undefined : text;
}
