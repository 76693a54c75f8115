import { open } from 'node:fs/promises';
import type { Command } from 'commander';
import { InputError } from '../model/errors.ts';
import type { RestoreReport } from '../retention/restore.ts';
import { addConnectionFlags, addDatabaseFlag, connect, type ConnectionFlags } from './connection.ts';
import { addExamples } from './help.ts';
import { checkInput, STANDARD_INPUT } from './input.ts';

interface Flags extends ConnectionFlags {
  readonly db?: string;
  readonly start?: string;
  readonly end?: string;
}

async function restoreBackup(file: string, flags: Flags): Promise<void> {
  await checkInput(file);
  const body = file === STANDARD_INPUT ? process.stdin : (await open(file)).createReadStream();
  const { databases } = await connect(
    flags,
    (api) => api.json<{ databases: string[] }>('POST', '/api/v1/backup', { body }),
    { creates: true },
  );
  console.log(`Restored the databases: ${databases.join(', ') || 'none'}.`);
}

async function restoreDetail(flags: Flags): Promise<void> {
  const body = { db: flags.db, start: flags.start, end: flags.end };
  const { restored, notArchived } = await connect(flags, (api) =>
    api.json<RestoreReport>('POST', '/api/v1/restore', { body }),
  );
  console.log(`Restored ${restored.values} values. Restored days are held for seven days.`);
  if (notArchived.length > 0) console.log(`Expired without an archive: ${notArchived.join(', ')}.`);
}

export function declare(command: Command): void {
  command
    .argument('[backup]', 'a file from `varve backup`, or - for standard input')
    .option('--start <time>', 'without a file: bring back archived detail from this time')
    .option('--end <time>', 'and up to this one');
  addConnectionFlags(addDatabaseFlag(command)).action((file: string | undefined, flags: Flags) => {
    const hasRange = flags.start !== undefined || flags.end !== undefined;
    if (file === undefined && flags.start !== undefined && flags.end !== undefined) return restoreDetail(flags);
    if (file !== undefined && !hasRange && command.getOptionValueSource('db') !== 'cli')
      return restoreBackup(file, flags);
    throw new InputError('usage', 'Give either a backup file, which is restored whole, or --start and --end.');
  });
  addExamples(command, [
    'varve restore --start 2025-01-05 --end 2025-01-06',
    'varve restore monday.varve --data ./new-data',
  ]);
}
