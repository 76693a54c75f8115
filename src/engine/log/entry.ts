import { crc32 } from 'node:zlib';
import { checkFormat, FORMAT } from '../../documents/envelope.ts';
import { DamagedError } from '../../model/errors.ts';
import type { Range } from '../../model/range.ts';
import type { Level } from '../../time/calendar.ts';
import type { RecordChange } from '../records.ts';
import { type SeriesRecord, shareSlots, type Slots } from '../series.ts';

/** `ALL_TIME` in numbers that JSON can hold. */
export const WHOLE_HISTORY: Range = { start: -(2 ** 54), end: 2 ** 54 };

/** Something done to a range of a series' documents. Its range is finite. */
export type Edit = Range &
  (
    | { readonly kind: 'delete'; readonly isRestore?: boolean; readonly isExpiry?: boolean }
    | { readonly kind: 'expire'; readonly level: Level; readonly archives?: Readonly<Record<string, string>> }
    | { readonly kind: 'rebuild' }
  );

/** A batch whose layouts have been looked up in the catalog. */
export interface Block {
  /** For each layout: the series' id, and an index into the entry's `slots`. */
  readonly layouts: Int32Array;
  readonly rows: Float64Array;
  readonly rowCount: number;
  readonly texts: readonly string[];
}

/** One committed group of changes. They take effect in the order records, edits, blocks. */
export interface Entry {
  /** Tells a writer whether the entry at a position is its own. */
  readonly token: string;
  /** The writer's clock. */
  readonly at: number;
  readonly records: readonly RecordChange[];
  /** The series that are renamed or dropped here, as they were, for those who follow the log. */
  readonly former: readonly (readonly [id: number, record: SeriesRecord])[];
  readonly edits: readonly { readonly series: readonly number[]; readonly edit: Edit }[];
  /** The starts of the days that it writes to or deletes from. */
  readonly days: readonly number[];
  readonly slots: readonly Slots[];
  readonly blocks: readonly Block[];
}

type BlockHeader = [layoutNumbers: number, rowNumbers: number, rowCount: number, texts: readonly string[]];
type Header = Omit<Entry, 'blocks'> & { blocks: BlockHeader[] };

/** Format, three zero bytes, checksum, and the JSON header's length. */
const PREFIX_BYTES = 12;
const CHECKSUM_AT = 4;
const LENGTH_AT = 8;

function padded(length: number): number {
  return Math.ceil(length / 8) * 8;
}

/** Below this, copying a block's rows is cheaper than handling them as one more part. */
const COPY_BELOW_BYTES = 4096;

/** The entry's bytes in parts; large blocks are not copied. */
export function encodeEntry(entry: Entry): Uint8Array[] {
  const blocks = entry.blocks.map((block): BlockHeader => [
    block.layouts.length,
    block.rows.length,
    block.rowCount,
    block.texts,
  ]);
  const json = JSON.stringify({ ...entry, blocks } satisfies Header);
  const jsonBytes = Buffer.byteLength(json);
  const copiesRows = entry.blocks.every(({ rows }) => rows.byteLength < COPY_BELOW_BYTES);
  let at = padded(PREFIX_BYTES + jsonBytes);
  const size = entry.blocks.reduce(
    (sum, { layouts, rows }) => sum + layouts.byteLength + (copiesRows ? rows.byteLength : 0),
    at,
  );
  const first = Buffer.allocUnsafe(size).fill(0, 0, at);
  const parts: Uint8Array[] = [first];
  first[0] = FORMAT;
  first.writeUInt32LE(jsonBytes, LENGTH_AT);
  first.write(json, PREFIX_BYTES);
  const integers = new Int32Array(first.buffer, first.byteOffset, size / 4);
  const doubles = new Float64Array(first.buffer, first.byteOffset, size / 8);
  for (const { layouts } of entry.blocks) {
    integers.set(layouts, at / 4);
    at += layouts.byteLength;
  }
  for (const { rows } of entry.blocks) {
    if (copiesRows) doubles.set(rows, at / 8);
    else parts.push(new Uint8Array(rows.buffer, rows.byteOffset, rows.byteLength));
    at += rows.byteLength;
  }
  const checksum = parts.reduce((crc, part) => crc32(part === first ? first.subarray(LENGTH_AT) : part, crc), 0);
  first.writeUInt32LE(checksum, CHECKSUM_AT);
  return parts;
}

export function isWholeEntry(bytes: Uint8Array): boolean {
  if (bytes.length < PREFIX_BYTES) return false;
  return new DataView(bytes.buffer, bytes.byteOffset).getUint32(CHECKSUM_AT, true) === crc32(bytes.subarray(LENGTH_AT));
}

/** `key` names the entry in an error. */
export function decodeEntry(key: string, bytes: Uint8Array): Entry {
  if (!isWholeEntry(bytes)) throw new DamagedError(key, 'its checksum is wrong');
  checkFormat(key, bytes[0]);
  // Typed arrays must start at a multiple of their element's size.
  const { buffer, byteOffset } = bytes.byteOffset % 8 ? new Uint8Array(bytes) : bytes;
  const view = Buffer.from(buffer, byteOffset, bytes.length);
  const jsonEnd = PREFIX_BYTES + view.readUInt32LE(LENGTH_AT);
  const header = JSON.parse(view.toString('utf8', PREFIX_BYTES, jsonEnd)) as Header;
  let layoutsAt = byteOffset + padded(jsonEnd);
  let rowsAt = header.blocks.reduce((at, [layoutNumbers]) => at + 4 * layoutNumbers, layoutsAt);
  const blocks = header.blocks.map(([layoutNumbers, rowNumbers, rowCount, texts]): Block => {
    const layouts = new Int32Array(buffer, layoutsAt, layoutNumbers);
    const rows = new Float64Array(buffer, rowsAt, rowNumbers);
    layoutsAt += layouts.byteLength;
    rowsAt += rows.byteLength;
    return { layouts, rows, rowCount, texts };
  });
  return { ...header, slots: header.slots.map(shareSlots), blocks };
}
