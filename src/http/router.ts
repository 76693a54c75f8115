import type { RequestListener } from 'node:http';
import express, { type NextFunction, type Request, type Response } from 'express';
import type { Config } from '../app/config.ts';
import { InputError, NotFoundError, quote, VarveError } from '../model/errors.ts';
import type { Handler } from './dispatcher.ts';
import { crossOriginHeaders } from './influx-headers.ts';
import { sendError } from './respond.ts';
import type { Route } from './route.ts';

/** The Express application that finds a route for any request, or says why there is none. */
export function createRouter(config: Config, handlers: ReadonlyMap<Route, Handler>): RequestListener {
  const app = express().disable('x-powered-by');
  const methodsByPath = new Map<string, string[]>();
  for (const [{ method, path }, handler] of handlers) {
    methodsByPath.getOrInsert(path, []).push(method);
    app[method.toLowerCase() as Lowercase<Route['method']>](path, (request, response) => {
      // A wildcard's segments come as a list.
      const params = Object.entries(request.params).map(([name, value]) => [name, [value].flat().join('/')]);
      handler(request, response, Object.fromEntries(params));
    });
  }
  for (const [path, methods] of methodsByPath) {
    const allow = methods.join(', ');
    app.all(path, (request, response) => {
      if (request.method === 'OPTIONS')
        return void response.writeHead(204, { Allow: allow, ...crossOriginHeaders(config, path) }).end();
      const message = `${quote(request.path)} does not take ${request.method}. Use ${methods.join(' or ')}.`;
      sendError(response, new VarveError(405, 'bad_method', message), { Allow: allow });
    });
  }
  app.use((request: Request, response: Response) => {
    const message = `There is nothing at ${quote(request.path)}. The routes are listed at /docs.`;
    sendError(response, new NotFoundError('unknown_route', message), {});
  });
  // Handlers answer their own failures, so only the decoding of a path can end here.
  app.use((_error: unknown, request: Request, response: Response, _next: NextFunction) => {
    const message = `The path ${quote(request.path)} is not percent-encoded UTF-8. Write a % as %25.`;
    sendError(response, new InputError('bad_path', message), {});
  });
  return app;
}
