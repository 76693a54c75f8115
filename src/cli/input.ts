import { stat } from 'node:fs/promises';
import { InputError, messageOf, quote } from '../model/errors.ts';

export const STANDARD_INPUT = '-';

/** Refuses what cannot be read as a file, and gives its size, which is 0 where unknown. */
export async function checkInput(file: string): Promise<number> {
  if (file === STANDARD_INPUT) {
    if (process.stdin.isTTY) throw new InputError('usage', 'Name a file, or pipe one in.');
    return 0;
  }
  const found = await stat(file).catch((error: unknown) => {
    throw new InputError('no_file', `The file ${quote(file)} cannot be opened (${messageOf(error)}).`);
  });
  if (found.isDirectory()) throw new InputError('no_file', `${quote(file)} is a folder. Name a file in it.`);
  return found.size;
}
