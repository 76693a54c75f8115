// Reads the values and times of lines in the window. Reasons for refusal use InfluxDB's words where it has the rule.
import type { FieldType } from '../../model/batch.ts';
import { POWERS_OF_TEN } from '../../model/decimal.ts';
import { quote } from '../../model/errors.ts';
import { LIMITS } from '../../model/limits.ts';
import { isValidTime } from '../../model/range.ts';
import { HOUR, MINUTE, MS, SECOND } from '../../time/units.ts';
import { longDecimal } from './long-decimal.ts';
import { sameBytes, SHARED, textAt } from './memory.ts';
import * as syntax from './syntax.ts';

const { COMMA, DOT, MINUS, NEWLINE, QUOTE, RETURN, SPACE, ZERO } = syntax;
const { BYTES, ROWS, WORDS } = SHARED;
const SCALES = POWERS_OF_TEN;

export type Precision = 'ns' | 'us' | 'ms' | 's' | 'm' | 'h';
const MICROS_IN = { ns: 1, us: 1, ms: MS, s: SECOND, m: MINUTE, h: HOUR };

/** Given in place of a position; the scanner's `reason` says why. */
export const FAILED = -1;

const LETTER_I = 0x69;
const EXACT_LIMIT = 2 ** 53;
const FLOAT = /^-?(\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?$/i;
const BOOLEANS = new Map(
  ['t', 'T', 'true', 'True', 'TRUE', 'f', 'F', 'false', 'False', 'FALSE'].map((word) => [
    wordCode(Buffer.from(word), 0, word.length),
    Number(/^t/i.test(word)),
  ]),
);

/** A word of up to six bytes as a number, which is quicker to make than a string. */
function wordCode(bytes: Uint8Array, at: number, end: number): number {
  let code = 1;
  while (at < end) code = code * 256 + bytes[at++]!;
  return code;
}

function endsValue(byte: number): boolean {
  return byte === COMMA || byte === SPACE || byte === NEWLINE;
}

function isDigit(byte: number): boolean {
  return byte >= ZERO && byte <= ZERO + 9;
}

function digitsEnd(at: number): number {
  // A byte is a digit if its high half is 3, before and after adding 6.
  for (; ; at += 4) {
    const word = WORDS.getInt32(at, true);
    if (((word & 0xf0f0f0f0) | (((word + 0x06060606) & 0xf0f0f0f0) >>> 4)) !== 0x33333333) break;
  }
  while (isDigit(BYTES[at]!)) at++;
  return at;
}

/** Exact below 2^53. */
function digitsValue(at: number, end: number): number {
  let value = 0;
  for (; at + 4 <= end; at += 4) {
    const digits = WORDS.getInt32(at, true) & 0x0f0f0f0f;
    const pairs = Math.imul(digits, 10) + (digits >> 8);
    value = value * 10_000 + ((pairs & 255) * 100 + ((pairs >> 16) & 255));
  }
  for (; at < end; at++) value = value * 10 + (BYTES[at]! - ZERO);
  return value;
}

/** Each method takes a position in the window, and gives the position after what it read, or FAILED. */
export class Scanner {
  reason = '';
  windowSize = 0;
  /** Where the key of the field that is being read starts. */
  keyStart = 0;
  /** Of the last value. */
  type: FieldType = 'float';
  readonly texts: string[] = [];
  /** Of the last timestamp: whole microseconds, and the nanoseconds after them. */
  time = 0.5;
  nanos = 0;
  private timeAt = 0;
  private timeLength = 0;
  private readonly unit: number;
  private readonly finerDigits: number;

  constructor(precision: Precision) {
    this.unit = MICROS_IN[precision];
    this.finerDigits = precision === 'ns' ? 3 : 0;
  }

  enterWindow(size: number): void {
    this.windowSize = size;
    this.timeLength = 0;
  }

  fail(reason: string): number {
    this.reason = reason;
    return FAILED;
  }

  /** Reads a field's value into ROWS. The fast path is a plain decimal that one exact division rounds correctly. */
  value(start: number, slot: number): number {
    let at = start;
    let byte = BYTES[at]!;
    const isNegative = byte === MINUS;
    if (isNegative) byte = BYTES[++at]!;
    if (!isDigit(byte)) return this.otherValue(start, slot);
    let whole = 0;
    for (; isDigit(byte); byte = BYTES[++at]!) whole = whole * 10 + (byte - ZERO);
    let decimals = 0;
    this.type = 'float';
    if (byte === DOT) {
      const point = ++at;
      for (byte = BYTES[at]!; isDigit(byte); byte = BYTES[++at]!) whole = whole * 10 + (byte - ZERO);
      decimals = at - point;
    } else if (byte === LETTER_I && (whole > 0 || !isNegative)) {
      this.type = 'integer';
      byte = BYTES[++at]!;
    }
    if (!endsValue(byte) || decimals >= SCALES.length) return this.otherValue(start, slot);
    if (whole >= EXACT_LIMIT) return this.longValue(start, at, decimals, slot);
    ROWS[slot] = (isNegative ? -whole : whole) / SCALES[decimals]!;
    return at;
  }

  /** Reads a timestamp and what follows it, and gives the position of the newline. */
  timestamp(start: number): number {
    // Lines often share a time.
    if (this.timeLength > 0 && sameBytes(start, this.timeAt, this.timeLength)) return start + this.timeLength - 1;
    this.timeLength = 0;
    const first = BYTES[start] === MINUS ? start + 1 : start;
    const end = digitsEnd(first);
    let at = end;
    while (BYTES[at] === SPACE) at++;
    if (BYTES[at] === RETURN && BYTES[at + 1] === NEWLINE) at++;
    if (end === first || BYTES[at] !== NEWLINE) return this.fail(at > end ? 'point is invalid' : 'bad timestamp');

    const split = Math.max(first, end - this.finerDigits);
    const time = digitsValue(first, split) * this.unit;
    const nanos = digitsValue(split, end) | 0;
    this.time = first === start ? time : 0 - time - (nanos > 0 ? 1 : 0);
    this.nanos = first === start ? nanos : (1000 - nanos) % 1000;
    if (!isValidTime(this.time)) return this.fail('time outside range: the years 1685 to 2254. Check the precision');
    this.timeAt = start;
    this.timeLength = at + 1 - start;
    return at;
  }

  private failField(problem: string): number {
    const key = BYTES.toString('utf8', this.keyStart, syntax.nameEnd(BYTES, this.keyStart, syntax.EQUALS));
    return this.fail(`field ${quote(key)} ${problem}`);
  }

  private longValue(start: number, end: number, decimals: number, slot: number): number {
    const isNegative = BYTES[start] === MINUS;
    const size =
      this.type === 'float' ? longDecimal(BYTES, isNegative ? start + 1 : start, end, SCALES[decimals]!) : NaN;
    ROWS[slot] = isNegative ? -size : size;
    return Number.isNaN(size) ? this.otherValue(start, slot) : end;
  }

  private otherValue(start: number, slot: number): number {
    if (BYTES[start] === QUOTE) return this.string(start + 1, slot);
    let end = syntax.valueEnd(BYTES, start);
    if (BYTES[end] === NEWLINE && BYTES[end - 1] === RETURN) end--;
    if (end === start) return this.fail('missing field value');
    const truth = end - start <= 'false'.length ? BOOLEANS.get(wordCode(BYTES, start, end)) : undefined;
    if (truth !== undefined) {
      this.type = 'boolean';
      ROWS[slot] = truth;
      return end;
    }
    const word = BYTES.toString('latin1', start, end);
    if (FLOAT.test(word)) {
      this.type = 'float';
      return Number.isFinite((ROWS[slot] = Number(word))) ? end : this.fail('invalid float');
    }
    if (/^(-?\d+i|\d+u)$/.test(word)) return this.integer(word.slice(0, -1), slot, end);
    if (/^[-.\d]+e[-+]?$/i.test(word)) return this.fail('invalid float');
    return this.fail(/^[-.\dn]/i.test(word) ? 'invalid number' : 'invalid boolean');
  }

  private integer(digits: string, slot: number, end: number): number {
    const value = Number(digits) + 0;
    this.type = 'integer';
    ROWS[slot] = value;
    if (Math.abs(value) < EXACT_LIMIT || (Math.abs(value) === EXACT_LIMIT && digits.endsWith('2'))) return end;
    return this.failField(
      `is the integer ${quote(digits)}, past 2^53, and would lose digits. Send a float or a string`,
    );
  }

  private string(start: number, slot: number): number {
    const end = syntax.stringEnd(BYTES, start, this.windowSize);
    if (end === this.windowSize) return this.fail('unbalanced quotes');
    const raw = textAt(start, end);
    if (raw === undefined) return this.failField('is not valid UTF-8. Send the lines as UTF-8');
    const text = raw.includes('\\') ? raw.replace(/\\(["\\])/g, '$1') : raw;
    if (end - start - (raw.length - text.length) > LIMITS.textBytes) {
      return this.failField(`is past the limit of ${LIMITS.textBytes} bytes`);
    }
    this.type = 'string';
    ROWS[slot] = this.texts.push(text) - 1;
    return end + 1;
  }
}
