import { z } from 'zod';
import type { Database } from '../../engine/database.ts';
import { InputError, quote } from '../../model/errors.ts';
import { JsonQuery, toQuery, zoneOf } from '../../query/json-query.ts';
import { cellValue, type Chunk, type Group, type Query } from '../../query/model.ts';
import { runQuery } from '../../query/run.ts';
import { Where } from '../../query/where.ts';
import { LEVELS } from '../../time/calendar.ts';
import { nameList } from '../import/options.ts';
import { writeRows } from '../results.ts';
import { csvWriter, jsonLinesWriter, lineWriter, type RowWriter, type Writer } from './writers.ts';

const STEPS = { raw: undefined, hour: '1h', day: '1d', month: '1mo', year: '1y' } as const;
const DEFAULT_AGGREGATES = ['count', 'sum', 'mean', 'min', 'max', 'first', 'last'];

const jsonParameter = z.string().transform((text, context): unknown => {
  try {
    return JSON.parse(text);
  } catch {
    context.addIssue(`${quote(text)} is not JSON such as {"region":"north"}`);
    return z.NEVER;
  }
});

export const exportOptions = z
  .object({
    db: z.string(),
    format: z.enum(['csv', 'jsonl', 'line']).describe('csv when left out.'),
    measurement: z.string().describe('Every measurement when left out.'),
    fields: nameList,
    where: jsonParameter.pipe(Where).describe('As in a query, in JSON.'),
    start: z.string(),
    end: z.string(),
    tz: z.string(),
    level: z.enum(LEVELS).describe('Points, or the aggregates of each hour, day, month or year.'),
    every: z.string().describe('Any other length of bucket.'),
    aggregates: nameList.pipe(JsonQuery.shape.aggregates.unwrap()),
  })
  .partial();

export type ExportOptions = z.infer<typeof exportOptions>;

function queriesOf(db: Database, options: ExportOptions): Query[] {
  const { measurement, level, fields, where, start, end, tz } = options;
  if (level !== undefined && options.every !== undefined)
    throw new InputError('bad_query', 'Give level or every, not both.');
  if (measurement === undefined && (fields ?? where)) {
    throw new InputError('bad_query', 'Fields and conditions belong to one measurement. Name it too.');
  }
  const every = options.every ?? STEPS[level ?? 'raw'];
  const aggregates = options.aggregates ?? (every === undefined ? undefined : DEFAULT_AGGREGATES);
  const names = measurement === undefined ? [...db.catalog.measurements.keys()].toSorted() : [measurement];
  return names.map((name) =>
    toQuery(db, { measurement: name, fields, where, start, end, tz, every, aggregates, groupBy: ['*'] }),
  );
}

async function* rowsOf(
  db: Database,
  queries: readonly Query[],
  writer: Writer,
  signal: AbortSignal,
): AsyncGenerator<string> {
  let isFirst = true;
  let { header } = writer;
  for (const query of queries) {
    const answer = await runQuery(db, query, signal);
    let current: { group: Group; write: RowWriter } | undefined;
    const rowText = ({ group, columns, times }: Chunk, row: number, time: string): string => {
      const values = answer.columns.map(({ type }, n) => cellValue(columns[n]!, row, type));
      if (values.every((value) => value === undefined)) return '';
      if (current?.group !== group) {
        const tags = Object.fromEntries(Object.entries(group.tags).filter(([, value]) => value !== ''));
        current = { group, write: writer.series(query.measurement, tags, answer.columns) };
      }
      const preamble = isFirst ? (writer.preamble?.(times[row]!) ?? '') : '';
      isFirst = false;
      return preamble + current.write(time, values);
    };
    // The header waits for the first rows, so that a refused query still gets its status.
    for await (const text of writeRows(answer, (time) => writer.timeText(time), rowText)) {
      yield header + text;
      header = '';
    }
  }
  yield header;
}

/** Points or aggregates, series after series, in a form that imports back to the same data. */
export function exportData(
  db: Database,
  options: ExportOptions,
  signal: AbortSignal,
): { writer: Writer; text: AsyncIterable<string> } {
  const queries = queriesOf(db, options);
  const zone = zoneOf(db, options.tz);
  const tagKeys = new Set(
    queries.flatMap(({ measurement }) => [...db.catalog.measurements.get(measurement)!.tags.keys()]),
  );
  const fieldNames = new Set(queries.flatMap(({ columns }) => columns.map(({ name }) => name)));
  const { format = 'csv' } = options;
  const writer =
    format === 'line'
      ? lineWriter
      : format === 'jsonl'
        ? jsonLinesWriter(zone)
        : csvWriter(zone, [...tagKeys].toSorted(), [...fieldNames]);
  return { writer, text: rowsOf(db, queries, writer, signal) };
}
