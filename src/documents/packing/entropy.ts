// Codes whole numbers that cluster around zero: a Huffman code for the class of each one's size, then its low bits.
import { bitLength, BitReader, BitWriter, POWERS_OF_TWO, WORD_BITS } from './bits.ts';
import type { ByteReader, ByteWriter } from './bytes.ts';
import { assignCodes, chooseLengths, MAX_CODE_BITS, SYMBOLS } from './huffman.ts';

/** Sizes below this are a class each; from here on there are two classes to a power of two. */
const EXACT_CLASSES = 8;
/** Below this, a number is handled in 32-bit arithmetic, and fits a word together with its code. */
const SMALL = 2 ** (WORD_BITS - MAX_CODE_BITS + 1);

const LOW_BITS = Uint8Array.from({ length: SYMBOLS }, (_, n) => (n < EXACT_CLASSES ? 0 : (n >> 1) - 2));
const CLASS_STARTS = Float64Array.from(LOW_BITS, (bits, n) => (bits ? (2 + (n & 1)) * POWERS_OF_TWO[bits]! : n));

const counts = new Int32Array(SYMBOLS);
const lengths = new Uint8Array(SYMBOLS);
const codes = new Int32Array(SYMBOLS);
/** By the next bits of the stream: the bits of code and low part together, the bits of the code, and the class. */
const table = new Int32Array(1 << MAX_CODE_BITS);

/** 0, -1, 1, -2, … become 0, 1, 2, 3, … */
function sizeOf(value: number): number {
  return value < 0 ? -2 * value - 1 : 2 * value;
}

function smallSizeOf(value: number): number {
  return (value << 1) ^ (value >> 31);
}

function classOf(size: number): number {
  if (size < EXACT_CLASSES) return size;
  const lowBits = bitLength(size) - 2;
  return 2 * lowBits + 2 + ((size / POWERS_OF_TWO[lowBits]!) | 0);
}

/** Spares the branch that `classOf` takes at random for small numbers. */
const FIRST_CLASSES = Uint8Array.from({ length: 4096 }, (_, size) => classOf(size));

function smallClassOf(size: number): number {
  return size < FIRST_CLASSES.length ? FIRST_CLASSES[size]! : FIRST_CLASSES[size >> 8]! + 16;
}

function countClasses(values: Float64Array, count: number, centre: number): void {
  counts.fill(0);
  for (let n = 0; n < count; n++) {
    const value = values[n]! - centre;
    counts[Math.abs(value) < SMALL ? smallClassOf(smallSizeOf(value | 0)) : classOf(sizeOf(value))]!++;
  }
}

function writeCodes(stream: BitWriter, values: Float64Array, count: number, centre: number): void {
  for (let n = 0; n < count; n++) {
    const value = values[n]! - centre;
    if (Math.abs(value) < SMALL) {
      const size = smallSizeOf(value | 0);
      const symbol = smallClassOf(size);
      const low = size & ((1 << LOW_BITS[symbol]!) - 1);
      stream.put(codes[symbol]! | (low << lengths[symbol]!), lengths[symbol]! + LOW_BITS[symbol]!);
    } else {
      const size = sizeOf(value);
      const symbol = classOf(size);
      stream.put(codes[symbol]!, lengths[symbol]!);
      stream.putWide(size - CLASS_STARTS[symbol]!, LOW_BITS[symbol]!);
    }
  }
}

/** Writes each value's distance from `centre`, at most 2^52. Writes nothing, and says so, if that takes over `mostBits`. */
export function packEntropy(
  writer: ByteWriter,
  values: Float64Array,
  count: number,
  centre: number,
  mostBits: number,
): boolean {
  countClasses(values, count, centre);
  let first = 0;
  let end = SYMBOLS;
  while (counts[first] === 0) first++;
  while (counts[end - 1] === 0) end--;
  chooseLengths(counts, end, lengths);
  let bits = 16;
  for (let symbol = first; symbol < end; symbol++) bits += 4 + counts[symbol]! * (lengths[symbol]! + LOW_BITS[symbol]!);
  if (bits > mostBits) return false;

  assignCodes(lengths, end, codes);
  writer.u8(first);
  writer.u8(end);
  const stream = new BitWriter(writer, bits);
  for (let symbol = first; symbol < end; symbol++) stream.put(lengths[symbol]!, 4);
  writeCodes(stream, values, count, centre);
  stream.finish();
  return true;
}

/** Gives the mask of the bits that index the table. */
function fillTable(first: number, end: number): number {
  const size = 1 << assignCodes(lengths, end, codes);
  table.fill(0, 0, size);
  for (let symbol = first; symbol < end; symbol++) {
    const length = lengths[symbol]!;
    if (length === 0) continue;
    const entry = (length + LOW_BITS[symbol]!) | (length << 8) | (symbol << 16);
    for (let at = codes[symbol]!; at < size; at += 1 << length) table[at] = entry;
  }
  return size - 1;
}

function readCodes(stream: BitReader, position: number, mask: number, out: Float64Array, count: number): number {
  for (let n = 0; n < count; n++) {
    const word = stream.wordAt(position);
    const entry = table[word & mask]!;
    const bits = entry & 255;
    const codeBits = (entry >> 8) & 255;
    const classStart = CLASS_STARTS[entry >> 16]!;
    if (bits <= WORD_BITS) {
      const size = (classStart | 0) + ((word & ((1 << bits) - 1)) >> codeBits);
      out[n] = (size >> 1) ^ -(size & 1);
    } else {
      const size = classStart + stream.wideAt(position + codeBits, bits - codeBits);
      out[n] = Math.ceil(size / 2) * (1 - 2 * (size & 1));
    }
    position = (position + bits) | 0;
  }
  return position;
}

/** Reads the distances from the centre. */
export function unpackEntropy(reader: ByteReader, out: Float64Array, count: number): void {
  const first = reader.u8();
  const end = reader.u8();
  if (end > SYMBOLS) throw new RangeError(`a column has ${end} classes`);
  const stream = new BitReader(reader);
  lengths.fill(0);
  for (let symbol = first; symbol < end; symbol++) lengths[symbol] = stream.wordAt(4 * (symbol - first)) & 15;
  stream.finish(readCodes(stream, 4 * (end - first), fillTable(first, end), out, count));
}
