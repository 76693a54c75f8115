import { crc32, deflateRawSync, inflateRawSync } from 'node:zlib';
import { DamagedError, messageOf, VarveError } from '../model/errors.ts';
import type { Store } from '../store/store.ts';
import { ByteReader, ByteWriter } from './packing/bytes.ts';

/** The version of every stored format. */
export const FORMAT = 1;

const CHECKSUM_BYTES = 4;
const writer = new ByteWriter();

export function checkFormat(key: string, format: unknown): void {
  if (format === FORMAT) return;
  if (typeof format !== 'number' || format < FORMAT) throw new DamagedError(key, 'it names no format');
  const cause = `${key} has format ${format}, from a newer Varve; this one reads format ${FORMAT}`;
  throw new VarveError(500, 'newer_format', `${cause}. Upgrade Varve.`);
}

/** Reports whatever goes wrong in decoding as damage to that key. */
export function decoding<T>(key: string, decode: () => T): T {
  try {
    return decode();
  } catch (error) {
    throw error instanceof VarveError ? error : new DamagedError(key, messageOf(error));
  }
}

/** The format, what `write` writes, and a checksum of both. */
export function pack(write: (writer: ByteWriter) => void): Uint8Array {
  writer.reset();
  writer.u8(FORMAT);
  write(writer);
  for (let n = 0; n < CHECKSUM_BYTES; n++) writer.u8(0);
  const bytes = writer.finish();
  const end = bytes.length - CHECKSUM_BYTES;
  const checksum = crc32(bytes.subarray(0, end));
  for (let n = 0; n < CHECKSUM_BYTES; n++) bytes[end + n] = checksum >>> (8 * n);
  return bytes;
}

/** The CRC-32 of any bytes followed by their own CRC-32. */
const CHECKSUM_RESIDUE = 0x2144df1c;

export function unpack(key: string, bytes: Uint8Array): ByteReader {
  if (bytes.length <= CHECKSUM_BYTES || crc32(bytes) !== CHECKSUM_RESIDUE)
    throw new DamagedError(key, 'its checksum is wrong');
  checkFormat(key, bytes[0]);
  return new ByteReader(bytes, 1);
}

export function writeDeflatedJson(target: ByteWriter, value: unknown): void {
  const deflated = deflateRawSync(JSON.stringify(value), { level: 1 });
  target.varint(deflated.length);
  target.bytes(deflated);
}

export function readDeflatedJson(reader: ByteReader): unknown {
  return JSON.parse(inflateRawSync(reader.bytes(reader.varint())).toString());
}

/** For the documents that are plain data: the list of databases, states, catalog pages and leases. */
export function encodePlain(value: object, encoding: Store['encoding']): Uint8Array {
  if (encoding === 'json') return Buffer.from(JSON.stringify({ format: FORMAT, ...value }));
  return pack((target) => writeDeflatedJson(target, value));
}

export function decodePlain(key: string, bytes: Uint8Array, encoding: Store['encoding']): unknown {
  return decoding(key, () => {
    if (encoding === 'packed') return readDeflatedJson(unpack(key, bytes));
    const { format, ...value } = JSON.parse(new TextDecoder().decode(bytes)) as { format?: unknown };
    checkFormat(key, format);
    return value;
  });
}
