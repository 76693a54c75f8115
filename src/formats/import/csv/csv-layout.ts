import { InputError, quote } from '../../../model/errors.ts';
import type { Job } from '../job.ts';
import { isMissing, writtenNumber } from '../table/cells.ts';
import { checkColumnCount, noRows, SAMPLE_ROWS } from '../table/table.ts';
import { StampReader } from '../time/stamps.ts';
import { isWrittenTime, plainName, timeNameRank } from '../time/time-column.ts';
import { partsByName } from '../time/time-parts.ts';
import { type Dialect, isBlank, parseRows } from './csv-rows.ts';

/** Where the table is in a file. */
export interface CsvLayout {
  readonly dialect: Dialect;
  readonly header: Row | undefined;
  /** The first rows of data; never none. */
  readonly body: readonly Row[];
}

type Kind = 'time' | 'number' | 'word' | 'none';

interface Row {
  readonly cells: string[];
  readonly line: number;
  readonly kinds: Kind[];
}

/** Earlier ones win a tie. */
const DELIMITERS = ['\t', ';', '|', ','];
const DELIMITER_NAMES = new Map(Object.entries({ tab: '\t', '\\t': '\t', space: ' ', comma: ',', semicolon: ';' }));
const UNIT =
  /^[([].*[)\]]$|^°|^(deg ?[CF]?|%|m\/s|km\/h|hPa|mbar|mm|[kM]?Wh?|W\/m.*|ppm|units?|UTC|yr|mo|dy|mn|TS|RN|Avg|Smp|Tot|-)$/;
/** A header is looked for among this many rows above the data. */
const HEADER_ROWS = 10;
const JUDGED_ROWS = 40;

const isValue = (kind: Kind | undefined): boolean => kind === 'time' || kind === 'number';

function commonest<T>(items: readonly T[]): T | undefined {
  const counts = new Map<T, number>();
  for (const item of items) counts.set(item, (counts.get(item) ?? 0) + 1);
  return [...counts].reduce<[T?, number?]>((best, entry) => (entry[1] >= (best[1] ?? 0) ? entry : best), [])[0];
}

class LayoutFinder {
  private readonly stamps: StampReader;
  private readonly newline: Dialect['newline'];
  private readonly lines: string[];

  constructor(private readonly job: Job) {
    const { head, headIsAll } = job.source;
    this.stamps = new StampReader(job.now);
    this.newline = head.includes('\n') || !head.includes('\r') ? '\n' : '\r';
    const lines = head.split(this.newline);
    this.lines = lines.slice(0, Math.min((job.options.skip ?? 0) + 2 * SAMPLE_ROWS, lines.length - Number(!headIsAll)));
  }

