import type { ByteReader, ByteWriter } from './bytes.ts';

/** The most bits that fit a 32-bit word wherever in a byte they start. */
export const WORD_BITS = 24;
const WORD_RANGE = 2 ** WORD_BITS;

export const POWERS_OF_TWO = Float64Array.from({ length: 64 }, (_, power) => Number(1n << BigInt(power)));

/** How many bits a whole number from 0 to 2^53 takes. */
export function bitLength(value: number): number {
  return value < 2 ** 32 ? 32 - Math.clz32(value) : 64 - Math.clz32(value / 2 ** 32);
}

/** Appends bits to a ByteWriter, lowest first. Nothing else may write there before `finish`. */
export class BitWriter {
  private readonly view: DataView;
  private at: number;
  private pending = 0;
  private pendingBits = 0;

  constructor(
    private readonly writer: ByteWriter,
    mostBits: number,
  ) {
    this.view = writer.reserve(Math.ceil(mostBits / 8) + 4);
    this.at = writer.length;
  }

  /** At most WORD_BITS. Storing a whole word every time is cheaper than asking whether a byte is full. */
  put(value: number, width: number): void {
    const word = this.pending | (value << this.pendingBits);
    const bits = this.pendingBits + width;
    this.view.setInt32(this.at, word, true);
    this.at += bits >> 3;
    this.pending = word >> (bits & ~7);
    this.pendingBits = bits & 7;
  }

  putWide(value: number, width: number): void {
    for (; width > WORD_BITS; width -= WORD_BITS) {
      this.put(value & (WORD_RANGE - 1), WORD_BITS);
      value = Math.floor(value / WORD_RANGE);
    }
    this.put(value | 0, width);
  }

  /** Pads to a whole byte. */
  finish(): void {
    this.writer.length = this.at + (this.pendingBits > 0 ? 1 : 0);
  }
}

/** Reads bits from a ByteReader's place on. Bits past the end read as zero, and make `finish` throw. */
export class BitReader {
  private readonly view: DataView;
  private readonly start: number;
  private readonly end: number;

  constructor(private readonly reader: ByteReader) {
    this.view = reader.view;
    this.start = reader.at;
    this.end = reader.source.length;
  }

  /** A word whose lowest WORD_BITS are the bits from `position` on. */
  wordAt(position: number): number {
    const at = this.start + (position >> 3);
    return (at + 4 <= this.end ? this.view.getInt32(at, true) : this.lastWord(at)) >> (position & 7);
  }

  wideAt(position: number, width: number): number {
    let value = 0;
    let weight = 1;
    for (; width > WORD_BITS; width -= WORD_BITS, position += WORD_BITS, weight *= WORD_RANGE) {
      value += (this.wordAt(position) & (WORD_RANGE - 1)) * weight;
    }
    return value + (this.wordAt(position) & ((1 << width) - 1)) * weight;
  }

  /** Moves the ByteReader past the `position` bits that were read. */
  finish(position: number): void {
    this.reader.skip((position + 7) >> 3);
  }

  private lastWord(at: number): number {
    let word = 0;
    for (let byte = this.end - 1; byte >= at; byte--) word = (word << 8) | this.view.getUint8(byte);
    return word;
  }
}
