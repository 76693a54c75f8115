/** Small enough to come from Node's pool. */
const FIRST_BYTES = 4000;

/** A growing reply. Hot loops `reserve`, write into `bytes` themselves, and set `length`. */
export class Output {
  bytes: Buffer = Buffer.allocUnsafe(FIRST_BYTES);
  length = 0;

  reserve(count: number): Buffer {
    if (this.length + count > this.bytes.length) {
      const grown = Buffer.allocUnsafe(Math.max(this.length + count, 4 * this.bytes.length));
      this.bytes.copy(grown, 0, 0, this.length);
      this.bytes = grown;
    }
    return this.bytes;
  }

  text(text: string): void {
    const bytes = this.reserve(3 * text.length);
    this.length += bytes.write(text, this.length);
  }

  copy(source: Uint8Array): void {
    this.reserve(source.length).set(source, this.length);
    this.length += source.length;
  }

  /** Hands over what has been written. */
  take(): Buffer {
    const taken = this.bytes.subarray(0, this.length);
    this.bytes = this.bytes.subarray(this.length, this.length + FIRST_BYTES);
    this.length = 0;
    return taken;
  }
}
