import { InputError } from '../../model/errors.ts';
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
  if (/^(\{.*\}\s*[\r\n]\s*\{|\[.*\]\s*[\r\n]\s*\[)/.test(start)) return 'jsonl';
  if (/^(\{|\[\s*[[\]{])/.test(start)) return 'json';
  return isLineProtocol(head) ? 'line' : 'csv';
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
  if (format === 'line') return readLines(job);
  if (format === 'csv') return isTypedCsv(head) ? readTypedCsv(job) : readTable(csvTable(job), job);
  const items = jsonItems(job, format);
  for await (const [first] of items.read(new BadRows())) {
    if (isPoint(first?.value)) return readJsonPoints(items, job);
    if (first) break;
  }
  return readTable(await jsonTable(items, job), job);
}
