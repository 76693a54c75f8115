import { readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import path from 'node:path';
import { promisify } from 'node:util';
import { gzip } from 'node:zlib';
import { z } from 'zod';
import { NotFoundError } from '../../model/errors.ts';
import { Reply, type Route, route } from '../route.ts';

/** Trusted types make the browser refuse any text as markup, should a library ever try. */
const CONTENT_POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self'",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
].join('; ');

async function load(file: string): Promise<{ plain: Buffer; gzipped: Buffer }> {
  const root = path.dirname(createRequire(import.meta.url).resolve('varve/package.json'));
  const plain = await readFile(path.join(root, 'dist/dashboard', file)).catch(() => {
    throw new NotFoundError('not_built', `The dashboard's ${file} cannot be read. Run "npm run build".`);
  });
  return { plain, gzipped: await promisify(gzip)(plain) };
}

/** A file is read when it is first asked for. It holds no data, so it needs no token. */
function fileRoute(urlPath: string, file: string, contentType: string): Route {
  let loaded: Awaited<ReturnType<typeof load>> | undefined;
  return route({
    method: 'GET',
    path: urlPath,
    summary: 'A file of the dashboard.',
    scope: 'open',
    // Mail and chat programs add parameters of their own to a shared link.
    query: z.looseObject({}),
    async handle({ request }) {
      loaded ??= await load(file);
      const headers = {
        'Content-Security-Policy': CONTENT_POLICY,
        'Cache-Control': 'no-cache',
        Vary: 'Accept-Encoding',
      };
      return /\bgzip\s*(,|$)/.test(request.headers['accept-encoding'] ?? '')
        ? new Reply(contentType, loaded.gzipped, { headers: { ...headers, 'Content-Encoding': 'gzip' } })
        : new Reply(contentType, loaded.plain, { headers });
    },
  });
}

export function dashboardRoutes(): Route[] {
  return [
    fileRoute('/', 'index.html', 'text/html; charset=utf-8'),
    fileRoute('/dashboard/app.js', 'app.js', 'text/javascript; charset=utf-8'),
    fileRoute('/dashboard/app.css', 'app.css', 'text/css; charset=utf-8'),
    fileRoute('/dashboard/icon.svg', 'icon.svg', 'image/svg+xml'),
  ];
}
