import { LIMITS } from '../../../model/limits.ts';
import type { Job } from '../job.ts';
import { tooLong } from '../source.ts';
import { addName, checkColumnCount, linePlace, type Rows, type Table } from '../table/table.ts';
import { findLayout } from './csv-layout.ts';
import { csvRows, isBlank } from './csv-rows.ts';

/** After a delimiter and a space, the parser leaves a cell's quotes in place. */
function unquoted(cell: string): string {
  return cell.startsWith(' "') && cell.trimEnd().endsWith('"') ? cell.trim().slice(1, -1) : cell;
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

  const isPadded = source.head.includes(`${dialect.delimiter} "`);
  const tidy = (cells: string[]): string[] => (isPadded ? cells.map(unquoted) : cells);
  // Files that were joined end to end repeat their header.
  const isHeader = (cells: string[]): boolean =>
    header !== undefined && header.cells.every((name, n) => name.trim() === cells[n]?.trim());

  return {
    inferred: { format: 'csv', delimiter: dialect.delimiter, ...(header && { headerLine: header.line }) },
    names: [...names],
    sample: body.map(({ cells }) => tidy(cells)),
    preamble: source.head.split(dialect.newline, firstLine - 1).join('\n'),
    width: names.size,
    favoursPoint: ![';', '\t'].includes(dialect.delimiter),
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
