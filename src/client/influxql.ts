import { Readable } from 'node:stream';
import { InputError } from '../model/errors.ts';
import type { Transport } from './transport.ts';
import type { InfluxResult } from './types.ts';

/** A result for each statement. InfluxDB's protocol reports a failed statement inside a success; here it is thrown. */
export async function influxql(api: Transport, statements: string, db = 'default'): Promise<InfluxResult[]> {
  const { results } = await api.json<{ results: (InfluxResult & { error?: string })[] }>('POST', '/query', {
    query: { db },
    headers: { 'content-type': 'application/x-www-form-urlencoded' },
    body: Readable.from([new URLSearchParams({ q: statements }).toString()]),
  });
  const error = results.find((result) => result.error !== undefined)?.error;
  if (error !== undefined) throw new InputError('bad_statement', error);
  return results;
}
