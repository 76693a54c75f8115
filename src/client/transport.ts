import type { IncomingMessage } from 'node:http';
import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { InputError, quote, UnavailableError, VarveError } from '../model/errors.ts';
import { http } from '../model/node-http.ts';
import type { Address } from './types.ts';

export const DEFAULT_URL = 'http://127.0.0.1:9000';

export interface RequestOptions {
  /** Parameters of the URL. Undefined ones are left out. */
  readonly query?: Readonly<Record<string, string | number | boolean | readonly string[] | undefined>>;
  /** A stream is sent as it is, anything else as JSON. */
  readonly body?: unknown;
  readonly headers?: Readonly<Record<string, string>>;
  readonly signal?: AbortSignal | undefined;
}

async function errorOf(response: IncomingMessage): Promise<VarveError> {
  const status = response.statusCode!;
  const body = await text(response);
  const isJson = response.headers['content-type']?.includes('json');
  const { error, code } = (isJson ? JSON.parse(body) : {}) as { error?: string; code?: string };
  return new VarveError(status, code ?? 'http_error', error ?? `The service answered ${status}: ${quote(body)}`);
}

/** Requests to one service. It uses node:http, since fetch gives up on an answer after five minutes. */
export class Transport {
  private readonly root: URL;
  private readonly token: string | undefined;

  constructor({ url = DEFAULT_URL, token }: Address = {}) {
    if (!/^https?:\/\//i.test(url) || !URL.canParse(url)) {
      throw new InputError('bad_url', `The URL ${quote(url)} is not an HTTP address. Write it like ${DEFAULT_URL}.`);
    }
    this.root = new URL(url.endsWith('/') ? url : `${url}/`);
    this.token = token;
  }

  /** The reply as a stream. Any answer but a success is thrown as a VarveError. */
  async send(method: string, path: string, options: RequestOptions = {}): Promise<IncomingMessage> {
    const { query = {}, body, headers, signal } = options;
    const url = new URL(`.${path}`, this.root);
    for (const [name, value] of Object.entries(query)) {
      // A parameter that comes only once is parted at commas, so a list always ends with an empty item.
      const items = typeof value === 'object' ? [...value, ''] : [value];
      for (const item of items) if (item !== undefined) url.searchParams.append(name, `${item}`);
    }
    const isStream = body instanceof Readable;
    const json = isStream ? undefined : JSON.stringify(body);
    const { request } = url.protocol === 'https:' ? await import('node:https') : http;
    const outgoing = request(url, {
      method,
      signal,
      headers: {
        ...(this.token && { authorization: `Bearer ${this.token}` }),
        ...(isStream && { 'content-type': 'application/octet-stream' }),
        ...(json && { 'content-type': 'application/json', 'content-length': Buffer.byteLength(json) }),
        ...headers,
      },
    });
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      outgoing.on('response', resolve).on('error', (cause) => reject(this.unreachable(cause)));
      if (!isStream) outgoing.end(json);
      else body.on('error', (error) => (reject(error), outgoing.destroy())).pipe(outgoing);
    });
    if (response.statusCode! < 300) return response;
    const error = await errorOf(response);
    if (isStream) outgoing.destroy();
    throw error;
  }

  /** The reply's JSON, or undefined if it has no body. */
  async json<T = unknown>(method: string, path: string, options?: RequestOptions): Promise<T> {
    const response = await this.send(method, path, options);
    const body = await text(response).catch((cause: Error) => Promise.reject(this.unreachable(cause)));
    return (body ? JSON.parse(body) : undefined) as T;
  }

  private unreachable(cause: NodeJS.ErrnoException): VarveError {
    const message = `No answer from Varve at ${this.root.origin} (${cause.code ?? cause.message}). Check that it is running there.`;
    return new UnavailableError('unreachable', message, { cause });
  }
}
