import { writeFile } from 'node:fs/promises';
import type { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { createGzip } from 'node:zlib';
import { type Command, Option } from 'commander';
import { addConnectionFlags, addDatabaseFlag, connect, type ConnectionFlags } from './connection.ts';
import { addExamples } from './help.ts';
import { copied, printStream, saveWhole } from './output.ts';
import { addSelectionFlags, type SelectionFlags } from './selection.ts';

interface ExportFlags extends ConnectionFlags, SelectionFlags {
  readonly db?: string;
  readonly format?: string;
  readonly level?: string;
  readonly output?: string;
}

function formatOf(file = ''): string {
  return /\.(jsonl|ndjson|json)(\.gz)?$/i.test(file) ? 'jsonl' : /\.(lp|line|txt)(\.gz)?$/i.test(file) ? 'line' : 'csv';
}

function save(reply: Readable, file: string): Promise<void> {
  return saveWhole(file, (handle) => {
    const write = (source: AsyncIterable<Buffer>): Promise<void> => writeFile(handle, source);
    return copied(/\.gz$/i.test(file) ? pipeline(reply, createGzip(), write) : pipeline(reply, write));
  });
}

async function run(flags: ExportFlags): Promise<void> {
  const { db, measurement, fields, where, start, end, tz, every, level, aggregates, output } = flags;
  const format = flags.format ?? formatOf(output);
  const query = {
    db,
    measurement,
    fields,
    where: JSON.stringify(where),
    start,
    end,
    tz,
    every,
    level,
    aggregates,
    format,
  };
  await connect(flags, async (api) => {
    const reply = await api.send('GET', '/api/v1/export', { query });
    await (output === undefined || output === '-' ? printStream(reply) : save(reply, output));
  });
}

export function declare(command: Command): void {
  addSelectionFlags(addDatabaseFlag(command))
    .addOption(
      new Option('--level <level>', 'points, or the aggregates of each period').choices([
        'raw',
        'hour',
        'day',
        'month',
        'year',
      ]),
    )
    .addOption(
      new Option('--format <format>', "(default: by the file's name, else csv)").choices(['csv', 'jsonl', 'line']),
    )
    .option('-o, --output <file>', 'write here instead of standard output; gzipped if it ends in .gz');
  addExamples(addConnectionFlags(command), [
    'varve export -o everything.lp.gz',
    'varve export --measurement weather --start 2024-01-01 --end 2025-01-01 > 2024.csv',
    'varve export --measurement quote --where symbol=DAX --level day --format jsonl',
  ]).action(run);
}
