/** A lone surrogate has no UTF-8 form. Text that holds one is written as this byte, which UTF-8 never uses, and UTF-16. */
const UTF16_MARK = 0xff;
const LONE_SURROGATE = /\p{Surrogate}/u;

export function viewOf(bytes: ArrayBufferView): DataView {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.byteLength);
}

export class ByteWriter {
  /** May be set back, to drop what was written since. */
  length = 0;
  private buffer = Buffer.allocUnsafe(256);
  private words = viewOf(this.buffer);

  reset(): void {
    this.length = 0;
  }

  /** Makes room for `count` bytes after `length`. The view holds until the next write. */
  reserve(count: number): DataView {
    if (this.length + count > this.buffer.length) {
      const grown = Buffer.allocUnsafe(Math.max(this.length + count, this.buffer.length * 2));
      this.buffer.copy(grown, 0, 0, this.length);
      this.buffer = grown;
      this.words = viewOf(grown);
    }
    return this.words;
  }

  u8(value: number): void {
    this.reserve(1).setUint8(this.length++, value);
  }

  /** A whole number from 0 to 2^53. */
  varint(value: number): void {
    if (!(value >= 0 && value <= 2 ** 53 && Number.isInteger(value))) throw new RangeError(`${value} is no varint`);
    const view = this.reserve(8);
    for (; value >= 128; value = Math.floor(value / 128)) view.setUint8(this.length++, value | 128);
    view.setUint8(this.length++, value);
  }

  /** A whole number within ±2^53. The sign sits in the first byte, as doubling so large a number would round it. */
  signedVarint(value: number): void {
    if (!Number.isInteger(value)) throw new RangeError(`${value} is no varint`);
    const size = value < 0 ? -value - 1 : value;
    this.u8((value < 0 ? 1 : 0) | ((size & 63) << 1) | (size >= 64 ? 128 : 0));
    if (size >= 64) this.varint(Math.floor(size / 64));
  }

  float64(value: number): void {
    this.reserve(8).setFloat64(this.length, value, true);
    this.length += 8;
  }

  text(text: string): void {
    const size = Buffer.byteLength(text);
    const encoding = size > text.length && LONE_SURROGATE.test(text) ? 'utf16le' : 'utf8';
    if (encoding === 'utf8') {
      this.varint(size);
    } else {
      this.varint(1 + 2 * text.length);
      this.u8(UTF16_MARK);
    }
    this.reserve(Math.max(size, 2 * text.length));
    this.length += this.buffer.write(text, this.length, encoding);
  }

  bytes(bytes: Uint8Array): void {
    this.reserve(bytes.length);
    this.buffer.set(bytes, this.length);
    this.length += bytes.length;
  }

  /** One thing was written two ways, from `first` and from `second` on. Drops the longer. */
  keepShorter(first: number, second: number): void {
    const size = this.length - second;
    if (size < second - first) this.buffer.copyWithin(first, second, this.length);
    this.length = Math.min(second, first + size);
  }

  /** What was written, until the next write. */
  view(): Uint8Array {
    return this.buffer.subarray(0, this.length);
  }

  /** A copy of what was written, in a buffer of its own. */
  finish(): Uint8Array {
    return new Uint8Array(this.view());
  }
}

/** Reads what ByteWriter wrote, and throws a RangeError rather than read past the end. */
export class ByteReader {
  private madeView: DataView | undefined;

  constructor(
    readonly source: Uint8Array,
    public at = 0,
  ) {}

  get view(): DataView {
    return (this.madeView ??= viewOf(this.source));
  }

  /** Moves on by `count` bytes, and gives the place where they start. */
  skip(count: number): number {
    const start = this.at;
    if (!(start + count <= this.source.length)) throw new RangeError('the packed bytes end too soon');
    this.at = start + count;
    return start;
  }

  u8(): number {
    return this.source[this.skip(1)]!;
  }

  varint(): number {
    let value = 0;
    for (let weight = 1; weight < 2 ** 53; weight *= 128) {
      const byte = this.u8();
      value += (byte & 127) * weight;
      if (byte < 128) return value;
    }
    throw new RangeError('a packed number is too long');
  }

  signedVarint(): number {
    const first = this.u8();
    const size = ((first >> 1) & 63) + (first < 128 ? 0 : this.varint() * 64);
    return first & 1 ? -size - 1 : size;
  }

  float64(): number {
    return this.view.getFloat64(this.skip(8), true);
  }

  text(): string {
    const size = this.varint();
    const bytes = Buffer.from(this.source.buffer, this.source.byteOffset + this.skip(size), size);
    return bytes[0] === UTF16_MARK ? bytes.toString('utf16le', 1) : bytes.toString();
  }

  /** A view, not a copy. */
  bytes(length: number): Uint8Array {
    return this.source.subarray(this.skip(length), this.at);
  }
}
