import type { ColumnReport, ImportReport } from '../formats/import/report.ts';
import { formatTable, printable } from './table.ts';

const FORMAT_NAMES = { csv: 'CSV', json: 'JSON', jsonl: 'JSON Lines', line: 'line protocol' };
const MAX_LISTED = 12;

function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 || noun === 'series' ? '' : 's'}`;
}

function list(names: readonly string[]): string {
  const more = names.length - MAX_LISTED;
  return names.slice(0, MAX_LISTED).join(', ') + (more > 0 ? ` and ${more} more` : '');
}

function fieldText({ name, type, unit }: ColumnReport): string {
  const details = [type !== 'number' && type, unit && `in ${unit}`].filter(Boolean);
  return details.length > 0 ? `${name} [${details.join(', ')}]` : name;
}

function previewTable({ preview }: ImportReport): string {
  const tags = [...new Set(preview.flatMap((point) => Object.keys(point.tags)))];
  const fields = [...new Set(preview.flatMap((point) => Object.keys(point.fields)))].slice(0, MAX_LISTED);
  const pick = (values: object, keys: string[]): unknown[] =>
    keys.map((key) => new Map(Object.entries(values)).get(key));
  const rows = preview.map((point) => [point.time, ...pick(point.tags, tags), ...pick(point.fields, fields)]);
  return formatTable(['time', ...tags, ...fields], rows);
}

/** What was inferred, then what was stored. */
export function summarize(file: string, report: ImportReport): string {
  const { time, columns = [], overwritten, skipped } = report;
  const inRole = (role: ColumnReport['role']): ColumnReport[] => columns.filter((column) => column.role === role);
  const missing = inRole('field').reduce((sum, column) => sum + (column.missing ?? 0), 0);
  const layout = [
    FORMAT_NAMES[report.format],
    report.encoding,
    report.delimiter && `delimiter ${JSON.stringify(report.delimiter)}`,
    report.headerLine && `header on line ${report.headerLine}`,
    report.rowsPath && `rows at ${report.rowsPath}`,
    columns.some(({ decimal }) => decimal === ',') && 'decimal comma',
  ];
  const facts = {
    Format: layout.filter(Boolean).join(', '),
    Time: time && [time.columns.join(' + '), time.format, time.tz && `read in ${time.tz}`].filter(Boolean).join(', '),
    Tags: list(inRole('tag').map(({ name }) => name)),
    Fields: list(inRole('field').map(fieldText)),
    Empty: list(inRole('empty').map(({ name }) => name)),
    Missing: missing > 0 && `${counted(missing, 'cell')} without a value`,
    Range: `${report.first} to ${report.last}`,
    Repeats:
      overwritten > 0 &&
      `${counted(overwritten, 'row')} overwrote an earlier row of the same series and time; the last wins`,
    Skipped: skipped > 0 && counted(skipped, 'bad row'),
  };
  const outcome =
    `${report.dryRun ? 'Would store' : 'Stored'} ${counted(report.rows, 'row')} (${counted(report.values, 'value')}, ` +
    `${counted(report.series, 'series')}) as ${list(report.measurements)} in database ${list(report.databases)}.`;
  const lines = [
    file,
    ...Object.entries(facts).flatMap(([label, text]) => (text ? `  ${label.padEnd(9)}${text}` : [])),
    ...report.notes.flatMap((note) => note.split('\n').map((line, n) => `  ${(n ? '' : 'Note').padEnd(9)}${line}`)),
    ...(report.dryRun ? ['', ...previewTable(report).split('\n'), ''] : []),
    report.dryRun ? `${outcome} Nothing was written.` : outcome,
  ];
  return lines.map(printable).join('\n');
}
