import { createHash } from 'node:crypto';
import { crc32 } from 'node:zlib';
import type { Database } from '../engine/database.ts';
import { parseLines } from '../formats/line-protocol/parse.ts';
import type { Batch } from '../model/batch.ts';
import { StreamReader } from '../model/stream-reader.ts';
import { messageOf, quote, VarveError } from '../model/errors.ts';
import type { Range } from '../model/range.ts';
import { formatDate, formatTime } from '../time/format-time.ts';
import type { ArchiveFolder } from './archive-folder.ts';

// An InfluxDB export, whose lines come in blocks in the order of the series' ids. A comment goes before each:
//   # series <id> bytes <length> crc <CRC-32 in hex>
// The id survives a rename, and the length keeps a text value with line breaks from passing for a comment.
const BLOCK_HEADER = /^# series (\d+) bytes (\d+) crc ([\da-f]+)\n$/;
const MAX_HEADER_BYTES = 8192;
/** Leaves room for the rest of the name within the 255 bytes that file systems allow. */
const MAX_NAME_CHARS = 150;

/** Some lines of one series. */
export interface Block {
  readonly id: number;
  readonly lines: Buffer;
}

export class ArchiveError extends VarveError {
  constructor(action: 'read' | 'write', folder: ArchiveFolder, file: string, cause: unknown) {
    const remedy =
      action === 'read'
        ? 'Copy it back from your off-site copy.'
        : 'No detail expires until it can be: free some space, or mend the folder.';
    super(
      action === 'read' ? 409 : 507,
      'archive_failed',
      `Cannot ${action} the archive file ${folder.path}/${file}: ${messageOf(cause)}. ${remedy}`,
      { cause },
    );
  }
}

function fileSafe(name: string): string {
  const escape = (char: string): string => Buffer.from(char).toString('hex').replace(/../g, '%$&');
  return name.replace(/^\.|[^\w.-]/gu, escape).slice(0, MAX_NAME_CHARS);
}

function identifier(name: string): string {
  return `"${name.replace(/["\\]/g, '\\$&')}"`;
}

function preamble({ base, policy, calendar: { zone } }: Database, day: Range): string {
  return [
    `# INFLUXDB EXPORT: ${formatTime(day.start, zone)} - ${formatTime(day.end - 1, zone)}`,
    '# DDL',
    `CREATE DATABASE ${identifier(base)} WITH NAME ${identifier(policy)}`,
    '# DML',
    `# CONTEXT-DATABASE:${base}`,
    `# CONTEXT-RETENTION-POLICY:${policy}`,
    '',
  ].join('\n');
}

/**
 * Writes a day's file and gives its name. That holds the log position and a hash of the content, so no file is ever
 * replaced by different points, not even by another database of the same name. If `previous` has the same content,
 * that is the file which is written again.
 */
export async function writeArchive(
  folder: ArchiveFolder,
  { db, day, previous }: { db: Database; day: Range; previous?: string },
  blocks: AsyncIterable<Block>,
): Promise<string> {
  const date = formatDate(day.start, db.calendar.zone);
  const stem = `${date.slice(0, 4)}/${date.slice(0, 4)}${date.slice(5, 7)}/${fileSafe(db.name)}_${date}`;
  const position = String(db.position).padStart(10, '0');
  let file = `${stem}_${position}.gz`;
  async function* content(): AsyncGenerator<Buffer> {
    const hash = createHash('sha256');
    yield Buffer.from(preamble(db, day));
    for await (const { id, lines } of blocks) {
      const block = Buffer.concat([
        Buffer.from(`# series ${id} bytes ${lines.length} crc ${crc32(lines).toString(16)}\n`),
        lines,
      ]);
      hash.update(block);
      yield block;
    }
    const ending = `_${hash.digest('hex').slice(0, 12)}.gz`;
    file = previous?.endsWith(ending) ? previous : `${stem}_${position}${ending}`;
  }
  await folder
    .write(content(), () => file)
    .catch((error: unknown) => {
      throw error instanceof VarveError ? error : new ArchiveError('write', folder, file, error);
    });
  return file;
}

/** A file's points, a block at a time, each checked and parsed. */
export async function* readArchive(folder: ArchiveFolder, file: string): AsyncGenerator<{ id: number; batch: Batch }> {
  const reader = new StreamReader(folder.read(file));
  try {
    for (let line; (line = await reader.line(MAX_HEADER_BYTES));) {
      const [, id, length, crc] = BLOCK_HEADER.exec(line) ?? [];
      if (id === undefined) continue;
      const lines = await reader.bytes(Number(length));
      if (crc32(lines).toString(16) !== crc) throw new Error(`the lines of series ${id} have been altered`);
      const { batch, errors } = parseLines(lines, { precision: 'ns', now: 0 });
      if (errors[0]) throw new Error(`the line ${quote(errors[0].text)} is wrong (${errors[0].reason})`);
      yield { id: Number(id), batch };
    }
  } catch (error) {
    throw new ArchiveError('read', folder, file, error);
  } finally {
    await reader.close();
  }
}
