import { randomUUID } from 'node:crypto';
import { type FileHandle, open, unlink } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** Temporary files without names, so that not even a crash leaves them behind. */
export class ScratchFiles {
  private readonly files: FileHandle[] = [];

  async open(): Promise<FileHandle> {
    const path = join(tmpdir(), `varve-import-${randomUUID()}`);
    const file = await open(path, 'wx+', 0o600);
    this.files.push(file);
    await unlink(path);
    return file;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await Promise.all(this.files.map((file) => file.close()));
  }
}

export async function readPart(file: FileHandle, position: number, length: number): Promise<Buffer> {
  const { buffer, bytesRead } = await file.read(Buffer.allocUnsafeSlow(length), 0, length, position);
  return buffer.subarray(0, bytesRead);
}
