/** Reads lines and runs of bytes from a stream, whatever its chunks are. */
export class StreamReader {
  private readonly chunks: AsyncIterator<Buffer>;
  private held: Buffer = Buffer.alloc(0);

  constructor(source: AsyncIterable<Buffer>) {
    this.chunks = source[Symbol.asyncIterator]();
  }

  /** Fewer than `length` only at the end of the stream. */
  async bytes(length: number): Promise<Buffer> {
    await this.fill(length);
    const taken = this.held.subarray(0, length);
    this.held = this.held.subarray(length);
    return taken;
  }

  /** With its line break, unless the stream ends or `limit` bytes pass first. Empty at the end. */
  async line(limit: number): Promise<string> {
    await this.fill(limit);
    return (await this.bytes(this.held.subarray(0, limit).indexOf('\n') + 1 || limit)).toString();
  }

  async close(): Promise<void> {
    await this.chunks.return?.();
  }

  private async fill(length: number): Promise<void> {
    const parts = [this.held];
    for (let size = this.held.length; size < length;) {
      const next = await this.chunks.next();
      if (next.done) break;
      parts.push(next.value);
      size += next.value.length;
    }
    if (parts.length > 1) this.held = Buffer.concat(parts);
  }
}
