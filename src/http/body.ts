import type { IncomingMessage } from 'node:http';
import { finished, Readable, type Transform } from 'node:stream';
import { createBrotliDecompress, createUnzip } from 'node:zlib';
import type { Config } from '../app/config.ts';
import { InputError, messageOf, quote, UnavailableError, VarveError } from '../model/errors.ts';
import { noteDiscarded } from '../model/v8-tuning.ts';

const CHUNK_BYTES = 64 * 1024;
/** Bodies of an announced length up to this are read into reused buffers, so that their chunks are garbage at once. */
const REUSED_BYTES = 2 * 2 ** 20;
const MAX_REUSED = 8;
const NO_BYTES = Buffer.alloc(0);

const DECODERS = new Map<string, (options: { chunkSize: number }) => Transform>([
  ['gzip', createUnzip],
  ['x-gzip', createUnzip],
  ['deflate', createUnzip],
  ['br', createBrotliDecompress],
]);

export function hasBody({ headers }: IncomingMessage): boolean {
  return Number(headers['content-length']) > 0 || headers['transfer-encoding'] !== undefined;
}

async function* decoded(request: IncomingMessage, decoder: Transform, encoding: string): AsyncGenerator<Buffer> {
  // Not `pipeline`, which would close the connection before the refusal is sent.
  finished(request, (error) => error && decoder.destroy(error));
  try {
    yield* request.pipe(decoder);
  } catch (error) {
    const remedy = 'Send it whole, or leave out Content-Encoding if it is not compressed.';
    throw new InputError('bad_encoding', `The body is not valid ${encoding}: ${messageOf(error)}. ${remedy}`);
  }
}

/** The body, decompressed as it is read. */
export function bodyStream(request: IncomingMessage): Readable {
  const encoding = request.headers['content-encoding']?.toLowerCase();
  if (!encoding || encoding === 'identity' || !hasBody(request)) return request;
  const createDecoder = DECODERS.get(encoding);
  if (!createDecoder) {
    const message = `The Content-Encoding ${quote(encoding)} is not supported. Use gzip, deflate, br or none.`;
    throw new VarveError(415, 'bad_encoding', message);
  }
  return Readable.from(decoded(request, createDecoder({ chunkSize: CHUNK_BYTES }), encoding), { objectMode: false });
}

/** A request whose body is counted against the budget until it is released. */
export interface BodyHolder {
  readonly request: IncomingMessage;
  heldBytes: number;
  /** Holds the body, and goes to another request on release. */
  lent?: Buffer;
}

/** Reads whole bodies, each within its limit and all of them within one budget. */
export class Bodies {
  private heldBytes = 0;
  private readonly spare: Buffer[] = [];
  private reusedCount = 0;

  constructor(private readonly limits: Config['limits']) {}

  /** Refuses a body by its announced length, before any of it is read. */
  checkLength({ headers }: IncomingMessage): void {
    if (Number(headers['content-length']) > this.limits.bodyBytes) throw this.tooLarge();
  }

  read(holder: BodyHolder): Buffer | Promise<Buffer> {
    if (!hasBody(holder.request)) return NO_BYTES;
    const source = bodyStream(holder.request);
    const length = source === holder.request ? Number(holder.request.headers['content-length']) : NaN;
    if (length > CHUNK_BYTES && length <= REUSED_BYTES) holder.lent = this.lend();
    return new Promise((resolve, reject) => {
      const chunks: Buffer[] = [];
      const finish = (): void =>
        resolve(
          holder.lent?.subarray(0, length) ?? (chunks.length === 1 ? chunks.pop()! : Buffer.concat(chunks.splice(0))),
        );
      const take = (chunk: Buffer): void => {
        if (holder.lent) holder.lent.set(chunk, holder.heldBytes);
        else chunks.push(chunk);
        holder.heldBytes += chunk.length;
        this.heldBytes += chunk.length;
        const refusal = this.refusalFor(holder);
        if (refusal) {
          source.off('data', take).pause();
          chunks.length = 0;
          reject(refusal);
        } else if (holder.heldBytes === length) finish();
      };
      source.on('data', take).on('error', reject);
      if (Number.isNaN(length)) source.on('end', finish);
    });
  }

  release(holder: BodyHolder): void {
    this.heldBytes -= holder.heldBytes;
    noteDiscarded(holder.heldBytes);
    holder.heldBytes = 0;
    if (holder.lent) this.spare.push(holder.lent);
    holder.lent = undefined;
  }

  private lend(): Buffer | undefined {
    if (this.spare.length > 0 || this.reusedCount === MAX_REUSED) return this.spare.pop();
    this.reusedCount++;
    return Buffer.allocUnsafeSlow(REUSED_BYTES);
  }

  private refusalFor({ heldBytes }: BodyHolder): VarveError | undefined {
    if (heldBytes > this.limits.bodyBytes) return this.tooLarge();
    if (this.heldBytes <= this.limits.bodyBytesInFlight) return undefined;
    const limit = `${this.limits.bodyBytesInFlight} bytes (limits.bodyBytesInFlight)`;
    return new UnavailableError('busy', `The bodies being received are past the limit of ${limit}. Try again.`);
  }

  private tooLarge(): VarveError {
    const limit = `${this.limits.bodyBytes} bytes after decompression (limits.bodyBytes)`;
    const message = `Request Entity Too Large: the body is past the limit of ${limit}. Send it in smaller parts.`;
    return new VarveError(413, 'body_too_large', message);
  }
}