  find(): CsvLayout {
    const { skip, header: hasHeader, columns } = this.job.options;
    const dialect = { delimiter: this.delimiter(), newline: this.newline };
    const rows = this.rows(dialect, skip ?? 0);
    if (rows.length === 0) throw noRows();
    for (const { cells } of rows) checkColumnCount(cells.length);
    if (
      rows.every(({ cells }) => cells.length < 2) ||
      (dialect.delimiter === ',' && /^\s*[[{]\s*["{]/.test(rows[1]?.cells[0] ?? ''))
    ) {
      const cause = `Line ${rows[0]!.line}, ${quote(rows[0]!.cells.join())}, does not start a table, JSON or line protocol`;
      throw new InputError('unknown_format', `${cause}. Remove it, or give --delimiter or --format.`);
    }
    const start = hasHeader === false && skip !== undefined ? 0 : dataStart(rows);
    const above = rows.slice(0, start).slice(-HEADER_ROWS);
    // In "# time value", the mark heads no column.
    for (const { cells, kinds } of above) {
      if (dialect.delimiter !== ' ' || cells[0] !== '#' || cells.length <= rows[start]!.cells.length) continue;
      cells.shift();
      kinds.shift();
    }
    let header: Row | undefined;
    if (hasHeader !== false) header = skip !== undefined && start > 0 ? rows[0] : bestHeader(above, rows[start]!);
    if (!header && hasHeader) header = rows[0];
    if (!header && hasHeader === undefined && !columns) {
      const remedy = 'Name the columns with --columns time,a,b, or number them with --no-header';
      throw new InputError(
        'no_header',
        `Line ${rows[0]!.line}, ${quote(rows[0]!.cells)}, is data, so there is no header. ${remedy}.`,
      );
    }
    // Rows of units lie between the header and the data. One with a number where the data has one is data, if bad.
    const isData = (row: Row): boolean =>
      row === rows[start] || row.kinds.some((kind, n) => isValue(kind) && kind === rows[start]!.kinds[n]);
    // The tables of the US Geological Survey give each column's width and type there.
    const isWidths = (row: Row): boolean => row.cells.every((cell) => /^\d+[sdn]\s*$/.test(cell));
    const below = header ? rows.slice(rows.indexOf(header) + 1) : rows.slice(start);
    // A labelled row, such as "Decimals,4", is no data if one such as "Unit,EUR" follows it.
    const isLabel = (row: Row): boolean => row.line < rows[start]!.line && /^[^#\d]+$/.test(row.cells[0]!);
    const lastLabel = below.findLastIndex((row) => isLabel(row) && !isData(row) && row.kinds.includes('word', 1));
    const first = below.findIndex((row, n) => isData(row) && !isWidths(row) && !(n < lastLabel && isLabel(row)));
    const body = below.slice(Math.max(0, first)).slice(0, SAMPLE_ROWS);
    if (body.length === 0) throw noRows();
    // R leaves the column of row numbers without a heading.
    const isNumbered = ({ cells, kinds }: Row): boolean =>
      cells.length === header!.cells.length + 1 && /^\d+$/.test(cells[0]!) && kinds[1] === 'time';
    if (header && timeNameRank(header.cells[0]!) > 0 && body.every(isNumbered)) header.cells.unshift('');
    return { dialect, header, body };
  }

  private rows(dialect: Dialect, from: number, to?: number): Row[] {
    const text = this.lines.slice(from, to).join(this.newline);
    const { cells, lines, misquoted } = parseRows(text, dialect, from + 1, true);
    const rows = cells.flatMap((row, n) =>
      isBlank(row) ? [] : { cells: row, line: lines[n]!, kinds: row.map((cell) => this.kindOf(cell.trim())) },
    );
    // A title may hold any quote. Among the data, the full pass reports it.
    const [bad] = misquoted;
    const isTitle =
      bad !== undefined &&
      to === undefined &&
      bad <= HEADER_ROWS &&
      bad === rows[0]?.line &&
      rows[0].cells.length === 1;
    return isTitle ? this.rows(dialect, bad) : rows;
  }

  private kindOf(text: string): Kind {
    if (isMissing(text)) return 'none';
    if (writtenNumber(text)) return 'number';
    return /\d/.test(text) && isWrittenTime(text, this.stamps) ? 'time' : 'word';
  }

  /** The one that cuts the most cells into numbers and times. */
  private delimiter(): string {
    const { delimiter, format } = this.job.options;
    const given = delimiter ?? (format === 'tsv' ? 'tab' : /^"?sep=(.)"?\s*$/i.exec(this.lines[0] ?? '')?.[1]);
    if (given !== undefined) {
      if (/["\r\n]/.test(given))
        throw new InputError('bad_delimiter', `${quote(given)} cannot part cells. Give another --delimiter.`);
      return DELIMITER_NAMES.get(given) ?? given;
    }
    const end = this.lines.findLastIndex((line) => line.trim() !== '') + 1;
    const scoreOf = (candidate: string): number => {
      const rows = this.rows({ delimiter: candidate, newline: this.newline }, Math.max(0, end - JUDGED_ROWS), end);
      const shares = rows.map(({ cells, kinds }) => {
        // Cutting at a decimal comma makes a number too, but leaves the rest of the row in one cell.
        if (candidate === ',' && cells.length > 1 && /[;\t]/.test(cells[0]!)) return 0.01;
        const filled = kinds.filter((kind) => kind !== 'none').length || 1;
        return kinds.length > 1 ? 0.01 + kinds.filter(isValue).length / filled : 0;
      });
      return shares.reduce((sum, share) => sum + share, 0);
    };
    const scores = DELIMITERS.map(scoreOf);
    const best = Math.max(...scores);
    const chosen = DELIMITERS[scores.indexOf(best)]!;
    // Spaces are inside times and titles too, so they part cells only where a title-free line lacks the others.
    const hasHeading =
      this.lines.slice(0, end).filter((line) => line.includes(chosen)).length >= Math.min(end, JUDGED_ROWS / 2);
    const isSpaced = !hasHeading && scoreOf(' ') > Math.max(1.5 * best, Math.min(end, JUDGED_ROWS) / 3);
    return isSpaced ? ' ' : best > 0 ? chosen : ',';
  }
}

/** The first row that looks like most rows: a value in the column that holds times, else in the first with numbers. */
function dataStart(rows: readonly Row[]): number {
  const filled = rows.filter(({ kinds }) => kinds.some(isValue));
  const width = commonest(filled.map(({ cells }) => cells.length)) ?? 0;
  const typical = filled.filter(({ cells }) => cells.length === width);
  const kinds = Array.from({ length: width }, (_, n) => commonest(typical.map((row) => row.kinds[n])));
  const key = kinds.includes('time') ? kinds.indexOf('time') : kinds.indexOf('number');
  if (key < 0) {
    if (rows.length === 1) throw noRows();
    return 1;
  }
  const isData = (row: Row | undefined): boolean =>
    row !== undefined && row.kinds[key] === kinds[key] && !row.cells[0]!.startsWith('#');
  const isHeading = (row: Row): boolean =>
    row.cells.length >= width &&
    row.kinds[key] === 'word' &&
    !row.kinds.some(isValue) &&
    row.cells.some((cell) => timeNameRank(cell) === 2);
  // Details above the table, such as "Exported,2024-01-31", can look like data.
  const heading = rows.slice(0, rows.length - 1).findIndex(isHeading);
  const from = rows.slice(0, Math.max(0, heading)).filter(isData).length <= HEADER_ROWS ? heading : -1;
  const start = rows.findIndex(
    (row, n) => n > from && isData(row) && (from >= 0 || row.cells.length === width || isData(rows[n + 1])),
  );
  return Math.max(0, start);
}

/** Of titles, group names, column names and units, the row that names the most columns. The lowest wins a tie. */
function bestHeader(rows: readonly Row[], data: Row): Row | undefined {
  const width = data.cells.length;
  const scores = rows.map(({ cells, kinds }) => {
    const names = cells.map((cell) => cell.trim().replace(/^#/, ''));
    const weights = names.map((name, n): number => {
      // The column of times often has no heading.
      if (name === '') return n === 0 && data.kinds[0] === 'time' ? 0.75 : 0;
      if (n >= width) return -0.25;
      if (kinds[n] === 'time') return -1;
      return (kinds[n] === 'number' || UNIT.test(name) ? 0.25 : 1) * (names.indexOf(name) < n ? 0.5 : 1);
    });
    const hasParts = cells.length === width && partsByName(names.map(plainName)) !== undefined;
    const hasTime = names.filter(Boolean).length > 1 && names.some((name) => timeNameRank(name) === 2);
    const bonus = hasParts ? 3 : hasTime ? 1.5 : 0;
    return weights.reduce((sum, weight) => sum + weight, bonus);
  });
  const best = rows[scores.lastIndexOf(Math.max(...scores))];
  return best && best.cells.length > 1 ? best : undefined;
}

export function findLayout(job: Job): CsvLayout {
  return new LayoutFinder(job).find();
}
