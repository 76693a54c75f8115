import { once } from 'node:events';
import type { Command } from 'commander';
import { decodeFrames } from '../engine/snapshot-frames.ts';
import { addConnectionFlags, connect, type ConnectionFlags } from './connection.ts';
import { addExamples } from './help.ts';
import { saveWhole } from './output.ts';

interface Flags extends ConnectionFlags {
  readonly db?: string;
}

/** Passes the backup to `save` while checking it, and tells what it held. */
function download(flags: Flags, save: (chunk: Buffer) => Promise<unknown>): Promise<string> {
  return connect(flags, async (api) => {
    let [bytes, databases] = [0, 0];
    async function* saved(): AsyncGenerator<Buffer> {
      for await (const chunk of (await api.send('GET', '/api/v1/backup', {
        query: { db: flags.db },
      })) as AsyncIterable<Buffer>) {
        await save(chunk);
        bytes += chunk.length;
        yield chunk;
      }
    }
    for await (const { header } of decodeFrames(saved())) databases += Number(header.type === 'database');
    return `${databases} ${databases === 1 ? 'database' : 'databases'} in ${bytes} bytes`;
  });
}

async function saveFile(file: string, flags: Flags): Promise<void> {
  const contents = await saveWhole(file, (handle) => download(flags, (chunk) => handle.appendFile(chunk)));
  console.log(`Saved ${contents} as ${file}.`);
}

export function declare(command: Command): void {
  command.argument('<file>', 'where to save it, or - for standard output').option('--db <name>', 'only this database');
  addConnectionFlags(command).action(async (file: string, flags: Flags) => {
    if (file !== '-' && file !== '/dev/stdout') return saveFile(file, flags);
    await download(flags, async (chunk) => process.stdout.write(chunk) || once(process.stdout, 'drain'));
  });
  addExamples(command, ['varve backup monday.varve', 'varve restore monday.varve --data ./new-data']);
}
