import { openApiDocument } from '../openapi/document.ts';
import { openApiPage } from '../openapi/page.ts';
import { Reply, type Route, route } from '../route.ts';

export function openApiRoutes(groups: Readonly<Record<string, readonly Route[]>>): Route[] {
  return [
    route({
      method: 'GET',
      path: '/openapi.json',
      summary: 'The OpenAPI document.',
      scope: 'open',
      handle: () => openApiDocument(groups),
    }),
    route({
      method: 'GET',
      path: '/docs',
      summary: 'The OpenAPI document as a page.',
      scope: 'open',
      handle: () => new Reply('text/html; charset=utf-8', openApiPage(openApiDocument(groups))),
    }),
  ];
}
