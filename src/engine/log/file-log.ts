import { constants, existsSync } from 'node:fs';
import { type FileHandle, mkdir, open, readdir, readFile, rm } from 'node:fs/promises';
import path from 'node:path';
import { crc32 } from 'node:zlib';
import { DamagedError, messageOf, UnavailableError } from '../../model/errors.ts';
import { syncFolder } from '../../store/sync-folder.ts';
import { decodeEntry, encodeEntry, type Entry, isWholeEntry } from './entry.ts';
import type { Log } from './log.ts';

/** Before each entry: its position (a double), its length, and a checksum of the two. */
const FRAME_BYTES = 16;
/** A file is read whole on recovery. */
const FILE_BYTES = 32 * 2 ** 20;

/** Written ahead of small entries: syncing is a third quicker when the file's size stays the same. */
const ZEROS = Buffer.alloc(128 * 1024);

function frameOf(position: number, length: number): Buffer {
  const frame = Buffer.allocUnsafe(FRAME_BYTES);
  frame.writeDoubleLE(position, 0);
  frame.writeUInt32LE(length, 8);
  frame.writeUInt32LE(crc32(frame.subarray(0, 12)), 12);
  return frame;
}

/** The bytes of the entry for `position`, if a sound frame for it stands at `at`. */
function framedAt(file: Buffer, at: number, position: number): Buffer | undefined {
  if (at + FRAME_BYTES > file.length) return undefined;
  const length = file.readUInt32LE(at + 8);
  if (!frameOf(position, length).equals(file.subarray(at, at + FRAME_BYTES))) return undefined;
  return file.subarray(at + FRAME_BYTES, at + FRAME_BYTES + length);
}

/** Whether an entry was appended after the unreadable one at `at`, which then had been whole and acknowledged. */
function hasLaterEntry(file: Buffer, at: number, position: number): boolean {
  for (let offset = at + FRAME_BYTES; offset + FRAME_BYTES <= file.length; offset += 8) {
    const later = file.readDoubleLE(offset);
    if (later > position && Number.isInteger(later) && later - position < file.length && framedAt(file, offset, later))
      return true;
  }
  return false;
}

/**
 * The log of a store with one owner: append-only files, each named by its first position. Every start and every
 * failed append begins a new file, and a file counts only up to where the next begins, so a torn tail needs no repair.
 */
export class FileLog implements Log {
  private active: { handle: FileHandle; size: number; zeroedTo: number } | undefined = undefined;
  private sealed = false;
  /** The position of the last entry that is known to be whole. */
  private last = 0;
  private hasRead = false;
  private isClosed = false;
  private queue: Promise<unknown> = Promise.resolve();

  private constructor(
    private readonly directory: string,
    private starts: number[],
    private readonly warn: (message: string) => void,
  ) {}

  static async open(directory: string, warn: (message: string) => void): Promise<FileLog> {
    const created = await mkdir(directory, { recursive: true });
    for (let made = directory; created && made.length >= created.length; made = path.dirname(made)) {
      await syncFolder(path.dirname(made));
    }
    const starts = (await readdir(directory)).filter((name) => /^\d+\.log$/.test(name)).map((name) => parseInt(name));
    return new FileLog(
      directory,
      starts.toSorted((a, b) => a - b),
      warn,
    );
  }

  /** The ids of the databases that have a log under `root`. */
  static async databasesIn(root: string): Promise<number[]> {
    return existsSync(root) ? (await readdir(root)).map(Number).filter(Number.isInteger) : [];
  }

