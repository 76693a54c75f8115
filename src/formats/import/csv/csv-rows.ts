import Papa from 'papaparse';
import { InputError } from '../../../model/errors.ts';
import { LIMITS } from '../../../model/limits.ts';
import { type Source, tooLong } from '../source.ts';
import { cellAt } from '../table/cells.ts';

export interface Dialect {
  /** A space stands for any run of spaces and tabs. */
  readonly delimiter: string;
  /** With `\n`, a `\r` before it stays at the end of the last cell, so files that mix line ends read well. */
  readonly newline: '\n' | '\r' | '\r\n';
}

export interface ParsedRows {
  readonly cells: string[][];
  readonly lines: number[];
  /** The lines of rows whose quotes do not pair up. */
  readonly misquoted: number[];
  readonly nextLine: number;
  /** The start of a row that the text does not finish. */
  readonly rest: string;
}

/** Parses text that starts on `line`. Unless `isEnd`, its unfinished last row is handed back. */
export function parseRows(text: string, { delimiter, newline }: Dialect, line: number, isEnd: boolean): ParsedRows {
  const input = delimiter === ' ' ? text.replace(/[ \t]+/g, ' ').replace(/^ | (?=[\r\n])/gm, '') : text;
  // Its "fast mode" is the slower one by a quarter.
  const parser = new Papa.Parser({ delimiter, newline, fastMode: false });
  const { data, errors, meta } = parser.parse(input, 0, !isEnd) as Papa.ParseResult<string[]>;
  const hasQuotes = input.includes('"');
  const lines = data.map((cells) => {
    const start = line++;
    if (hasQuotes) for (const cell of cells) if (cell.includes(newline)) line += cell.split(newline).length - 1;
    return start;
  });
  const misquoted = errors.flatMap(({ row }) => lines[row!] ?? []);
  return { cells: data, lines, misquoted, nextLine: line, rest: input.slice(meta.cursor) };
}

export function isBlank(cells: readonly string[]): boolean {
  for (let n = 0; n < cells.length; n++) if (cellAt(cells, n) !== '') return false;
  return true;
}

/** Every row from `firstLine` on. */
export async function* csvRows(source: Source, dialect: Dialect, firstLine: number): AsyncGenerator<ParsedRows> {
  let rest = '';
  let line = 1;
  const parse = (text: string, isEnd: boolean): ParsedRows => {
    // Lines above the table are free text, where a quote need not be closed.
    for (let end; line < firstLine && (end = text.indexOf(dialect.newline)) >= 0; line++) {
      text = text.slice(end + dialect.newline.length);
    }
    const rows = parseRows(line < firstLine && isEnd ? '' : text, dialect, line, isEnd);
    // A wrong quote can swallow the rows after it, so it cannot be skipped like other bad rows.
    if (rows.misquoted.length > 0) {
      const remedy = 'Close it, and write a quote inside a quoted cell twice';
      throw new InputError(
        'bad_quotes',
        `Line ${rows.misquoted[0]} has a quote that is not closed at the end of its cell. ${remedy}.`,
      );
    }
    ({ rest, nextLine: line } = rows);
    if (rest.length > LIMITS.lineBytes) throw tooLong(`The row on line ${line}`);
    return rows;
  };
  for await (const text of source.text()) yield parse(rest + text, false);
  yield parse(rest.replace(/\r$/, ''), true);
}
