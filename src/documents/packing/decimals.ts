// Most measurements were once short decimals. Scaled by a power of ten they are small whole numbers.
import { POWERS_OF_TEN } from '../../model/decimal.ts';
import type { ByteReader, ByteWriter } from './bytes.ts';
import { packHalves, unpackHalves } from './halves.ts';
import { INTEGER_LIMIT, packIntegers, unpackIntegers } from './integers.ts';
import { scratch } from './scratch.ts';

const DIGITS = 31;
/** The decimals went through a 32-bit float. */
export const SINGLE = 32;
const HAS_CORRECTIONS = 64;
const HAS_EXCEPTIONS = 128;

/** Arithmetic leaves a sum this many doubles from a decimal, at most; one further off is an exception. */
const MAX_CORRECTION = 1024;
/** A value counts as a decimal if it is this near one, relative to its size, and too short to be so by chance. */
const NEAR = 2 ** -45;
const NEAR_LIMIT = 2 ** 41;
const SAMPLES = 16;
const BITS_PER_DIGIT = Math.log2(10);
const BITS_PER_EXCEPTION = 72;
/** In place of a count of digits, for a value that is no decimal. */
export const NO_DIGITS = POWERS_OF_TEN.length;

const integersOf = scratch();
const correctionsOf = scratch();
const votes = new Int32Array(NO_DIGITS + 1);
const pair = new DataView(new ArrayBuffer(16));

/** Math.round branches, and ties do not matter here. */
function nearest(value: number): number {
  return Math.floor(value + 0.5);
}

function digitsOf(value: number, isSingle: boolean): number {
  for (let digits = 0; digits < NO_DIGITS; digits++) {
    const scaled = value * POWERS_OF_TEN[digits]!;
    const size = Math.abs(scaled);
    if (!(size < INTEGER_LIMIT - 1)) break;
    const decimal = nearest(scaled) / POWERS_OF_TEN[digits]!;
    if ((isSingle ? Math.fround(decimal) : decimal) === value) return digits;
    if (!isSingle && size < NEAR_LIMIT && Math.abs(scaled - nearest(scaled)) < size * NEAR) return digits;
  }
  return NO_DIGITS;
}

/** The digits after the point that suit a sample of the values best, or NO_DIGITS if most are no decimals. */
export function chooseDigits(values: ArrayLike<number>, isSingle: boolean): number {
  const size = Math.min(values.length, SAMPLES);
  for (let n = 0; n < size; n++) votes[digitsOf(values[((n * values.length) / size) | 0]!, isSingle)]!++;
  let best = NO_DIGITS;
  let bestBits = Infinity;
  for (let digits = 0, misses = size; digits <= NO_DIGITS; digits++) {
    misses -= votes[digits]!;
    votes[digits] = 0;
    const bits = size * digits * BITS_PER_DIGIT + misses * BITS_PER_EXCEPTION;
    if (misses * 2 > size || bits >= bestBits) continue;
    best = digits;
    bestBits = bits;
  }
  return best;
}

/** How far the bit pattern of `to` is from that of `from`; exact while that is small. */
function doublesBetween(from: number, to: number): number {
  pair.setFloat64(0, from);
  pair.setFloat64(8, to);
  return (pair.getUint32(8) - pair.getUint32(0)) * 2 ** 32 + (pair.getUint32(12) - pair.getUint32(4));
}

function corrected(value: number, doubles: number): number {
  pair.setFloat64(0, value);
  const low = pair.getUint32(4) + doubles;
  pair.setUint32(0, pair.getUint32(0) + Math.floor(low / 2 ** 32));
  pair.setUint32(4, low);
  return pair.getFloat64(0);
}

/** Scales values from `from` on, up to the first that does not come back exactly, and gives its index. */
function scaleExact(values: Float64Array, from: number, scale: number, isSingle: boolean, out: Float64Array): number {
  for (let n = from; n < values.length; n++) {
    const value = values[n]!;
    const whole = nearest(value * scale);
    const decimal = isSingle ? Math.fround(whole / scale) : whole / scale;
    if (decimal !== value || Math.abs(whole) >= INTEGER_LIMIT || Object.is(value, -0)) return n;
    out[n] = whole;
  }
  return values.length;
}

/** `form` is the count of digits, plus SINGLE or not. Gives the indexes of the values that had to be written whole. */
export function packDecimals(writer: ByteWriter, values: Float64Array, form: number): number[] {
  const count = values.length;
  const scale = POWERS_OF_TEN[form & DIGITS]!;
  const isSingle = (form & SINGLE) !== 0;
  const integers = integersOf(count);
  const exceptions: number[] = [];
  let corrections: Float64Array | undefined;
  for (let n = 0; (n = scaleExact(values, n, scale, isSingle, integers)) < count; n++) {
    const whole = nearest(values[n]! * scale);
    const correction = doublesBetween(whole / scale, values[n]!);
    if (!isSingle && Math.abs(whole) < INTEGER_LIMIT && Math.abs(correction) <= MAX_CORRECTION) {
      integers[n] = whole;
      (corrections ??= correctionsOf(count).fill(0, 0, count))[n] = correction;
    } else {
      // Repeating the neighbour costs the least.
      integers[n] = n > 0 ? integers[n - 1]! : 0;
      exceptions.push(n);
    }
  }
  writer.u8(form | (corrections ? HAS_CORRECTIONS : 0) | (exceptions.length > 0 ? HAS_EXCEPTIONS : 0));
  packIntegers(writer, integers, count);
  if (corrections) packIntegers(writer, corrections, count);
  if (exceptions.length > 0) packExceptions(writer, values, exceptions);
  return exceptions;
}

function packExceptions(writer: ByteWriter, values: Float64Array, indexes: readonly number[]): void {
  writer.varint(indexes.length);
  const places = integersOf(indexes.length);
  places.set(indexes);
  packIntegers(writer, places, indexes.length);
  packHalves(writer, values, indexes);
}

function unpackExceptions(reader: ByteReader, out: Float64Array): void {
  const count = reader.varint();
  if (count > out.length) throw new RangeError(`a column of ${out.length} has ${count} exceptions`);
  const places = integersOf(count);
  unpackIntegers(reader, places, count);
  unpackHalves(reader, out, places.subarray(0, count));
}

export function unpackDecimals(reader: ByteReader, out: Float64Array, form: number): void {
  const count = out.length;
  const scale = POWERS_OF_TEN[form & DIGITS];
  if (scale === undefined) throw new RangeError(`a column has the unknown form ${form}`);
  unpackIntegers(reader, out, count, scale);
  if (form & SINGLE) for (let n = 0; n < count; n++) out[n] = Math.fround(out[n]!);
  if (form & HAS_CORRECTIONS) {
    const corrections = correctionsOf(count);
    unpackIntegers(reader, corrections, count);
    for (let n = 0; n < count; n++) if (corrections[n] !== 0) out[n] = corrected(out[n]!, corrections[n]!);
  }
  if (form & HAS_EXCEPTIONS) unpackExceptions(reader, out);
}
