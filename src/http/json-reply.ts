import { wholeIfSmall } from '../formats/results.ts';
import { Reply } from './route.ts';

/** JSON that comes in pieces: sent whole if it is small, else streamed. */
export async function jsonReply(pieces: AsyncGenerator<string>, headers?: Record<string, string>): Promise<Reply> {
  return new Reply('application/json; charset=utf-8', await wholeIfSmall(pieces), { headers });
}
