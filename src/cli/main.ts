#!/usr/bin/env node
import { Command, CommanderError } from 'commander';
import { VERSION } from '../app/version.ts';
import { messageOf } from '../model/errors.ts';
import { EXIT, EXIT_CODES_HELP, exitCodeOf } from './exit-codes.ts';
import { addExamples } from './help.ts';

/** A command's file declares its flags and action. It imports anything heavy inside the action, to keep help quick. */
type Load = () => Promise<{ declare(command: Command): void }>;

const COMMANDS: readonly [name: string, summary: string, load: Load][] = [
  ['serve', 'Run the service', () => import('./serve-command.ts')],
  ['demo', 'Run the service with sample data and a live feed', () => import('./demo.ts')],
  ['import', 'Load CSV, JSON or line protocol files', () => import('./import.ts')],
  ['export', 'Write points or aggregates as CSV, JSON Lines or line protocol', () => import('./export.ts')],
  ['query', 'Ask a question, with flags or in InfluxQL', () => import('./query.ts')],
  ['policy', 'List, set and remove retention policies', () => import('./policy.ts')],
  ['restore', 'Bring back archived detail, or a backup', () => import('./restore.ts')],
  ['backup', 'Save a consistent copy of the data', () => import('./backup.ts')],
  ['verify', 'Check the stored documents', () => import('./verify.ts')],
  ['status', 'Show the state of the engine, sources, flows and retention', () => import('./status.ts')],
  ['publish-view', "Publish the stats view to Couchbase's own view engine", () => import('./publish-view.ts')],
];

async function run(words: string[]): Promise<void> {
  const program = new Command('varve')
    .description('A time-series history service with automatic rollups.')
    .version(VERSION)
    .showHelpAfterError('Add --help for usage.')
    .exitOverride();
  addExamples(program, [
    'varve demo',
    'varve serve --data ./data',
    'varve import weather.csv',
    'varve query --measurement weather --aggregates mean,max --every 1mo',
  ]).addHelpText('after', `\n${EXIT_CODES_HELP}`);

  const chosen = words[0] === 'help' ? words[1] : words[0];
  for (const [name, summary, load] of COMMANDS) {
    const command = program.command(name).summary(summary).description(`${summary}.`);
    if (name === chosen) (await load()).declare(command);
  }
  await program.parseAsync(words, { from: 'user' });
}

// A reader such as `head` may leave before the output ends.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') throw error;
});

try {
  await run(process.argv.slice(2));
} catch (error) {
  if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? 0 : EXIT.usage;
  else {
    console.error(`varve: ${messageOf(error)}`);
    process.exitCode = exitCodeOf(error);
  }
}
