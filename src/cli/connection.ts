import { existsSync } from 'node:fs';
import { type Command, Option } from 'commander';
import { DEFAULT_URL, Transport } from '../client/transport.ts';
import { InputError, quote } from '../model/errors.ts';

export interface ConnectionFlags {
  readonly url?: string | undefined;
  readonly token?: string | undefined;
  readonly data?: string | undefined;
  readonly config?: string | undefined;
  readonly store?: string | undefined;
}

/** Declares the flags that say which service a command talks to. */
export function addConnectionFlags(command: Command): Command {
  return command
    .optionsGroup('Connection (each flag has a variable: VARVE_URL, VARVE_TOKEN, and so on):')
    .option('--url <url>', `a running service (default: ${DEFAULT_URL})`)
    .option('--token <token>', 'the token to present to it')
    .option('--data <dir>', 'open this data folder instead, while no service is using it')
    .option('--config <file>', 'with --data: the configuration file')
    .option('--store <url>', 'open this Couchbase or MongoDB store instead')
    .optionsGroup('Options:');
}

export function addDatabaseFlag(command: Command): Command {
  return command.addOption(new Option('--db <name>', 'the database (default: "default")').env('VARVE_DB'));
}

/** Runs `work` against the service at `--url`, or against one started on a loopback port for `--data`. */
export async function connect<T>(
  flags: ConnectionFlags,
  work: (api: Transport) => Promise<T>,
  { creates = false } = {},
): Promise<T> {
  const { env } = process;
  const asksToOpen = flags.data !== undefined || flags.store !== undefined;
  if (flags.url !== undefined && asksToOpen) {
    throw new InputError('usage', 'Give --url to reach a running service, or --data to open a folder, not both.');
  }
  const token = flags.token ?? env.VARVE_TOKEN;
  const url = asksToOpen ? undefined : (flags.url ?? env.VARVE_URL);
  const { data = env.VARVE_DATA, store = env.VARVE_STORE, config = env.VARVE_CONFIG } = flags;
  if (url !== undefined || (data ?? store) === undefined) return work(new Transport({ url, token }));

  // A mistyped folder would otherwise read as an empty one, and its backup replace a good one.
  if (!creates && store === undefined && !existsSync(data!)) {
    throw new InputError('no_folder', `There is no data folder ${quote(data!)}.`);
  }
  const { startServer } = await import('./serve.ts');
  const server = await startServer({ data, store, config });
  try {
    return await work(new Transport({ url: server.url, token: server.token }));
  } finally {
    await server.stop();
  }
}
