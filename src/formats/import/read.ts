import { InputError } from '../../model/errors.ts';
import { isFluxCsv, readFluxCsv } from './csv/flux-csv.ts';
import { csvTable } from './csv/csv-table.ts';
import { BadRows, type Job, type Reading } from './job.ts';
import { jsonItems } from './json/json-items.ts';
import { jsonTable } from './json/json-table.ts';
import { isLineProtocol, readLines } from './lines.ts';
import { isPoint, isTypedCsv, readJsonPoints, readTypedCsv } from './points.ts';
import type { ImportFormat } from './report.ts';
import { readTable } from './table/read-table.ts';
import { noRows } from './table/table.ts';

function formatOf({ source: { head }, options: { format } }: Job): ImportFormat {
  if (format) return format === 'tsv' ? 'csv' : format;
  const start = head.trimStart();
  if (/^(\{.*\}[ \t]*[\r\n]\s*\{|\[.*\][ \t]*[\r\n]\s*\[)/.test(start)) return 'jsonl';
  if (/^(\{|\[\s*[[\]{])/.test(start)) return 'json';
  return isLineProtocol(head) ? 'line' : 'csv';
}

/** A file whose rows say what they are has no columns to choose from, and such a choice must not pass unheeded. */
function withoutColumns(job: Job): Job {
  const cause = 'the file names its own tags, fields and types';
  const option = (['fields', 'missing', 'text', 'columns'] as const).find((name) => job.options[name]);
  if (option) throw new InputError('bad_option', `--${option} is for tables, but ${cause}. Leave it out.`);
  if (job.options.tags) job.notes.push(`--tags was not needed: ${cause}.`);
  return job;
}

/** Hands the file to the reader of its format. */
export async function readFile(job: Job): Promise<Reading> {
  const { head } = job.source;
  if (head.trim() === '') throw noRows();
  if (/^(PAR1\p{Cc}|%PDF|\s*<(\?xml|!doctype|html))/iu.test(head) || head.slice(0, 12).includes('\0')) {
    const cause = 'The file is not CSV, JSON or line protocol; it may be a workbook, an archive or a web page';
    throw new InputError('unknown_format', `${cause}. Unpack it, or save it as CSV.`);
  }
  const format = formatOf(job);
  if (format === 'line') return readLines(withoutColumns(job));
  if (format === 'csv' && isFluxCsv(job)) return readFluxCsv(withoutColumns(job));
  if (format === 'csv') return isTypedCsv(head) ? readTypedCsv(withoutColumns(job)) : readTable(csvTable(job), job);
  const items = jsonItems(job, format);
  for await (const [first] of items.read(new BadRows())) {
    if (isPoint(first?.value)) return readJsonPoints(items, withoutColumns(job));
    if (first) break;
  }
  return readTable(await jsonTable(items, job), job);
}
