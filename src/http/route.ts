import type { IncomingMessage, ServerResponse } from 'node:http';
import type { ZodType } from 'zod';
import type { Database } from '../engine/database.ts';

export type Scope = 'read' | 'write' | 'admin';

/** One request, with its parameters and body already checked against the route's schemas. */
export interface Call<Query = unknown, Body = unknown> {
  readonly query: Query;
  readonly body: Body;
  /** The `:name` parts of the path, decoded. */
  readonly params: Readonly<Record<string, string>>;
  readonly request: IncomingMessage;
  readonly response: ServerResponse;
  /** Aborts when the client goes or the time limit passes. */
  readonly signal: AbortSignal;
  /** Whether the caller has `scope` on that database, or on all of them when none is named. */
  may(scope: Scope, database?: string): boolean;
  /** Throws 403 unless `may` holds. */
  authorize(scope: Scope, database?: string): void;
  /** Authorizes the route's scope on a database (`default` when left out), and opens it, caught up. */
  database(name: string | undefined, options?: { create?: boolean }): Promise<Database>;
}

/** An answer that is not one JSON value. Chunks are sent as the client takes them. */
export class Reply {
  constructor(
    readonly contentType: string,
    readonly body: string | Uint8Array | AsyncIterable<string | Uint8Array>,
    readonly options: { readonly status?: number; readonly headers?: Readonly<Record<string, string>> } = {},
  ) {}
}

export interface Route<Query = unknown, Body = unknown> {
  readonly method: 'GET' | 'POST' | 'PUT' | 'DELETE';
  /** In Express's syntax. */
  readonly path: string;
  /** One sentence for the OpenAPI document. */
  readonly summary: string;
  /** What a caller needs on some database to get in; `any` takes every valid token and `open` needs none. */
  readonly scope: Scope | 'any' | 'open';
  /** Without one, the route takes no parameters. */
  readonly query?: ZodType<Query>;
  /** A schema for JSON; `bytes` for a whole decompressed `Buffer`, valid until the reply is sent; `stream` for a decompressing `Readable`. */
  readonly body?: ZodType<Body> | 'bytes' | 'stream';
  /** For the OpenAPI document: the schema of `bytes` that the handler itself parses as JSON. */
  readonly bodyShape?: ZodType;
  /** Lifts the time limit, for streams and maintenance. */
  readonly longRunning?: boolean;
  /** Its result is sent as JSON; `undefined` is 204. */
  handle(call: Call<Query, Body>): unknown;
}

/** Infers a handler's types from its schemas. */
export function route<Query, Body>(definition: Route<Query, Body>): Route {
  return definition as Route;
}
