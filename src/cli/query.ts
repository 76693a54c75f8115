import { type Command, InvalidArgumentError, Option } from 'commander';
import { influxql } from '../client/influxql.ts';
import type { Transport } from '../client/transport.ts';
import type { QueryResult } from '../client/types.ts';
import { csvCell } from '../formats/csv-cell.ts';
import { stringifyJson } from '../http/json.ts';
import { InputError } from '../model/errors.ts';
import { addConnectionFlags, addDatabaseFlag, connect, type ConnectionFlags } from './connection.ts';
import { addExamples } from './help.ts';
import { printStream } from './output.ts';
import { addSelectionFlags, commaList, type SelectionFlags } from './selection.ts';
import { formatTable } from './table.ts';

interface QueryFlags extends ConnectionFlags, SelectionFlags {
  readonly db?: string;
  readonly format: 'table' | 'csv' | 'json';
  readonly fill?: string;
}

type Cell = string | number | boolean | null | undefined;

interface Entry {
  readonly name?: string;
  readonly tags?: Readonly<Record<string, string>>;
  readonly columns: readonly string[];
  readonly values?: readonly (readonly Cell[])[];
}

/** One grid for entries that share their columns, with the tags first. */
function gridsOf(entries: readonly Entry[]): { head: string[]; rows: Cell[][] }[] {
  const keys = [...new Set(entries.flatMap(({ tags = {} }) => Object.keys(tags)))];
  const hasNames = new Set(entries.map(({ name }) => name)).size > 1;
  const grids = new Map<string, { head: string[]; rows: Cell[][] }>();
  for (const { name, tags = {}, columns, values = [] } of entries) {
    const head = [...(hasNames ? ['name'] : []), ...keys, ...columns];
    const grid = grids.get(head.join()) ?? { head, rows: [] };
    grids.set(head.join(), grid);
    const labels = [
      ...(hasNames ? [name] : []),
      ...keys.map((key) => (Object.hasOwn(tags, key) ? tags[key] : undefined)),
    ];
    for (const row of values) grid.rows.push([...labels, ...row]);
  }
  return [...grids.values()];
}

function print(entries: readonly Entry[], format: 'table' | 'csv'): void {
  const texts = gridsOf(entries).map(({ head, rows }) =>
    format === 'table'
      ? formatTable(head, rows)
      : [head, ...rows].map((row) => row.map((cell) => csvCell(cell ?? undefined)).join()).join('\n'),
  );
  if (texts.length > 0) console.log(texts.join('\n\n'));
  else console.error('No rows.');
}

async function ask(
  api: Transport,
  { format, fill, ...question }: Omit<QueryFlags, keyof ConnectionFlags>,
): Promise<void> {
  const body = {
    ...question,
    fill: fill && Number.isFinite(+fill) ? +fill : fill,
    ...(format === 'csv' && { format }),
  };
  if (format !== 'table') {
    await printStream(await api.send('POST', '/api/v1/query', { body }));
    if (format === 'json') console.log();
    return;
  }
  const { series, notes } = await api.json<QueryResult>('POST', '/api/v1/query', { body });
  print(series, format);
  for (const note of notes) console.error(`Note: ${note}`);
}

async function run(statement: string | undefined, flags: QueryFlags): Promise<void> {
  const { url, token, data, config, store, ...asked } = flags;
  const { db, format, ...selection } = asked;
  const connection = { url, token, data, config, store };
  if (statement === undefined) {
    if (flags.measurement === undefined)
      throw new InputError('usage', 'Give --measurement, or a statement such as "SHOW MEASUREMENTS".');
    return connect(connection, (api) => ask(api, asked));
  }
  const [stray] = Object.keys(selection);
  if (stray) throw new InputError('usage', `Give a statement or flags such as "${stray}", not both.`);
  const results = await connect(connection, (api) => influxql(api, statement, db));
  if (format === 'json') console.log(stringifyJson({ results }));
  else
    print(
      results.flatMap(({ series = [] }) => series),
      format,
    );
}

function count(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError('It must be a whole number from 1.');
  return Number(text);
}

export function declare(command: Command): void {
  addSelectionFlags(addDatabaseFlag(command.argument('[influxql]', 'InfluxQL statements, in place of the flags')))
    .option('--group-by <tags>', 'part the series by these tags; * for all', commaList)
    .option('--fill <how>', 'for empty buckets: none, null, previous, linear or a number')
    .option('--interpolate <how>', 'the curve between points: linear or previous')
    .option('--max-gap <duration>', 'the longest gap that a fill or curve may bridge')
    .option('--window <duration>', 'aggregate over a sliding window')
    .option('--limit <rows>', 'the most rows of each series', count)
    .option('--descending', 'newest first')
    .addOption(
      new Option('--format <format>', 'how to print the answer').choices(['table', 'csv', 'json']).default('table'),
    );
  addExamples(addConnectionFlags(command), [
    'varve query --measurement weather --aggregates mean,max --every 1mo',
    'varve query -m fan --where region=north,east --start now-1h --format csv',
    'varve query "SELECT mean(l) FROM dax WHERE time > now() - 1d GROUP BY time(1h)"',
    'varve query "SHOW MEASUREMENTS"',
  ]).action(run);
}
