import { lookup } from 'node:dns/promises';
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import type { RequestListener, Server, ServerOptions } from 'node:http';
import { type AddressInfo, isIPv6, type Socket } from 'node:net';
import type { Config } from '../app/config.ts';
import type { Services } from '../app/services.ts';
import { InputError, messageOf, quote } from '../model/errors.ts';
import { LIMITS } from '../model/limits.ts';
import { http } from '../model/node-http.ts';
import { allRoutes } from './all-routes.ts';
import { Dispatcher, type Handler, stoppingError } from './dispatcher.ts';

const SWEEP_MS = 1000;
/** How long a stop waits for requests under way. Docker kills after ten seconds. */
const DRAIN_MS = 5000;
const IDLE_CHECK_MS = 20;
const NO_PARAMS = Object.freeze({});

export interface Listening {
  readonly url: string;
  /** Takes no more requests, and lets those under way finish. */
  close(): Promise<void>;
}

/** Exact paths skip Express, whose routing costs more than a small write; it is loaded when first needed. */
function createListener(services: Services, dispatcher: Dispatcher): RequestListener {
  const handlers = new Map(allRoutes(services, dispatcher).map((route) => [route, dispatcher.handlerFor(route)]));
  const exact = new Map<string, Partial<Record<string, Handler>>>();
  for (const [{ method, path }, handler] of handlers) {
    if (!/[:*{]/.test(path)) exact.set(path, { [method]: handler, ...exact.get(path) });
  }
  let router: Promise<RequestListener> | undefined;
  return (request, response) => {
    const url = request.url!;
    const mark = url.indexOf('?');
    const handler = exact.get(mark < 0 ? url : url.slice(0, mark))?.[request.method!];
    if (handler) return handler(request, response, NO_PARAMS);
    router ??= import('./router.ts').then(({ createRouter }) => createRouter(services.config, handlers));
    void router.then((route) => route(request, response));
  };
}

async function createServer({ tls, limits }: Config): Promise<Server> {
  const options: ServerOptions = {
    maxHeaderSize: LIMITS.headerBytes,
    headersTimeout: limits.stalledClientMs,
    connectionsCheckingInterval: SWEEP_MS,
    // The dispatcher limits a request's time by its route, and one timer a socket serves for idle ones too.
    requestTimeout: 0,
    keepAliveTimeout: 0,
  };
  if (!tls) return http.createServer(options);
  try {
    const [https, cert, key] = await Promise.all([import('node:https'), readFile(tls.cert), readFile(tls.key)]);
    const { passphrase } = tls;
    return https.createServer({ ...options, cert, key, passphrase, handshakeTimeout: limits.stalledClientMs });
  } catch (error) {
    const remedy = 'tls.cert and tls.key must name PEM files that belong together.';
    throw new InputError('bad_config', `TLS cannot be set up: ${messageOf(error)}. ${remedy}`);
  }
}

/** The address to listen on. Refuses one that others can reach unless there are tokens. */
export async function listenAddress({ host, tokens }: Config): Promise<string> {
  const { address } = await lookup(host).catch(() => {
    throw new InputError('bad_config', `The host ${quote(host)} has no address. Use one such as 127.0.0.1.`);
  });
  if (tokens.length > 0 || /^(127\.|::1$)/.test(address)) return address;
  throw new InputError(
    'token_required',
    `Listening on ${quote(host)} would open all data to the network. ` +
      'Add tokens to the configuration or set VARVE_ADMIN_TOKEN, or listen on 127.0.0.1.',
  );
}

export async function listen(services: Services, address: string): Promise<Listening> {
  const { config, log } = services;
  const dispatcher = new Dispatcher(services);
  const listener = createListener(services, dispatcher);
  const server = await createServer(config);
  server.maxConnections = config.limits.connections;
  // `closeAllConnections` misses those that are still in their TLS handshake.
  const sockets = new Set<Socket>();
  server.on('connection', (socket: Socket) => sockets.add(socket.on('close', () => sockets.delete(socket))));
  server.on('request', listener).on('checkContinue', listener);
  server.on('clientError', (error, socket) => dispatcher.onMalformed(error, socket as Socket));
  server.setTimeout(config.limits.stalledClientMs, (socket: Socket) => dispatcher.onSilence(socket));
  await once(server.listen(config.port, address), 'listening').catch((error: unknown) => {
    throw new InputError('cannot_listen', `Cannot listen: ${messageOf(error)}. Choose another --port or --host.`);
  });
  server.on('error', (error) => log.error({ err: error }, 'A connection could not be accepted'));
  const sweep = setInterval(() => dispatcher.endOverdue(), Math.min(SWEEP_MS, config.limits.queryMs)).unref();

  const { port } = server.address() as AddressInfo;
  return {
    url: `${config.tls ? 'https' : 'http'}://${isIPv6(address) ? `[${address}]` : address}:${port}`,
    async close() {
      dispatcher.stopping = true;
      const closed = once(server.close(), 'close');
      for (const exchange of dispatcher.active.all()) {
        if (exchange.route.longRunning && exchange.response.headersSent) dispatcher.end(exchange, stoppingError());
      }
      const idle = setInterval(() => server.closeIdleConnections(), IDLE_CHECK_MS);
      const patience = setTimeout(() => sockets.forEach((socket) => socket.destroy()), DRAIN_MS);
      await closed;
      for (const timer of [idle, patience, sweep]) clearTimeout(timer);
    },
  };
}
