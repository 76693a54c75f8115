import { type Params, withParams } from '../address.ts';
import { Store } from '../store.ts';
import type { Status } from './types.ts';

const STORAGE_KEY = 'varve.token';

export const token = new Store(sessionStorage.getItem(STORAGE_KEY) ?? localStorage.getItem(STORAGE_KEY));

/** A token lasts as long as the tab, unless it is remembered. */
export function setToken(value: string | null, remember = false): void {
  for (const storage of [sessionStorage, localStorage]) storage.removeItem(STORAGE_KEY);
  if (value !== null) (remember ? localStorage : sessionStorage).setItem(STORAGE_KEY, value);
  token.set(value);
}

export class ApiError extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

export function isRefusal(error: unknown): error is ApiError {
  return error instanceof ApiError && (error.status === 401 || error.status === 403);
}

interface Options {
  readonly query?: Params;
  /** A Blob is sent as it is, anything else as JSON. */
  readonly body?: object;
  readonly signal?: AbortSignal;
}

/** Relative to the page, so that a proxy may serve Varve under a prefix. */
export function urlOf(path: string, query: Params = {}): string {
  const url = new URL(path, document.baseURI);
  url.search = withParams(query).toString();
  return url.href;
}

export async function send(method: string, path: string, { query, body, signal }: Options = {}): Promise<Response> {
  const headers = new Headers();
  if (token.value) headers.set('Authorization', `Bearer ${token.value}`);
  const isJson = body !== undefined && !(body instanceof Blob);
  if (isJson) headers.set('Content-Type', 'application/json');
  const request = { method, headers, signal, body: isJson ? JSON.stringify(body) : (body as Blob | undefined) };
  const response = await fetch(urlOf(path, query), request).catch((cause: unknown) => {
    throw new Error('Varve does not answer. Check that it is running.', { cause });
  });
  if (response.ok) return response;
  // A proxy's failure is not JSON.
  const reply = (await response.json().catch(() => ({}))) as { error?: string };
  throw new ApiError(response.status, reply.error ?? `The answer was ${response.status} ${response.statusText}.`);
}

/** Calls a route under /api/v1, and gives its JSON. */
export async function api<T = undefined>(method: string, path: string, options?: Options): Promise<T> {
  const response = await send(method, `api/v1/${path}`, options);
  return (response.status === 204 ? undefined : await response.json()) as T;
}

/** Undefined for a token that is narrowed to some databases, which may not see the whole service's status. */
export function loadStatus(signal: AbortSignal): Promise<Status | undefined> {
  return api<Status>('GET', 'status', { signal }).catch((error: unknown) => {
    if (!isRefusal(error)) throw error;
    return undefined;
  });
}

/** The complete lines of a reply, as they arrive. */
export async function* linesOf(response: Response): AsyncGenerator<string[]> {
  const reader = response.body!.pipeThrough(new TextDecoderStream()).getReader();
  let rest = '';
  for (let read = await reader.read(); !read.done; read = await reader.read()) {
    const lines = (rest + read.value).split('\n');
    rest = lines.pop()!;
    yield lines;
  }
}
