import type { Stored } from './store.ts';

// record = header(1) version(1 to 6) [expiry in epoch ms(6)] document
// header = the version's length, plus HAS_EXPIRY. Numbers are big-endian.
const HAS_EXPIRY = 0x80;
const EXPIRY_BYTES = 6;

export function encodeRecord(bytes: Uint8Array, version: number, expiresAt?: Date): Buffer {
  const versionBytes = Math.ceil(version.toString(16).length / 2);
  const start = 1 + versionBytes + (expiresAt ? EXPIRY_BYTES : 0);
  const record = Buffer.allocUnsafe(start + bytes.length);
  record[0] = versionBytes | (expiresAt ? HAS_EXPIRY : 0);
  record.writeUIntBE(version, 1, versionBytes);
  if (expiresAt) record.writeUIntBE(Math.max(0, expiresAt.getTime()), 1 + versionBytes, EXPIRY_BYTES);
  record.set(bytes, start);
  return record;
}

/** An expired record counts as absent. */
export function decodeRecord(record: Buffer | undefined): Stored | undefined {
  if (!record) return undefined;
  const versionBytes = record[0]! & ~HAS_EXPIRY;
  let start = 1 + versionBytes;
  if (record[0]! & HAS_EXPIRY) {
    if (record.readUIntBE(start, EXPIRY_BYTES) <= Date.now()) return undefined;
    start += EXPIRY_BYTES;
  }
  return { bytes: record.subarray(start), version: String(record.readUIntBE(1, versionBytes)) };
}

/**
 * `day::1.7::2016-08-25` is kept as `1.7::day::2016-08-25`. A series' documents then lie together, so a fold writes one
 * stretch of keys at a time, and LevelDB has little to merge.
 */
export function levelKey(key: string): string {
  const first = key.indexOf('::');
  if (first < 0) return key;
  const second = key.indexOf('::', first + 2);
  const end = second < 0 ? key.length : second;
  return `${key.slice(first + 2, end)}::${key.slice(0, first)}${key.slice(end)}`;
}
