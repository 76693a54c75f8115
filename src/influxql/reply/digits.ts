import { numberText } from '../../formats/results-number.ts';

/** The most bytes that a number takes. */
export const NUMBER_BYTES = 26;

const [ZERO, POINT, MINUS] = [0x30, 0x2e, 0x2d];
/** All that a double holds exactly. */
const POWERS_OF_TEN = Float64Array.from({ length: 23 }, (_, n) => Number(`1e${n}`));
/** By a double's biased exponent: half the distance to its neighbours. */
const HALF_GAPS = Float64Array.from({ length: 1100 }, (_, exponent) => 2 ** (exponent - 1076));
/** Cuts a double into halves whose products are exact (Dekker). */
const SPLITTER = 2 ** 27 + 1;
/** Far above the rounding in a distance, which is below 1e-7. */
const DOUBT = 1e-5;
const bits = new DataView(new ArrayBuffer(8));

/** Writes the last `count` digits of a 32-bit `value`, ending before `end`. */
function writeDigits(bytes: Uint8Array, end: number, value: number, count: number): void {
  for (let at = end - 1, rest = value | 0; at >= end - count; at--) {
    const next = (rest / 10) | 0;
    bytes[at] = ZERO + rest - next * 10;
    rest = next;
  }
}

function writeWhole(bytes: Uint8Array, at: number, value: number): number {
  const upper = value < 1e8 ? 0 : Math.floor(value / 1e8);
  const leading = upper || value;
  let count = 1;
  while (leading >= POWERS_OF_TEN[count]!) count++;
  writeDigits(bytes, (at += count), leading, count);
  if (upper) writeDigits(bytes, (at += 8), value - upper * 1e8, 8);
  return at;
}

function productError(a: number, b: number, product: number): number {
  const aHigh = a * SPLITTER - (a * SPLITTER - a);
  const bHigh = b * SPLITTER - (b * SPLITTER - b);
  return aHigh * bHigh - product + aHigh * (b - bHigh) + (a - aHigh) * bHigh + (a - aHigh) * (b - bHigh);
}

/**
 * Scales `value` exactly to 17 digits, and takes the nearest multiple of 100, 10 or 1 that still reads back as it.
 * Gives -1, having written nothing, where that is too close to call.
 */
function writeFraction(bytes: Uint8Array, at: number, value: number): number {
  bits.setFloat64(0, value);
  const exponent = bits.getUint16(0) >>> 4;
  let places = 16 - Math.floor((exponent - 1023) * Math.LOG10E * Math.LN2);
  if (value * POWERS_OF_TEN[places]! >= 1e17) places--;
  const scale = POWERS_OF_TEN[places]!;
  const scaled = value * scale;
  let upper = Math.floor(scaled / 1e8);
  const exact = scaled - upper * 1e8 + productError(value, scale, scaled);
  const reach = HALF_GAPS[exponent]! * scale;
  let lower = 0;
  for (let step = 100; step >= 1; step /= 10) {
    lower = Math.floor(exact / step + 0.5) * step;
    const distance = Math.abs(lower - exact);
    if (distance > reach + DOUBT) continue;
    if (distance > Math.min(reach, step / 2) - DOUBT) return -1;
    break;
  }
  const carry = Math.floor(lower / 1e8);
  upper += carry;
  lower -= carry * 1e8;

  at = writeWhole(bytes, at, Math.floor(value));
  bytes[at++] = POINT;
  if (places > 8) writeDigits(bytes, (at += places - 8), upper, places - 8);
  if (lower > 0) writeDigits(bytes, (at += Math.min(places, 8)), lower, Math.min(places, 8));
  while (bytes[at - 1] === ZERO) at--;
  return at;
}

/**
 * Writes what `numberText` gives for a finite number, and returns where it ends. Printing is most of a query's cost,
 * and this is several times quicker than making a string of each number.
 */
export function writeNumber(bytes: Buffer, at: number, value: number): number {
  const size = Math.abs(value);
  if (size < 1e15 ? size >= 1e-5 || Object.is(value, 0) : Number.isSafeInteger(size)) {
    const start = value < 0 ? at + 1 : at;
    bytes[at] = MINUS;
    const end = Number.isInteger(size) ? writeWhole(bytes, start, size) : writeFraction(bytes, start, size);
    if (end >= 0) return end;
  }
  return at + bytes.write(numberText(value), at, 'latin1');
}
