import { availableParallelism, loadavg } from 'node:os';
import { inspect } from 'node:util';
import { Argument, Command, InvalidArgumentError } from 'commander';
import { formatTable } from './report.ts';
import { Run, type Suite } from './run.ts';
import { installedPeers } from './peers.ts';
import { couchbase } from './suites/couchbase.ts';
import { devices } from './suites/devices.ts';
import { files } from './suites/files.ts';
import { interfaces } from './suites/interfaces.ts';
import { scaling, shapes, wide } from './suites/shapes.ts';
import { sources } from './suites/sources.ts';
import { upkeep } from './suites/upkeep.ts';

const SUITES: Record<string, Suite> = { shapes, wide, scaling, interfaces, devices, upkeep, sources, files, couchbase };

function positive(text: string): number {
  if (Number(text) > 0 && Number.isFinite(Number(text))) return Number(text);
  throw new InvalidArgumentError('Give a number above zero.');
}

const command = new Command('npm run bench --')
  .description('Times the built Varve, on Linux. A wrong answer or an error fails the run; a missed target does not.')
  .addArgument(new Argument('[suites...]', 'all when left out').choices(Object.keys(SUITES)))
  .option('--scale <factor>', 'multiplies the amount of data; the targets are stated for 1', positive, 1)
  .option('--seed <number>', 'chooses the data', positive, 1)
  .option('--no-peers', 'leave out VictoriaMetrics and InfluxDB, which otherwise run if they are on PATH')
  .option('--json', 'print one JSON document in place of tables')
  .parse();

const { scale, seed, json, peers: wantsPeers } = command.opts();
const peers = wantsPeers ? installedPeers() : [];
const setting = { scale, seed, peers, node: process.version, cores: availableParallelism(), load: loadavg()[0] };
if (!json) console.log(`${inspect(setting, { breakLength: Infinity })}\n`);

// Leaving through `exit` ends the servers and removes their folders.
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(130));

const reports = [];
for (const name of command.args.length > 0 ? command.args : Object.keys(SUITES)) {
  const report = await new Run({ scale, seed, peers }).perform(name, SUITES[name]!);
  reports.push(report);
  if (!json) console.log(`${formatTable(report)}\n`);
}
if (json) console.log(JSON.stringify({ ...setting, suites: reports }, null, 2));
process.exit(reports.some(({ failures }) => failures.length > 0) ? 1 : 0);
