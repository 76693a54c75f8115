import { randomBytes } from 'node:crypto';
import { type FileHandle, open, rename, rm, stat } from 'node:fs/promises';
import { pipeline } from 'node:stream/promises';
import { InputError, messageOf, quote, UnavailableError } from '../model/errors.ts';

/** Waits for a copy of a reply. A reader such as `head` may leave early; a service that does has failed. */
export async function copied(copy: Promise<void>): Promise<void> {
  try {
    await copy;
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === 'ECONNRESET')
      throw new UnavailableError('cut_short', "The answer was cut short. See the service's log.");
    if (code !== 'EPIPE') throw error;
  }
}

export function printStream(reply: NodeJS.ReadableStream): Promise<void> {
  return copied(pipeline(reply, process.stdout, { end: false }));
}

/** A file gets its name only once it is whole and on disk, so a failure replaces nothing. A pipe is written as it is. */
export async function saveWhole<T>(file: string, write: (handle: FileHandle) => Promise<T>): Promise<T> {
  const isPipe = await stat(file).then(
    (found) => !found.isFile(),
    () => false,
  );
  const draft = isPipe ? file : `${file}.${randomBytes(4).toString('hex')}.partial`;
  const handle = await open(draft, isPipe ? 'w' : 'wx').catch((error: unknown) => {
    throw new InputError('no_file', `The file ${quote(file)} cannot be written (${messageOf(error)}).`);
  });
  try {
    const result = await write(handle);
    if (!isPipe) await handle.sync().then(() => rename(draft, file));
    return result;
  } finally {
    await handle.close();
    if (!isPipe) await rm(draft, { force: true });
  }
}
