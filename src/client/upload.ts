import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';
import type { ImportEvent, ImportProgress, ImportReport } from '../formats/import/report.ts';
import { UnavailableError, VarveError } from '../model/errors.ts';
import type { RequestOptions, Transport } from './transport.ts';

/** Sends a file to be imported. Progress is always asked for, so that no proxy takes a long import for a dead one. */
export async function upload(
  api: Transport,
  body: Readable,
  query: RequestOptions['query'],
  onProgress?: (progress: ImportProgress) => void,
): Promise<ImportReport> {
  const reply = await api.send('POST', '/api/v1/import', { body, query: { ...query, progress: true } });
  try {
    for await (const line of createInterface({ input: reply })) {
      const event = JSON.parse(line) as ImportEvent;
      if ('report' in event) return event.report;
      if ('error' in event) throw new VarveError(event.status, event.code, event.error);
      onProgress?.(event.progress);
    }
  } catch (error) {
    if (error instanceof VarveError) throw error;
  }
  throw new UnavailableError('cut_short', 'The service went away during the import. Run it again; that is harmless.');
}
