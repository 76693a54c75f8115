import { pipeline } from 'node:stream/promises';
import { UnavailableError } from '../model/errors.ts';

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
