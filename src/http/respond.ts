import { once } from 'node:events';
import type { OutgoingHttpHeaders, ServerResponse } from 'node:http';
import type { Socket } from 'node:net';
import helmet from 'helmet';
import { InputError, VarveError } from '../model/errors.ts';
import { LIMITS } from '../model/limits.ts';
import { http } from '../model/node-http.ts';
import type { Exchange } from './exchange.ts';
import { stringifyJson } from './json.ts';
import { Reply } from './route.ts';

const JSON_TYPE = 'application/json; charset=utf-8';
const MAX_ERROR_HEADER_CHARS = 1000;

/** How long the rest of a refused body is discarded. Closing at once could reset the connection before the refusal is read. */
const LINGER_MS = 10_000;

/** Pages are also served over plain HTTP, and whether a whole domain is HTTPS only is not for one service to say. */
const securePage = helmet({
  contentSecurityPolicy: { directives: { upgradeInsecureRequests: null } },
  strictTransportSecurity: false,
});

function sendWhole(response: ServerResponse, status: number, headers: OutgoingHttpHeaders, body: string | Uint8Array) {
  headers['Content-Length'] = Buffer.byteLength(body);
  response.writeHead(status, headers).end(body);
}

async function sendChunks(
  { request, response, signal }: Exchange,
  status: number,
  headers: OutgoingHttpHeaders,
  chunks: AsyncIterable<string | Uint8Array>,
): Promise<void> {
  // The head waits for the first chunk, so that an early failure still gets its own status. Events may be long in coming.
  if (String(headers['Content-Type']).startsWith('text/event-stream')) {
    response.writeHead(status, headers).flushHeaders();
  }
  for await (const chunk of chunks) {
    signal.throwIfAborted();
    if (!response.headersSent) response.writeHead(status, headers);
    if (request.method === 'HEAD') break;
    if (!response.write(chunk)) await once(response, 'drain', { signal });
  }
  // A source that stops on the signal has not sent everything.
  signal.throwIfAborted();
  if (!response.headersSent) response.writeHead(status, headers);
  response.end();
}

/** Sends a handler's result, adding to `headers`. Only a stream takes time. */
export function sendResult(exchange: Exchange, result: unknown, headers: OutgoingHttpHeaders): Promise<void> | void {
  const { request, response } = exchange;
  if (response.headersSent) return;
  if (result === undefined) return void response.writeHead(204, headers).end();
  const { contentType, body, options } = result instanceof Reply ? result : new Reply(JSON_TYPE, stringifyJson(result));
  if (contentType.startsWith('text/html')) securePage(request, response, () => undefined);
  headers['Content-Type'] = contentType;
  headers['X-Content-Type-Options'] = 'nosniff';
  Object.assign(headers, options.headers);
  const status = options.status ?? 200;
  if (typeof body === 'string' || body instanceof Uint8Array) sendWhole(response, status, headers, body);
  else return sendChunks(exchange, status, headers, body);
}

/** Once a reply has begun, only a broken connection can tell the client that it is incomplete. */
export function sendError(response: ServerResponse, error: VarveError, headers: OutgoingHttpHeaders): void {
  if (response.writableEnded) return;
  if (response.headersSent) return void response.destroy();
  const { status, code, message } = error;
  const { req: request, socket } = response;
  headers['Content-Type'] = JSON_TYPE;
  headers['X-Content-Type-Options'] = 'nosniff';
  // Not Basic: a browser would remember those credentials, and add them to requests that other sites cause.
  if (status === 401) headers['WWW-Authenticate'] = 'Bearer realm="Varve"';
  if (status === 503) headers['Retry-After'] = 1;
  const isInflux = 'X-Influxdb-Version' in headers;
  if (isInflux) headers['X-Influxdb-Error'] = message.slice(0, MAX_ERROR_HEADER_CHARS).replace(/[^ -~]/g, '?');
  // InfluxDB's version 2 clients show `message`.
  const body = isInflux ? { error: message, code, message } : { error: message, code };
  sendWhole(response, status, headers, JSON.stringify(body));

  if (request.complete) return;
  request.unpipe().removeAllListeners('data').resume();
  setTimeout(() => request.complete || socket?.destroy(), LINGER_MS).unref();
}

function malformed({ code, message }: NodeJS.ErrnoException): VarveError {
  if (code === 'HPE_HEADER_OVERFLOW') {
    const cause = `The URL and headers are past the limit of ${LIMITS.headerBytes} bytes.`;
    return new VarveError(431, 'headers_too_large', `${cause} Send a long query in the body of a POST.`);
  }
  if (code === 'ERR_HTTP_REQUEST_TIMEOUT') {
    return new VarveError(408, 'stalled', 'The headers did not arrive within the limit (limits.stalledClientMs).');
  }
  return new InputError('bad_request', `${message}. Send valid HTTP, with the URL percent-encoded.`);
}

/** Answers what never became a request. Node's own refusal has no body, so it names nothing. */
export function refuseMalformed(error: Error, socket: Socket, isAnswering: boolean): void {
  if (!socket.writable || isAnswering) return void socket.destroy();
  const { status, code, message } = malformed(error);
  const body = JSON.stringify({ error: message, code });
  const head = `HTTP/1.1 ${status} ${http.STATUS_CODES[status]}\r\nConnection: close\r\nContent-Type: ${JSON_TYPE}`;
  socket.write(`${head}\r\nContent-Length: ${Buffer.byteLength(body)}\r\n\r\n${body}`);
  socket.destroySoon();
}
