import type { Command } from 'commander';
import type { RequestOptions } from '../client/transport.ts';
import { InputError, quote } from '../model/errors.ts';
import type { Keep } from '../retention/policies.ts';
import type { PassOutcome } from '../retention/retention.ts';
import type { Forecast, Space } from '../retention/usage.ts';
import { addConnectionFlags, addDatabaseFlag, connect, type ConnectionFlags } from './connection.ts';
import { addExamples } from './help.ts';
import { formatTable } from './table.ts';

const LEVELS = ['raw', 'hour', 'day', 'month', 'year'] as const;

interface Flags extends ConnectionFlags, Keep {
  readonly db?: string;
  readonly json?: boolean;
  readonly dryRun?: boolean;
  readonly measurement?: string;
  readonly where?: string[];
  readonly archive?: boolean;
  readonly grace?: string;
  readonly trustClock?: boolean;
}

interface Shown {
  readonly db: string;
  readonly name: string;
  readonly measurement?: string;
  readonly where: Record<string, string | string[]>;
  readonly keep: Keep;
  readonly archive: boolean;
}

interface Changed {
  readonly notes?: string[];
  readonly wouldExpire?: Forecast;
}

async function ask<T>(
  flags: Flags,
  method: string,
  path: string,
  options: RequestOptions,
  show: (reply: T) => string,
): Promise<void> {
  const reply = await connect(flags, (api) => api.json<T>(method, `/api/v1/${path}`, options), {
    creates: method === 'PUT',
  });
  console.log(flags.json ? JSON.stringify(reply ?? {}, null, 2) : show(reply));
}

function keepText(keep: Keep): string {
  return LEVELS.flatMap((level) => (keep[level] ? `${level} ${keep[level]}` : [])).join(', ') || 'everything';
}

function policyRow({ db, name, measurement = '', where, keep, archive }: Shown): string[] {
  const tags = Object.entries(where).map(([tag, values]) => `${tag}=${[values].flat().join('|')}`);
  return [db, name, measurement, tags.join(' '), keepText(keep), archive ? 'yes' : 'no'];
}

function spaceTable(levels: Space): string {
  return formatTable(
    ['level', 'rows', 'bytes'],
    LEVELS.map((level) => [level, levels[level].rows, levels[level].bytes]),
  );
}

function changeText(done: string, { notes = [], wouldExpire }: Changed = {}): string {
  if (!wouldExpire) return [done, ...notes].join('\n');
  const { points, bytes, series, levels } = wouldExpire;
  const summary = `Nothing was changed. Would expire ${points} points and ${bytes} bytes in ${series} series.`;
  return [summary, ...notes, spaceTable(levels)].join('\n');
}

function whereOf(pairs: readonly string[] = []): object {
  const where = new Map<string, string[]>();
  for (const pair of pairs) {
    const [, tag, value] = /^([^=]+)=(.*)$/s.exec(pair) ?? [];
    if (!tag) throw new InputError('usage', `The --where ${quote(pair)} is not TAG=VALUE. Write it like room=attic.`);
    where.getOrInsert(tag, []).push(value!);
  }
  return Object.fromEntries(where);
}

function set(name: string, flags: Flags): Promise<void> {
  const { db, measurement, archive } = flags;
  if (LEVELS.every((level) => flags[level] === undefined)) {
    throw new InputError('usage', 'Say what to keep, such as --raw 30d. To exempt series, use --raw forever.');
  }
  const keep = Object.fromEntries(LEVELS.map((level) => [level, flags[level]]));
  const options = {
    query: { dry_run: flags.dryRun },
    body: { db, measurement, where: whereOf(flags.where), keep, archive },
  };
  return ask<Shown & Changed>(flags, 'PUT', `policies/${encodeURIComponent(name)}`, options, (reply) =>
    changeText(`The policy ${quote(name)} of ${quote(reply.db)} keeps ${keepText(reply.keep)}.`, reply),
  );
}

function passText({ expired, archivedFiles, waitingDays, blocked, clockWarning }: Omit<PassOutcome, 'errors'>): string {
  const waiting = Object.entries(waitingDays).filter(([, days]) => days > 0);
  return [
    `Expired ${expired.values} values; wrote ${archivedFiles} archive files.`,
    ...waiting.map(([reason, days]) => `Days that are due but wait (${reason}): ${days}`),
    ...blocked,
    ...(clockWarning ? [clockWarning] : []),
  ].join('\n');
}

export function declare(command: Command): void {
  const subcommand = (usage: string, summary: string, options?: { isDefault: boolean }): Command =>
    addConnectionFlags(addDatabaseFlag(command.command(usage, options).description(summary))).option(
      '--json',
      'print the reply as JSON',
    );
  const dryRun = ['--dry-run', 'change nothing, and count what would expire'] as const;

  subcommand('list', 'List the policies', { isDefault: true }).action((flags: Flags) =>
    ask<{ policies: Shown[] }>(flags, 'GET', 'policies', { query: { db: flags.db } }, ({ policies }) =>
      policies.length === 0
        ? 'There are no policies, so nothing expires.'
        : formatTable(['db', 'name', 'measurement', 'where', 'keep', 'archive'], policies.map(policyRow)),
    ),
  );

  const setter = subcommand('set <name>', 'Create or replace a policy');
  for (const level of LEVELS)
    setter.option(
      `--${level} <duration>`,
      `how long to keep ${level === 'raw' ? 'points' : `${level}s`} (default: for ever)`,
    );
  setter
    .option('--measurement <name>', 'only this measurement')
    .option('--where <tag=value>', 'only series with this tag; may be repeated', (pair, pairs?: string[]) => [
      ...(pairs ?? []),
      pair,
    ])
    .option('--archive', "write each day's points to a file before they go")
    .option(...dryRun)
    .action(set);

  subcommand('remove <name>', 'Remove a policy')
    .alias('delete')
    .option(...dryRun)
    .action((name: string, flags: Flags) =>
      ask<Changed | undefined>(
        flags,
        'DELETE',
        `policies/${encodeURIComponent(name)}`,
        { query: { db: flags.db, dry_run: flags.dryRun } },
        (reply) => changeText(`Removed the policy ${quote(name)}.`, reply),
      ),
    );

  subcommand('which <series>', 'Tell which policy governs a series').action((series: string, flags: Flags) =>
    ask<Shown & { policies: string[] }>(
      flags,
      'GET',
      'retention/series',
      { query: { db: flags.db, series } },
      ({ policies, keep, archive }) =>
        policies.length === 0
          ? 'No policy governs it, so it is kept for ever.'
          : `${policies.join(' and ')}: keeps ${keepText(keep)}${archive ? ', with an archive' : ''}.`,
    ),
  );

  subcommand('usage', 'Show the space that each level takes').action((flags: Flags) =>
    ask<{ levels: Space }>(flags, 'GET', 'retention', { query: { db: flags.db } }, ({ levels }) => spaceTable(levels)),
  );

  subcommand('run', 'Archive and expire what is due, now')
    .option('--grace <duration>', 'spare days written to or restored within this time (default: 1d)')
    .option('--trust-clock', 'confirm that the clock is right after a jump or a long stop')
    .action((flags: Flags) => {
      const { db, grace, trustClock } = flags;
      return ask(flags, 'POST', 'expire', { body: { db, grace, trustClock } }, passText);
    });

  addExamples(command, [
    'varve policy set sensors --raw 30d --hour 2y --archive --dry-run',
    'varve policy set attic --measurement climate --where room=attic --raw 1y',
    'varve policy which climate,room=attic',
  ]);
}
