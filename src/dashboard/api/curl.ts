import type { Params } from '../address.ts';
import { token, urlOf } from './request.ts';

const shellWord = (text: string): string => `'${text.replaceAll("'", `'\\''`)}'`;

/** A request as a command for a POSIX shell. It names the token's variable, so that it can be passed on safely. */
export function curlCommand(method: 'POST' | 'PUT', path: string, body: object | string, query?: Params): string {
  const isText = typeof body === 'string';
  return [
    `curl -X ${method} ${shellWord(urlOf(path, query))}`,
    ...(token.value ? ['-H "Authorization: Bearer $VARVE_TOKEN"'] : []),
    ...(isText ? [] : ["-H 'Content-Type: application/json'"]),
    `--data-raw ${shellWord(isText ? body : JSON.stringify(body))}`,
  ].join(' \\\n  ');
}
