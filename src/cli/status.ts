import type { Command } from 'commander';
import type { NodeStatus } from '../flows/meter.ts';
import { addConnectionFlags, connect, type ConnectionFlags } from './connection.ts';
import { addExamples } from './help.ts';
import { formatTable, printable } from './table.ts';

interface Status {
  readonly version: string;
  readonly uptimeSeconds: number;
  readonly engine?: object;
  readonly databases: readonly { name: string; tz: string; measurements: number; series: number }[];
  readonly sources?: readonly NodeStatus[];
  readonly flows?: readonly NodeStatus[];
  readonly retention?: object;
}

/** `foldLagSeconds: 2` becomes `fold lag seconds  2`. */
function facts(values: object = {}): string {
  const rows = Object.entries(values).filter(([, value]) => value !== null && value?.length !== 0);
  const label = (key: string): string => key.replace(/[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`);
  const width = Math.max(0, ...rows.map(([key]) => label(key).length));
  return rows
    .map(
      ([key, value]) =>
        `${label(key).padEnd(width)}  ${printable(typeof value === 'string' ? value : JSON.stringify(value))}`,
    )
    .join('\n');
}

function nodeTable(nodes: readonly NodeStatus[] = []): string {
  const rows = nodes.map((node) => [
    node.name,
    node.kind,
    node.database,
    node.state,
    node.eventsIn,
    node.eventsOut,
    node.errors,
    node.lagSeconds,
    node.lastError?.message,
  ]);
  return rows.length > 0
    ? formatTable(['name', 'kind', 'database', 'state', 'in', 'out', 'errors', 'lag (s)', 'last error'], rows)
    : '';
}

function describe({ version, uptimeSeconds, engine, databases, sources, flows, retention }: Status): string {
  const rows = databases.map(({ name, tz, measurements, series }) => [name, tz, measurements, series]);
  const sections = {
    Engine: facts(engine),
    Databases: rows.length > 0 ? formatTable(['name', 'zone', 'measurements', 'series'], rows) : '',
    'Pollers and MQTT': nodeTable(sources),
    Flows: nodeTable(flows),
    Retention: facts(retention),
  };
  const texts = Object.entries(sections).map(([title, text]) => `${title}\n${(text || 'none').replace(/^/gm, '  ')}`);
  return [`Varve ${version}, up for ${Math.round(uptimeSeconds)} s`, ...texts].join('\n\n');
}

export function declare(command: Command): void {
  addConnectionFlags(command.option('--json', 'print the reply as JSON'));
  addExamples(command, ['varve status', 'varve status --url http://history:9000 --json']).action(
    async (flags: ConnectionFlags & { json?: boolean }) => {
      const status = await connect(flags, (api) => api.json<Status>('GET', '/api/v1/status'));
      console.log(flags.json ? JSON.stringify(status, undefined, 2) : describe(status));
    },
  );
}
