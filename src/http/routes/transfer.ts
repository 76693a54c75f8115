import { PassThrough, type Readable } from 'node:stream';
import { z } from 'zod';
import type { Services } from '../../app/services.ts';
import { exportData, exportOptions } from '../../formats/export/export.ts';
import { importOptions } from '../../formats/import/options.ts';
import type { ImportEvent, ImportProgress, ImportReport } from '../../formats/import/report.ts';
import { InputError, NotFoundError, VarveError } from '../../model/errors.ts';
import { DEFAULT_DATABASE } from '../exchange.ts';
import { stringifyJson } from '../json.ts';
import { Reply, type Route, route } from '../route.ts';

const PROGRESS_EVERY_MS = 200;

const importQuery = importOptions.extend({
  progress: z.stringbool().optional().describe('Answer with JSON Lines: progress, then the report or an error.'),
});

/** An import that ends before its first progress is due answers as any request does, errors included. */
function withProgress(
  start: (listener: (progress: ImportProgress) => void) => Promise<ImportReport>,
  { log }: Services,
): Promise<Reply> {
  const events = new PassThrough();
  const reply = new Reply('application/x-ndjson', events);
  const lineOf = (event: ImportEvent): string => `${stringifyJson(event)}\n`;
  return new Promise((resolve, reject) => {
    let lastMs: number | undefined;
    let hasBegun = false;
    const report = start((progress) => {
      if (performance.now() - (lastMs ??= performance.now()) < PROGRESS_EVERY_MS) return;
      lastMs = performance.now();
      hasBegun = true;
      events.write(lineOf({ progress }));
      resolve(reply);
    });
    report.then(
      (done) => (events.end(lineOf({ report: done })), resolve(reply)),
      (error: unknown) => {
        if (!hasBegun) return reject(error);
        if (!(error instanceof VarveError)) log.error({ err: error }, 'An import failed');
        const { message, code, status } =
          error instanceof VarveError
            ? error
            : new VarveError(500, 'internal', "The import failed. See the service's log.");
        events.end(lineOf({ error: message, code, status }));
      },
    );
  });
}

export function transferRoutes(services: Services): Route[] {
  return [
    route<z.infer<typeof importQuery>, Readable>({
      method: 'POST',
      path: '/api/v1/import',
      summary: 'Imports a file of CSV, JSON or line protocol, plain or gzipped, which is the whole body.',
      scope: 'write',
      query: importQuery,
      body: 'stream',
      longRunning: true,
      async handle(call) {
        const { progress, ...options } = call.query;
        if (options.db) call.authorize('write', options.db);
        if (call.request.headers['content-type']?.startsWith('multipart/')) {
          throw new InputError(
            'bad_upload',
            'Send the file itself as the body, as curl --data-binary does, not a form.',
          );
        }
        // Its parsers and encodings would add a fifth to the service's start.
        const { importFile } = await import('../../formats/import/import.ts');
        const start = (onProgress: (progress: ImportProgress) => void): Promise<ImportReport> =>
          importFile(call.body, options, {
            defaultName: DEFAULT_DATABASE,
            now: services.engine.clock(),
            signal: call.signal,
            find: (name) =>
              call
                .database(name)
                .catch((error) => (error instanceof NotFoundError ? undefined : Promise.reject(error))),
            create: (name) => call.database(name, { create: true }),
            onProgress,
          });
        return progress ? withProgress(start, services) : start(() => {});
      },
    }),
    route({
      method: 'GET',
      path: '/api/v1/export',
      summary: 'Exports points or aggregates as CSV, JSON Lines or line protocol.',
      scope: 'read',
      query: exportOptions,
      longRunning: true,
      async handle(call) {
        const { writer, text } = exportData(await call.database(call.query.db), call.query, call.signal);
        const headers = { 'Content-Disposition': `attachment; filename="export.${writer.extension}"` };
        return new Reply(writer.contentType, text, { headers });
      },
    }),
  ];
}
