import { createReadStream } from 'node:fs';
import { basename } from 'node:path';
import type { Readable } from 'node:stream';
import { type Command, Option } from 'commander';
import type { RequestOptions, Transport } from '../client/transport.ts';
import { upload } from '../client/upload.ts';
import type { ImportReport } from '../formats/import/report.ts';
import { VarveError } from '../model/errors.ts';
import { addConnectionFlags, addDatabaseFlag, connect, type ConnectionFlags } from './connection.ts';
import { addExamples } from './help.ts';
import { summarize } from './import-summary.ts';
import { checkInput, STANDARD_INPUT } from './input.ts';
import { commaList } from './selection.ts';

type Parameters = NonNullable<RequestOptions['query']>;
type ImportFlags = ConnectionFlags & Parameters & { json?: boolean };

async function importOne(api: Transport, file: string, size: number, parameters: Parameters): Promise<ImportReport> {
  const body: Readable = file === STANDARD_INPUT ? process.stdin : createReadStream(file);
  const query = { ...parameters, filename: file === STANDARD_INPUT ? undefined : basename(file) };
  if (!process.stderr.isTTY) return upload(api, body, query);

  const { SingleBar } = await import('cli-progress');
  const bar = new SingleBar({ format: '{phase} [{bar}] {percentage}%', clearOnComplete: true });
  const show = (phase: string, fraction: number): void => bar.update(fraction, { phase: phase.padEnd(8) });
  let sent = 0;
  bar.start(1, 0, { phase: 'sending ' });
  body
    .pause()
    .addListener('data', (chunk: Buffer | string) => size > 0 && show('sending', (sent += chunk.length) / size));
  try {
    return await upload(api, body, query, ({ phase, fraction }) => show(phase, fraction));
  } finally {
    bar.stop();
  }
}

async function run(given: string[], flags: ImportFlags): Promise<void> {
  const { url, token, data, config, store, json, ...options } = flags;
  const snakeCase = (name: string): string => name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
  const parameters = Object.fromEntries(Object.entries(options).map(([name, value]) => [snakeCase(name), value]));
  const files = given.length > 0 ? given : [STANDARD_INPUT];
  const sizes = await Promise.all(files.map(checkInput));
  const importAll = async (api: Transport): Promise<void> => {
    for (const [n, file] of files.entries()) {
      const name = file === STANDARD_INPUT ? 'standard input' : file;
      const report = await importOne(api, file, sizes[n]!, parameters).catch((error: unknown) => {
        throw error instanceof VarveError
          ? new VarveError(error.status, error.code, `${name}: ${error.message}`)
          : error;
      });
      console.log(json ? JSON.stringify(report) : summarize(name, report));
    }
  };
  await connect({ url, token, data, config, store }, importAll, { creates: true });
}

export function declare(command: Command): void {
  const choice = (flags: string, help: string, choices: string[]): Option => new Option(flags, help).choices(choices);
  addDatabaseFlag(command.argument('[files...]', 'plain or gzipped; standard input if none or -'))
    .option('-m, --measurement <name>', "the measurement (default: the file's own, else its name)")
    .option('--dry-run', 'check the file and show how it is read, but store nothing')
    .option('--skip-bad-rows', 'store the good rows of a file that has bad ones')
    .option('--json', 'print the report as JSON')
    .optionsGroup('Layout (inferred unless given):')
    .addOption(choice('--format <format>', 'the kind of file', ['csv', 'tsv', 'json', 'jsonl', 'line']))
    .option('--encoding <name>', 'such as utf-8, utf-16le or windows-1252')
    .option('--delimiter <text>', 'a character, tab or space')
    .option('--skip <lines>', 'the number of lines above the header')
    .option('--header', 'the first row is the header')
    .option('--no-header', 'there is no header; columns are column1, column2, …')
    .option('--columns <names>', "names for the columns, in place of the header's", commaList)
    .option('--rows <path>', 'where the rows of a JSON document are, such as $.data.items')
    .optionsGroup('Time (inferred unless given):')
    .option('--time <columns>', 'the time column, or date,clock, or year,month,day,…', commaList)
    .option('--time-format <format>', 's, ms, us, ns, excel, or a pattern such as "dd.MM.yyyy HH:mm"')
    .addOption(choice('--date-order <order>', 'the order in dates such as 01/02/2024', ['dmy', 'mdy', 'ymd']))
    .option('--tz <zone>', "the zone of times without an offset (default: the database's)")
    .optionsGroup('Values (inferred unless given; a column is a name or a number from 1):')
    .option('--tags <columns>', 'the columns that tell series apart; "" for none', commaList)
    .option('--add-tags <key=value>', 'tags for every series, such as symbol=DAX', commaList)
    .option('--fields <columns>', 'only these columns become fields', commaList)
    .option('--text <columns>', 'keep these columns as text', commaList)
    .addOption(choice('--decimal <mark>', 'the decimal mark', ['point', 'comma', '.', ',']))
    .option('--missing <markers>', 'further cells that mean no value, such as -200', commaList);
  addExamples(addConnectionFlags(command), [
    'varve import weather.csv --dry-run',
    'varve import history.csv --measurement home --tags entity_id',
    'varve import air.csv --tz Europe/Rome --missing -200 --data ./data',
    'varve import DAX.csv --measurement quote --add-tags symbol=DAX',
    'cat log.txt | varve import --measurement log --columns time,temperature',
  ]).action(run);
}
