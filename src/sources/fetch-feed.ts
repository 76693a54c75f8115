import { isUtf8 } from 'node:buffer';
import { unescape } from 'node:querystring';
import type { JSONValue } from 'json-p3';
import { messageOf, quote } from '../model/errors.ts';
import { approximateMicros, parseDuration } from '../time/duration.ts';
import { MS } from '../time/units.ts';
import type { PollerConfig } from './config.ts';
import { parseKeepingDigits } from './values.ts';

const MAX_REDIRECTS = 5;
const REDIRECT_STATUSES = new Set([301, 302, 303, 307, 308]);

type Feed = Pick<PollerConfig, 'url' | 'headers' | 'timeout' | 'maxBytes' | 'stripPrefix'>;

/** The same server, or the same host on its way from HTTP to HTTPS. */
function mayShareHeaders(from: URL, to: URL): boolean {
  return from.origin === to.origin || (from.host === to.host && to.protocol === 'https:');
}

/** Follows redirects itself, since `fetch` would carry a header such as X-Api-Key to any host. */
async function request(feed: Feed, signal: AbortSignal): Promise<Response> {
  let url = new URL(feed.url);
  let headers = new Headers(feed.headers);
  for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
    if (url.username || url.password) {
      const credentials = Buffer.from(`${unescape(url.username)}:${unescape(url.password)}`).toString('base64');
      if (!headers.has('authorization')) headers.set('authorization', `Basic ${credentials}`);
      url.username = url.password = '';
    }
    if (!headers.has('accept')) headers.set('accept', 'application/json, */*;q=0.5');
    const response = await fetch(url, { headers, signal, redirect: 'manual' });
    if (response.ok) return response;
    await response.body?.cancel();
    const location = response.headers.get('location');
    if (!REDIRECT_STATUSES.has(response.status) || location === null) {
      throw new Error(`The feed answered with status ${response.status}.`);
    }
    const next = new URL(location, url);
    if (!/^https?:$/.test(next.protocol)) throw new Error('The feed redirected to something that is not HTTP.');
    if (!mayShareHeaders(url, next)) headers = new Headers();
    url = next;
  }
  throw new Error(`The feed redirected more than ${MAX_REDIRECTS} times.`);
}

/** Servers often label UTF-8 as Latin-1, so the label counts only for other bytes. A garbled tag would be a new series. */
function decode(bytes: Buffer, contentType: string | null): string {
  const label = /;\s*charset="?([\w-]+)/i.exec(contentType ?? '')?.[1];
  const charset = (isUtf8(bytes) ? undefined : label) ?? 'utf-8';
  try {
    return new TextDecoder(charset, { fatal: true }).decode(bytes);
  } catch {
    throw new Error(`The reply is not text in ${quote(charset)}. The feed must send UTF-8, or name its charset.`);
  }
}

/** Counts bytes after decompression. */
async function readText(response: Response, maxBytes: number): Promise<string> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of response.body ?? []) {
    size += chunk.length;
    if (size > maxBytes) throw new Error(`The reply is larger than ${maxBytes} bytes. Raise \`maxBytes\` if need be.`);
    chunks.push(chunk);
  }
  return decode(Buffer.concat(chunks), response.headers.get('content-type'));
}

function parseReply(reply: string, prefix = '', contentType: string | null): JSONValue {
  const text = reply.trimStart();
  try {
    return parseKeepingDigits(text.startsWith(prefix) ? text.slice(prefix.length) : text);
  } catch {
    // The parser's message quotes the reply, and an error page may echo the request with its secrets.
    const type = contentType === null ? '' : ` of type ${quote(contentType)}`;
    throw new Error(`The reply (${reply.length} characters${type}) is not JSON. Check the url, and stripPrefix.`);
  }
}

/** One reply of a feed. No error's message holds a header, or more of the URL than its host. */
export async function fetchFeed(feed: Feed, stopping: AbortSignal): Promise<JSONValue> {
  const controller = new AbortController();
  const giveUp = (): void => controller.abort(new Error(`The feed timed out: no whole reply within ${feed.timeout}.`));
  const timer = setTimeout(giveUp, approximateMicros(parseDuration(feed.timeout)) / MS);
  stopping.addEventListener('abort', giveUp);
  try {
    const response = await request(feed, controller.signal);
    return parseReply(await readText(response, feed.maxBytes), feed.stripPrefix, response.headers.get('content-type'));
  } catch (error) {
    // `fetch` says only "fetch failed", and keeps the reason in the cause.
    const cause = error instanceof TypeError ? (error.cause as NodeJS.ErrnoException | undefined) : undefined;
    throw cause ? new Error(`The feed cannot be read: ${messageOf(cause) || cause.code}.`) : error;
  } finally {
    clearTimeout(timer);
    stopping.removeEventListener('abort', giveUp);
  }
}
