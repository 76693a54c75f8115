import { BadRows, type Job } from '../job.ts';
import { addName, type Cells, checkColumnCount, noRows, type Rows, SAMPLE_ROWS, type Table } from '../table/table.ts';
import type { JsonItems } from './json-items.ts';
import type { Json } from './json-parser.ts';
import { RecordMaker } from './json-records.ts';

const ROWS_AT_ONCE = 2000;

function cellText(value: Json): string {
  if (typeof value !== 'number') return value === null ? '' : `${value as string | boolean | bigint}`;
  // A large float must not pass for an integer that has lost digits.
  return Object.is(value, -0) ? '-0' : Math.abs(value) > Number.MAX_SAFE_INTEGER ? value.toExponential() : `${value}`;
}

/** As the first of a list of lists. */
function isHeadings(value: Json): value is string[] {
  return Array.isArray(value) && value.every((cell) => typeof cell === 'string' && !/^[-\d]|\d:\d/.test(cell));
}

export async function jsonTable(items: JsonItems, job: Job): Promise<Table> {
  const maker = new RecordMaker(job.now);
  const listName = /\.([^.*]+)\.\*$/.exec(items.inferred.rowsPath ?? '')?.[1];
  const names: string[] = [];
  const taken = new Set<string>();
  /** For each key its column, and further ones where a row has the key more than once. */
  const indexes = new Map<string, number[]>();
  const place = (cells: string[], key: string, value: Json): void => {
    const known = indexes.getOrInsertComputed(key, () => []);
    let index = known.find((column) => cells[column] === undefined);
    if (index === undefined) {
      known.push((index = names.push(addName(taken, job.options.columns?.[names.length] ?? key)) - 1));
      checkColumnCount(names.length);
    }
    cells[index] = cellText(value);
  };

  async function* rows(badRows = new BadRows()): AsyncGenerator<Rows> {
    let found = { cells: [] as Cells[], lines: [] as number[] };
    let headings: string[] | undefined;
    for await (const chunk of items.read(badRows)) {
      for (const { value, key, line } of chunk) {
        if (line === 1 && isHeadings(value)) {
          headings = value;
          continue;
        }
        const item = headings && Array.isArray(value) ? { columns: headings, values: [value] } : value;
        for (const record of maker.recordsOf(item, key === undefined ? [] : [['time', key]], listName)) {
          const cells: string[] = [];
          for (const [name, cell] of record) place(cells, name, cell);
          found.lines.push(line);
          if (found.cells.push(cells) < ROWS_AT_ONCE) continue;
          yield found;
          found = { cells: [], lines: [] };
        }
      }
    }
    yield found;
  }

  const preamble = /(time[ _]?zone|"tz)"\s*:\s*"[^"]*/i.exec(job.source.head)?.[0] ?? '';
  const unread = new BadRows();
  for await (const { cells } of rows(unread)) {
    if (cells.length === 0) break;
    return { ...items, names, sample: cells.slice(0, SAMPLE_ROWS), preamble, favoursPoint: true, rows };
  }
  throw unread.count > 0 ? unread.refusal() : noRows();
}
