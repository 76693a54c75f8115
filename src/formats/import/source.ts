import { isAscii, isUtf8 } from 'node:buffer';
import type { FileHandle } from 'node:fs/promises';
import { pipeline, Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';
import chardet from 'chardet';
import iconv from 'iconv-lite';
import { InputError, messageOf, quote, VarveError } from '../../model/errors.ts';
import { noteDiscarded } from '../../model/v8-tuning.ts';
import { LIMITS } from '../../model/limits.ts';
import { readPart } from './scratch-files.ts';

/** Small enough that the strings cut from a chunk die young. */
const CHUNK_BYTES = 64 * 1024;
const GZIP_MAGIC = Buffer.of(0x1f, 0x8b);

async function* limited(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let size = 0;
  for await (const chunk of chunks) {
    if ((size += chunk.length) > LIMITS.importBytes) {
      throw new VarveError(413, 'too_large', `The file is past the limit of ${LIMITS.importBytes} bytes. Split it.`);
    }
    yield chunk;
  }
}

export function tooLong(place: string): InputError {
  const cause = `${place} is longer than the limit of ${LIMITS.lineBytes} bytes`;
  return new InputError('line_too_long', `${cause}. Look for a quote that is never closed.`);
}

/** An upload, saved so that it can be read more than once. */
export class Source {
  encoding = 'UTF-8';
  /** The start of the text, from which the layout is inferred. */
  head = '';
  headIsAll = true;
  /** Hears how much of the file the current pass has read, and may throw to stop it. */
  onRead: (fraction: number) => void = () => {};

  private constructor(
    private readonly file: FileHandle,
    private readonly size: number,
    private readonly isGzip: boolean,
  ) {}

  static async save(upload: Readable, file: FileHandle, encoding: string | undefined): Promise<Source> {
    if (encoding !== undefined && !iconv.encodingExists(encoding)) {
      throw new InputError('bad_encoding', `The encoding ${quote(encoding)} is unknown. Try utf-8 or windows-1252.`);
    }
    for await (const chunk of limited(upload)) {
      await file.appendFile(chunk);
      noteDiscarded(chunk.length);
    }
    const source = new Source(file, (await file.stat()).size, GZIP_MAGIC.equals(await readPart(file, 0, 2)));
    source.encoding = encoding ?? (await source.detectEncoding());
    for await (const text of source.text()) {
      source.headIsAll = source.head.length < LIMITS.lineBytes;
      if (!source.headIsAll) break;
      source.head += text;
    }
    return source;
  }

  private async *bytes(): AsyncGenerator<Buffer> {
    const { file, size } = this;
    let position = 0;
    async function* saved(): AsyncGenerator<Buffer> {
      for (; position < size; position += CHUNK_BYTES) yield readPart(file, position, CHUNK_BYTES);
    }
    // As a stream, the next chunk is read while this one is parsed.
    let chunks = Readable.from(saved(), { highWaterMark: 4 });
    if (this.isGzip) chunks = pipeline(chunks, createGunzip({ chunkSize: CHUNK_BYTES }), () => {});
    try {
      for await (const chunk of limited(chunks)) {
        this.onRead(Math.min(1, position / size));
        yield chunk;
      }
    } catch (error) {
      if (!String((error as NodeJS.ErrnoException).code).startsWith('Z_')) throw error;
      throw new InputError('bad_gzip', `The gzip file is damaged or cut short (${messageOf(error)}). Fetch it again.`);
    }
  }

  async *text(): AsyncGenerator<string> {
    const decoder = iconv.getDecoder(this.encoding);
    for await (const chunk of this.bytes()) yield decoder.write(chunk);
    yield decoder.end() ?? '';
  }

  /** Only the first stretch that is not plain ASCII says anything, wherever in the file it is. */
  private async detectEncoding(): Promise<string> {
    const sample: Buffer[] = [];
    for await (const chunk of this.bytes()) {
      if (sample.length > 0 || !isAscii(chunk) || chunk.includes(0)) sample.push(chunk);
      if (sample.length === 2) break;
    }
    const bytes = Buffer.concat(sample);
    const whole = sample.length < 2 ? bytes : bytes.subarray(0, bytes.findLastIndex((byte) => byte < 0x80) + 1);
    const name = isUtf8(whole) && !whole.subarray(0, 4).includes(0) ? 'UTF-8' : chardet.detect(whole);
    return name && iconv.encodingExists(name) ? name : 'UTF-8';
  }
}
