import type { IncomingMessage, OutgoingHttpHeaders, ServerResponse } from 'node:http';
import type { Socket } from 'node:net';
import { parse as parseQuery } from 'node:querystring';
import type { Services } from '../app/services.ts';
import { UnavailableError, VarveError } from '../model/errors.ts';
import { Roster } from '../model/roster.ts';
import { Access } from './access.ts';
import { Bodies, bodyStream } from './body.ts';
import { clientGone, Exchange } from './exchange.ts';
import { crossOriginHeaders, influxHeaders, isInfluxPath } from './influx-headers.ts';
import { parseJson } from './json.ts';
import { RouteMetrics } from './request-metrics.ts';
import { refuseMalformed, sendError, sendResult } from './respond.ts';
import type { Route } from './route.ts';
import { strictly, validate } from './validate.ts';

export type Handler = (request: IncomingMessage, response: ServerResponse, params: Record<string, string>) => void;

function parametersOf(url: string): Record<string, unknown> {
  const mark = url.indexOf('?');
  return mark < 0 ? {} : parseQuery(url.slice(mark + 1), '&', '=', { maxKeys: 0 });
}

/** Takes each request through access, limits, validation, its handler and the metrics. */
export class Dispatcher {
  readonly metrics: RouteMetrics[] = [];
  readonly active = new Roster<Exchange>();
  stopping = false;
  private readonly access: Access;
  private readonly bodies: Bodies;

  constructor(private readonly services: Services) {
    this.access = new Access(services.config);
    this.bodies = new Bodies(services.config.limits);
  }

  handlerFor(route: Route): Handler {
    const metrics = new RouteMetrics(route.method, route.path);
    this.metrics.push(metrics);
    const querySchema = strictly(route.query);
    const bodySchema = typeof route.body === 'object' ? strictly(route.body) : undefined;
    const isInflux = isInfluxPath(route.path);
    const crossOrigin = crossOriginHeaders(this.services.config, route.path);
    const headersFor = (request: IncomingMessage): OutgoingHttpHeaders => {
      const headers = isInflux ? influxHeaders() : {};
      if (request.headers.origin) Object.assign(headers, crossOrigin);
      if (this.stopping) headers.Connection = 'close';
      return headers;
    };

    return async (request, response, params) => {
      const exchange = new Exchange(this.services.engine, route, request, response, params);
      let failure: VarveError | undefined;
      try {
        exchange.query = validate(querySchema, this.admit(exchange), 'parameter');
        if (route.body === 'stream') {
          exchange.body = bodyStream(request);
        } else if (route.body) {
          const bytes = await this.bodies.read(exchange);
          exchange.body = bodySchema ? validate(bodySchema, bytes.length ? parseJson(bytes) : {}, 'body') : bytes;
        }
        const sending = sendResult(exchange, await route.handle(exchange), headersFor(request));
        if (sending) await sending;
      } catch (error) {
        failure = this.failureOf(error, exchange);
        sendError(response, failure, headersFor(request));
      }
      if (exchange.number !== undefined) this.active.take(exchange.number);
      this.bodies.release(exchange);
      metrics.record(failure?.status ?? response.statusCode, (performance.now() - exchange.startedMs) / 1000);
    };
  }

  /** Ends the requests that are abandoned or past the time limit. One sweep for all saves a timer for each. */
  endOverdue(): void {
    const { queryMs } = this.services.config.limits;
    const now = performance.now();
    for (const exchange of this.active.all()) {
      // A reply that is queued behind another never hears that its connection has closed.
      if (exchange.request.socket?.destroyed) exchange.abort(clientGone());
      if (exchange.route.longRunning || now - exchange.startedMs < queryMs) continue;
      const message = `The request is past the time limit of ${queryMs} ms (limits.queryMs). Ask for less at a time.`;
      this.end(exchange, new UnavailableError('time_limit', message));
    }
  }

  /** Drops a silent connection, unless the silence is Varve's own. */
  onSilence(socket: Socket): void {
    const exchange = this.exchangeOn(socket);
    if (exchange && socket.writableLength === 0) {
      if (exchange.request.complete || exchange.request.readableLength > 0)
        return void socket.setTimeout(socket.timeout!);
      const limit = `${socket.timeout} ms (limits.stalledClientMs)`;
      this.end(exchange, new VarveError(408, 'stalled', `No more of the body came within the limit of ${limit}.`));
    } else {
      socket.destroy();
    }
  }

  onMalformed(error: Error, socket: Socket): void {
    refuseMalformed(error, socket, this.exchangeOn(socket)?.response.headersSent ?? false);
  }

  /** Answers for a handler that is still at work, and tells it to stop. */
  end(exchange: Exchange, reason: VarveError): void {
    const { request, response } = exchange;
    exchange.abort(reason);
    // A handler that waits for the rest of its body is released only by this.
    if (!request.complete) response.once('close', () => request.destroy(reason));
    sendError(response, reason, { Connection: 'close' });
  }

  private exchangeOn(socket: Socket): Exchange | undefined {
    return this.active.all().find(({ response }) => response.socket === socket);
  }

  /** Lets a request in or throws, and gives its parameters without the credentials. */
  private admit(exchange: Exchange): Record<string, unknown> {
    const { route, request, response } = exchange;
    const parameters = parametersOf(request.url!);
    exchange.grant = this.access.admit(request.headers, parameters.p, route.scope);
    const limit = this.services.config.limits.concurrentRequests;
    if (this.stopping) throw stoppingError();
    // Probes must get through, or a busy service would be restarted.
    if (this.active.size >= limit && route.scope !== 'open') {
      throw new UnavailableError('busy', `${limit} requests are under way (limits.concurrentRequests). Try again.`);
    }
    if (route.body !== 'stream') this.bodies.checkLength(request);
    if (request.headers.expect) response.writeContinue();
    exchange.number = this.active.add(exchange);
    delete parameters.u;
    delete parameters.p;
    return parameters;
  }

  private failureOf(error: unknown, { route, response, signal }: Exchange): VarveError {
    if (signal.aborted) return signal.reason as VarveError;
    if (response.req.socket?.destroyed) return clientGone();
    // The route's pattern and not the URL, which may hold a token.
    const place = { method: route.method, route: route.path };
    if (error instanceof VarveError) {
      const level = error.status === 500 ? 'error' : 'debug';
      this.services.log[level]({ ...place, code: error.code }, error.message);
      return error;
    }
    this.services.log.error({ ...place, err: error }, 'A request failed');
    return new VarveError(500, 'internal', 'Varve met a fault of its own. Its log has the details; please report it.');
  }
}

export function stoppingError(): VarveError {
  return new UnavailableError('stopping', 'Varve is stopping. Try again when it is back, or on another instance.');
}
