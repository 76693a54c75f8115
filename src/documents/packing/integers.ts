// Columns of whole numbers: as they are or as differences, less a base, over a common step, in the cheapest coding.
import { bitLength, BitReader, BitWriter } from './bits.ts';
import type { ByteReader, ByteWriter } from './bytes.ts';
import { packEntropy, unpackEntropy } from './entropy.ts';
import { scratch } from './scratch.ts';

/** Numbers stay below this, so that differences of their differences are exact. */
export const INTEGER_LIMIT = 2 ** 50;

const CONSTANT = 0;
const FIXED = 1;
const ENTROPY = 2;
const SPARSE = 3;
const CODING = 3;
const HAS_DELTAS = 4;
const HAS_BASE = 8;
const HAS_STEP = 16;

/** Below this, a table of code lengths costs more than it saves. */
const LEAST_FOR_ENTROPY = 32;
/** From this share of one value on, listing the others beats a code, which takes at least a bit a value. */
const SPARSE_SHARE = 0.75;
const SAMPLES = 31;

const sample = new Float64Array(SAMPLES);
const skipsOf = scratch();
const othersOf = scratch();

/** The median of a few values from all over a long column, or of five from a short one. */
function roughMedian(values: Float64Array, count: number): number {
  const size = Math.min(count, SAMPLES, 5 + 2 * (count >> 6));
  for (let n = 0; n < size; n++) {
    const value = values[(((n + 0.5) * count) / size) | 0]!;
    let at = n;
    for (; at > 0 && sample[at - 1]! > value; at--) sample[at] = sample[at - 1]!;
    sample[at] = value;
  }
  return sample[size >> 1]!;
}

/** Whether a sample of the values lies closer to its neighbours than to the middle, by more than the first value costs. */
function prefersDeltas(values: Float64Array, count: number): boolean {
  if (count < 3) return false;
  const middle = roughMedian(values, count);
  const stride = (count >> 6) | 1;
  const slope = Math.trunc((values[count - 1]! - values[0]!) / (count - 1));
  let saved = 0;
  for (let n = 1; n < count; n += stride) {
    saved += bitLength(Math.abs(values[n]! - middle)) - bitLength(Math.abs(values[n]! - values[n - 1]! - slope));
  }
  return saved * stride > 8;
}

function greatestDivisor(a: number, b: number): number {
  if (b === 0) return a;
  // The remainder of doubles is a slow library call.
  return greatestDivisor(b, a < 2 ** 31 && b < 2 ** 31 ? (a | 0) % (b | 0) : a % b);
}

/** The greatest number that divides every value's distance from `base`. */
function commonStep(values: Float64Array, count: number, base: number): number {
  let step = 0;
  for (let n = 0; n < count && step !== 1; n++) {
    const distance = Math.abs(values[n]! - base);
    if (distance !== 0 && !Number.isInteger(distance / step)) step = greatestDivisor(distance, step);
  }
  return step;
}

/** How many values equal `usual`, or 0 if under half of a sample do. */
function countUsual(values: Float64Array, count: number, usual: number): number {
  let sampled = 0;
  for (let n = 0; n < 16; n++) if (values[(n * count) >> 4] === usual) sampled++;
  if (sampled < 8) return 0;
  let found = 0;
  for (let n = 0; n < count; n++) if (values[n] === usual) found++;
  return found;
}

function writeHeader(writer: ByteWriter, flags: number, first: number, base: number, step: number): void {
  writer.u8(flags | (base === 0 ? 0 : HAS_BASE) | (step === 1 ? 0 : HAS_STEP));
  if (flags & HAS_DELTAS) writer.signedVarint(first);
  if (base !== 0) writer.signedVarint(base);
  if (step !== 1) writer.varint(step);
}

function packSparse(writer: ByteWriter, values: Float64Array, count: number, usual: number): void {
  const skips = skipsOf(count);
  const others = othersOf(count);
  let found = 0;
  for (let n = 0, next = 0; n < count; n++) {
    if (values[n] === usual) continue;
    skips[found] = n - next;
    others[found++] = values[n]! - usual;
    next = n + 1;
  }
  writer.varint(found);
  packResiduals(writer, skips, found, 0, 0, false);
  packResiduals(writer, others, found, 0, 0, false);
}

function unpackSparse(reader: ByteReader, out: Float64Array, count: number): void {
  const found = reader.varint();
  if (found > count) throw new RangeError(`a column of ${count} lists ${found} values`);
  const skips = skipsOf(found);
  const others = othersOf(found);
  unpackIntegers(reader, skips, found);
  unpackIntegers(reader, others, found);
  out.fill(0, 0, count);
  for (let n = 0, at = -1; n < found; n++) out[(at += skips[n]! + 1)] = others[n]!;
}