  async *readFrom(position: number): AsyncGenerator<Entry> {
    const starts = [...this.starts];
    // Once the log is in use, what lies past the last acknowledged entry is being written, or has failed.
    const end = this.hasRead ? this.last + 1 : Infinity;
    if (starts[0]! > position) throw new DamagedError(this.directory, `the file with entry ${position} is missing`);
    for (const [n, start] of starts.entries()) {
      const next = starts[n + 1];
      if (next! <= position || start >= end) continue;
      const name = this.fileOf(start);
      const file = await readFile(name);
      for (let at = 0, current = start; current < Math.min(end, next ?? Infinity); current++) {
        const bytes = framedAt(file, at, current);
        if (!bytes || (current >= position && !isWholeEntry(bytes))) {
          if (next === undefined && !hasLaterEntry(file, at, current)) {
            if (file.subarray(at).some(Boolean))
              this.warn(`${name} ends in part of entry ${current}, as a crash leaves it. That part is ignored.`);
            break;
          }
          throw new DamagedError(name, `entry ${current} cannot be read, though later ones were written`);
        }
        at += FRAME_BYTES + bytes.length;
        if (current >= position) yield decodeEntry(`${name}, entry ${position++}`, bytes);
      }
    }
    if (!this.hasRead) this.last = position - 1;
    this.hasRead = true;
  }

  append(position: number, entry: Entry): Promise<boolean> {
    const parts = encodeEntry(entry);
    const length = parts.reduce((sum, part) => sum + part.length, 0);
    return this.inTurn(async () => {
      try {
        if (!this.active || this.sealed || this.active.size >= FILE_BYTES) await this.startFile(position);
        const active = this.active!;
        const growsFile = active.size + FRAME_BYTES + length > active.zeroedTo;
        const ahead = growsFile && length < ZEROS.length / 8 ? [ZEROS] : [];
        const { bytesWritten } = await active.handle.writev(
          [frameOf(position, length), ...parts, ...ahead],
          active.size,
        );
        if (bytesWritten < FRAME_BYTES + length) throw new Error('the disk is full');
        if (!constants.O_DSYNC) await active.handle.datasync();
        active.zeroedTo = Math.max(active.zeroedTo, active.size + bytesWritten);
        active.size += FRAME_BYTES + length;
      } catch (error) {
        await this.active?.handle.truncate(this.active.size).catch(() => undefined);
        this.sealed = true;
        const cause = `The log cannot be written: ${messageOf(error)}`;
        throw new UnavailableError('log_unwritable', `${cause}. Free some space, then send again.`, { cause: error });
      }
      this.last = position;
      return true;
    });
  }

  seal(): void {
    this.sealed = true;
  }

  trim(_after: number, upTo: number): Promise<void> {
    return this.inTurn(async () => {
      // A fold may end after its database was closed or dropped, and must not open a file that no one will close.
      if (this.isClosed) return;
      // One file always stays, if only as a name: it gives away a store that has lost its checkpoint.
      if (this.last <= upTo && this.starts.at(-1) !== upTo + 1) await this.startFile(upTo + 1);
      while (this.starts.length > 1 && this.starts[1]! <= upTo + 1) {
        await rm(this.fileOf(this.starts[0]!), { force: true });
        this.starts.shift();
      }
    });
  }

  async erase(): Promise<void> {
    await this.close();
    await rm(this.directory, { recursive: true, force: true });
  }

  close(): Promise<void> {
    this.isClosed = true;
    return this.inTurn(() => this.closeFile());
  }

  private inTurn<T>(work: () => Promise<T>): Promise<T> {
    return (this.queue = this.queue.then(work, work));
  }

  private async startFile(position: number): Promise<void> {
    await this.closeFile();
    // With O_DSYNC a write returns once it is on disk, which saves a second trip to the thread pool.
    const flags = constants.O_WRONLY | constants.O_CREAT | constants.O_TRUNC | constants.O_DSYNC;
    this.active = { handle: await open(this.fileOf(position), flags), size: 0, zeroedTo: 0 };
    this.starts = [...this.starts.filter((start) => start < position), position];
    this.sealed = false;
    await syncFolder(this.directory);
  }

  private async closeFile(): Promise<void> {
    const handle = this.active?.handle;
    this.active = undefined;
    await handle?.close();
  }

  private fileOf(start: number): string {
    return path.join(this.directory, `${String(start).padStart(16, '0')}.log`);
  }
}
