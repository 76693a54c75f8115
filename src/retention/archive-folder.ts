import { randomUUID } from 'node:crypto';
import { createReadStream, createWriteStream } from 'node:fs';
import { mkdir, readdir, rename, rm, stat } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { pipeline as pipeWithCallback } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { createGunzip, createGzip } from 'node:zlib';
import { syncFolder } from '../store/sync-folder.ts';

/** Where archive files lie. Names are relative, with `/` between folders. */
export interface ArchiveFolder {
  readonly path: string;
  /** Atomic and durable. The name is asked for at the end, since it depends on the content. */
  write(content: AsyncIterable<Buffer>, name: () => string): Promise<void>;
  read(name: string): AsyncIterable<Buffer>;
  remove(name: string): Promise<void>;
}

const PARTIAL = /^\.[\da-f-]{36}\.partial$/;
/** No writer leaves its file untouched for this long, unless it has crashed. */
const ABANDONED_MS = 3_600_000;

/** Gzipped files on disk. */
export class DiskFolder implements ArchiveFolder {
  constructor(readonly path: string) {}

  async write(content: AsyncIterable<Buffer>, name: () => string): Promise<void> {
    await this.make(this.path);
    await this.removeAbandoned();
    const partial = join(this.path, `.${randomUUID()}.partial`);
    try {
      await pipeline(content, createGzip(), createWriteStream(partial, { flush: true }));
      const file = join(this.path, name());
      await this.make(dirname(file));
      await rename(partial, file);
      await syncFolder(dirname(file));
    } finally {
      await rm(partial, { force: true });
    }
  }

  read(name: string): AsyncIterable<Buffer> {
    // Errors reach the reader through the last stream.
    return pipeWithCallback(createReadStream(join(this.path, name)), createGunzip(), () => {});
  }

  remove(name: string): Promise<void> {
    return rm(join(this.path, name), { force: true });
  }

  /** A new folder survives a power cut only once its parent is synced. */
  private async make(path: string): Promise<void> {
    const first = await mkdir(path, { recursive: true });
    for (let made = path; first && made.length >= first.length; made = dirname(made)) await syncFolder(dirname(made));
  }

  private async removeAbandoned(): Promise<void> {
    for (const name of await readdir(this.path)) {
      // Another instance may finish its file meanwhile.
      const stats = PARTIAL.test(name) && (await stat(join(this.path, name)).catch(() => undefined));
      if (stats && Date.now() - stats.mtimeMs > ABANDONED_MS) await this.remove(name);
    }
  }
}