function packFixed(writer: ByteWriter, values: Float64Array, count: number, least: number, width: number): void {
  writer.u8(width);
  const stream = new BitWriter(writer, count * width);
  for (let n = 0; n < count; n++) stream.putWide(values[n]! - least, width);
  stream.finish();
}

function unpackFixed(reader: ByteReader, out: Float64Array, count: number): void {
  const width = reader.u8();
  const stream = new BitReader(reader);
  for (let n = 0; n < count; n++) out[n] = stream.wideAt(n * width, width);
  stream.finish(count * width);
}

function packResiduals(
  writer: ByteWriter,
  values: Float64Array,
  count: number,
  flags: number,
  first: number,
  mayBeSparse: boolean,
): void {
  const middle = roughMedian(values, count);
  let least = values[0]!;
  let most = least;
  for (let n = 0; n < count; n++) {
    const value = values[n]!;
    if (value < least) least = value;
    if (value > most) most = value;
  }
  if (least === most) return writeHeader(writer, flags | CONSTANT, first, middle, 1);

  const step = commonStep(values, count, middle);
  const width = bitLength((most - least) / step);
  const usual = mayBeSparse ? countUsual(values, count, middle) : 0;
  if (usual >= count * SPARSE_SHARE && usual * width > 48) {
    writeHeader(writer, flags | SPARSE, first, middle, 1);
    return packSparse(writer, values, count, middle);
  }
  // From here on, values are counted in steps from `origin`.
  const origin = step === 1 ? 0 : middle;
  if (step !== 1) for (let n = 0; n < count; n++) values[n] = (values[n]! - origin) / step;
  if (count >= LEAST_FOR_ENTROPY) {
    const start = writer.length;
    // Differences mostly centre on zero, which a sample only comes near.
    const base = step === 1 && flags & HAS_DELTAS && straddlesZero(values, count) ? 0 : middle;
    writeHeader(writer, flags | ENTROPY, first, base, step);
    if (packEntropy(writer, values, count, base - origin, count * width)) return;
    writer.length = start;
  }
  writeHeader(writer, flags | FIXED, first, least, step);
  packFixed(writer, values, count, (least - origin) / step, width);
}

/** Whether the first values lie about evenly on both sides of zero. */
function straddlesZero(values: Float64Array, count: number): boolean {
  const size = Math.min(count, 64);
  let balance = 0;
  for (let n = 0; n < size; n++) balance += Math.sign(values[n]!);
  return Math.abs(balance) < size / 3;
}

/** Packs the first `count` values, at least one, each whole and within ±INTEGER_LIMIT. Overwrites them. */
export function packIntegers(writer: ByteWriter, values: Float64Array, count: number): void {
  if (!prefersDeltas(values, count)) return packResiduals(writer, values, count, 0, 0, true);
  const first = values[0]!;
  for (let n = 1; n < count; n++) values[n - 1] = values[n]! - values[n - 1]!;
  packResiduals(writer, values, count - 1, HAS_DELTAS, first, true);
}

/** Fills the first `count` places of `out`, dividing by `scale` on the way, which saves decimals a pass. */
export function unpackIntegers(reader: ByteReader, out: Float64Array, count: number, scale = 1): void {
  const flags = reader.u8();
  const first = flags & HAS_DELTAS ? reader.signedVarint() : 0;
  const base = flags & HAS_BASE ? reader.signedVarint() : 0;
  const step = flags & HAS_STEP ? reader.varint() : 1;
  const residuals = flags & HAS_DELTAS ? count - 1 : count;
  const coding = flags & CODING;
  if (coding === ENTROPY) unpackEntropy(reader, out, residuals);
  else if (coding === FIXED) unpackFixed(reader, out, residuals);
  else if (coding === SPARSE) unpackSparse(reader, out, residuals);
  else out.fill(0, 0, residuals);

  if (flags & HAS_DELTAS) addUp(out, count, first, base, step, scale);
  else for (let n = 0; n < count; n++) out[n] = (base + out[n]! * step) / scale;
}

/** Turns `count - 1` differences, each `base` and so many steps, into `count` running sums over `scale`. */
export function addUp(
  out: Float64Array,
  count: number,
  first: number,
  base: number,
  step: number,
  scale: number,
): void {
  // Adding zero tells the compiler that the sum is a number, or it would allocate each one.
  let sum = first + 0;
  for (let n = 0; n < count; n++) {
    const delta = base + out[n]! * step;
    out[n] = sum / scale;
    sum += delta;
  }
}
