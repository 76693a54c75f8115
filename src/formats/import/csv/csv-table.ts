import { quote } from '../../../model/errors.ts';
import { LIMITS } from '../../../model/limits.ts';
import type { Job } from '../job.ts';
import { tooLong } from '../source.ts';
import { cellAt } from '../table/cells.ts';
import { addName, checkColumnCount, linePlace, type Rows, type Table } from '../table/table.ts';
import { findLayout } from './csv-layout.ts';
import { csvRows, isBlank } from './csv-rows.ts';

/** The parser leaves quotes in place after a space, in a spreadsheet's ="007", and where they are single. */
function unquoted(cell: string): string {
  const match = /^[ =]"(.*)"\s*$|^ ?'(.*)'\s*$/s.exec(cell);
  return match ? (match[1] ?? match[2]!) : cell;
}

/** In a table aligned with spaces, words after the last number, such as "Provisional", are a remark on the row. */
function hasRemark(cells: readonly string[], width: number): boolean {
  if (cells.length <= width || /\d/.test(cells.slice(width).join())) return false;
  return /^[-\d.*#]+$/.test(cells[width - 1]!);
}

export function csvTable(job: Job): Table {
  const { source, options } = job;
  const firstEnd = source.head.search(/[\r\n]/);
  if ((firstEnd < 0 ? source.head.length : firstEnd) > LIMITS.lineBytes - 1) throw tooLong('Line 1');
  const { dialect, header, body } = findLayout(job);
  const { cells: firstCells, line: firstLine } = body[0]!;
  const headings = options.columns ?? header?.cells.map(unquoted) ?? firstCells.map(() => '');
  checkColumnCount(headings.length);
  const names = new Set<string>();
  for (const heading of headings) addName(names, heading);

  const { delimiter } = dialect;
  const hasOddQuotes = [`${delimiter} "`, `${delimiter}="`, `'${delimiter}'`].some((text) =>
    source.head.includes(text),
  );
  let hasRemarks = false;
  const tidy = (cells: string[]): string[] => {
    if (delimiter !== ' ' || !hasRemark(cells, names.size)) return hasOddQuotes ? cells.map(unquoted) : cells;
    if (!hasRemarks) job.notes.push(`Remarks after the last column, such as ${quote(cells.at(-1))}, were left out.`);
    hasRemarks = true;
    return cells.slice(0, names.size);
  };
  // Files that were joined end to end repeat their header.
  const headerCells = header?.cells.map((name) => name.trim());
  const isHeader = (cells: string[]): boolean =>
    headerCells?.[0] === cellAt(cells, 0) && headerCells.every((name, n) => name === cells[n]?.trim());

  return {
    inferred: { format: 'csv', delimiter, ...(header && { headerLine: header.line }) },
    names: [...names],
    sample: body.map(({ cells }) => tidy(cells)),
    preamble: source.head.split(dialect.newline, firstLine - 1).join('\n'),
    width: names.size,
    favoursPoint: ![';', '\t'].includes(delimiter),
    placeOf: linePlace,
    async *rows(): AsyncGenerator<Rows> {
      for await (const parsed of csvRows(source, dialect, firstLine)) {
        const rows = { cells: [] as string[][], lines: [] as number[] };
        parsed.cells.forEach((cells, n) => {
          if (isBlank(cells) || isHeader(cells)) return;
          rows.cells.push(tidy(cells));
          rows.lines.push(parsed.lines[n]!);
        });
        yield rows;
      }
    },
  };
}
