import type { Job } from '../job.ts';
import type { TimeColumn } from '../time/time-column.ts';
import { cellAt } from './cells.ts';
import { ColumnSurvey } from './column-survey.ts';
import type { Cells, Table } from './table.ts';

/** The memory that the sample of rows may take, in characters. */
const SAMPLE_BUDGET = 4_000_000;
const CELL_COST = 30;
/** The times of these first rows are all sampled; after them, about one time in `SAMPLE_RATE`. */
const FIRST_ROWS = 1000;
const SAMPLE_RATE = 61;

/** What one pass over a table found. Only rows with a time count. */
export interface Survey {
  readonly rows: number;
  readonly columns: readonly ColumnSurvey[];
  /** Rows with fewer cells than the header. */
  readonly shortRows: number;
  /** What follows this line is a footer. */
  readonly lastLine: number;
  /** How many more steps from row to row go forwards in time than backwards. */
  readonly rises: number;
  /** For a sample of times, the rows that have each. */
  readonly rowsByTime: readonly (readonly Cells[])[];
}

/** Tests for the user's own markers of a missing value. A number matches however it is padded: -200 and -200,0. */
export function markerTest(markers: readonly string[] = []): (text: string) => boolean {
  if (markers.length === 0) return () => false;
  const numbers = markers.map(Number).filter(Number.isFinite);
  return (text) => markers.includes(text) || (numbers.length > 0 && numbers.includes(+text.replace(',', '.')));
}

export async function surveyTable(table: Table, time: TimeColumn, job: Job): Promise<Survey> {
  const isMarker = markerTest(job.options.missing);
  const columns: ColumnSurvey[] = [];
  const others: number[] = [];
  const byTime = new Map<number, Cells[]>();
  const found = { rows: 0, shortRows: 0, lastLine: 0, rises: 0 };
  let spent = 0;
  const last = { text: undefined as string | undefined, key: NaN };

  for await (const { cells: rows, lines } of table.rows()) {
    while (columns.length < table.names.length) {
      if (!time.indexes.includes(columns.length)) others.push(columns.length);
      columns.push(new ColumnSurvey(isMarker));
    }
    for (let row = 0; row < rows.length; row++) {
      const [cells, line] = [rows[row]!, lines[row]!];
      const text = time.textOf(cells);
      const key = text === last.text ? last.key : time.survey.add(text, line);
      if (key === undefined) continue;
      found.rises += Math.sign(key - last.key) || 0;
      last.text = text;
      last.key = key;
      found.rows++;
      found.lastLine = line;
      if (cells.length < (table.width ?? 0)) found.shortRows++;
      for (const index of others) columns[index]!.add(cellAt(cells, index), line);

      if (spent > SAMPLE_BUDGET) continue;
      // Half of the budget is kept for later rows of the times already chosen.
      const isChosen = spent < SAMPLE_BUDGET / 2 && (found.rows <= FIRST_ROWS || key % SAMPLE_RATE === 0);
      if (isChosen && !byTime.has(key)) byTime.set(key, []);
      if (byTime.get(key)?.push(structuredClone(cells))) {
        for (const cell of cells) spent += CELL_COST + (cell?.length ?? 0);
      }
    }
  }
  return { ...found, columns, rowsByTime: [...byTime.values()] };
}
