import { crc32 } from 'node:zlib';
import { InputError, VarveError } from '../model/errors.ts';
import { StreamReader } from '../model/stream-reader.ts';
import type { Period } from '../time/calendar.ts';
import type { Listing } from './database-list.ts';

// backup = MAGIC frame*
// frame  = header length(4) body length(4) header(JSON) body checksum(4)
// Numbers are little-endian. Each CRC-32 goes on from the one before, so a frame that is left out shows too.
const MAGIC = Buffer.from('Varve backup 1\n');
const LENGTHS_BYTES = 8;
const CHECKSUM_BYTES = 4;
/** Above the largest log entry. It keeps a damaged length from filling the memory. */
const MAX_FRAME_BYTES = 2 ** 30;

/** In the order in which they come. Bodies are in the packed encoding, whatever the store's is. */
export type Header =
  | { readonly type: 'start'; readonly databases: readonly Omit<Listing, 'id'>[] }
  /** Once for each of those databases. Its entries start after `floor`. */
  | { readonly type: 'database'; readonly zone: string; readonly floor: number; readonly checkpoint: number }
  | { readonly type: 'page'; readonly name: string }
  /** A series' root has no period. A later document of a period replaces an earlier one. */
  | { readonly type: 'document'; readonly series: number; readonly period?: Period }
  | { readonly type: 'entry' }
  | { readonly type: 'end' }
  /** The reply had begun when the backup failed. */
  | { readonly type: 'failure'; readonly status: number; readonly code: string; readonly message: string };

export interface Frame {
  readonly header: Header;
  readonly body?: Uint8Array;
}

export async function* encodeFrames(frames: AsyncIterable<Frame>): AsyncGenerator<Buffer> {
  let checksum = 0;
  yield MAGIC;
  for await (const { header, body = new Uint8Array() } of frames) {
    const json = Buffer.from(JSON.stringify(header));
    const frame = Buffer.concat([Buffer.alloc(LENGTHS_BYTES), json, body, Buffer.alloc(CHECKSUM_BYTES)]);
    frame.writeUInt32LE(json.length, 0);
    frame.writeUInt32LE(body.length, 4);
    checksum = crc32(frame.subarray(0, -CHECKSUM_BYTES), checksum);
    frame.writeUInt32LE(checksum, frame.length - CHECKSUM_BYTES);
    yield frame;
  }
}

export function badBackup(cause: string): InputError {
  return new InputError('bad_backup', `The backup ${cause}. Use a whole file that this version's varve backup wrote.`);
}

/** Ends only if the backup is whole; throws otherwise. */
export async function* decodeFrames(source: AsyncIterable<Buffer>): AsyncGenerator<Required<Frame>> {
  const reader = new StreamReader(source);
  if (!MAGIC.equals(await reader.bytes(MAGIC.length))) throw badBackup('is not of a known format');
  let offset = MAGIC.length;
  const take = async (length: number): Promise<Buffer> => {
    if (length > MAX_FRAME_BYTES) throw badBackup(`is damaged before byte ${offset}`);
    const bytes = await reader.bytes(length);
    offset += bytes.length;
    if (bytes.length < length) throw badBackup(`is cut short or damaged: it ends at byte ${offset}`);
    return bytes;
  };
  for (let checksum = 0; ;) {
    const lengths = await take(LENGTHS_BYTES);
    const headerBytes = lengths.readUInt32LE(0);
    const content = await take(headerBytes + lengths.readUInt32LE(4));
    checksum = crc32(content, crc32(lengths, checksum));
    if ((await take(CHECKSUM_BYTES)).readUInt32LE() !== checksum) throw badBackup(`is damaged before byte ${offset}`);
    const header = JSON.parse(content.toString('utf8', 0, headerBytes)) as Header;
    if (header.type === 'failure')
      throw new VarveError(header.status, header.code, `The backup failed: ${header.message}`);
    if (header.type === 'end') break;
    yield { header, body: content.subarray(headerBytes) };
  }
  if ((await reader.bytes(1)).length > 0) throw badBackup(`goes on after its end at byte ${offset}`);
}
