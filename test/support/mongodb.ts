import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { MongoClient } from 'mongodb';
import { eventually, freePort, startListening } from './process.ts';

/** A `mongod` from PATH, on loopback, that collects expired documents every second. */
export async function startMongo(folder: string, ...flags: string[]) {
  const port = await freePort();
  const dbpath = join(folder, `mongo-${port}`);
  await mkdir(dbpath);
  const args = [
    `--port=${port}`,
    '--bind_ip=127.0.0.1',
    '--nounixsocket',
    `--dbpath=${dbpath}`,
    `--logpath=${dbpath}.log`,
    '--wiredTigerCacheSizeGB=0.25',
    '--setParameter=ttlMonitorSleepSecs=1',
    '--setParameter=diagnosticDataCollectionEnabled=false',
    ...flags,
  ];
  return { ...(await startListening('mongod', args, port)), host: `127.0.0.1:${port}` };
}

export async function adminCommand(host: string, command: object) {
  const client = new MongoClient(`mongodb://${host}/?directConnection=true&serverSelectionTimeoutMS=1000`);
  try {
    return await client.db('admin').command(command);
  } finally {
    await client.close();
  }
}

/** Three nodes that elect a new primary within a few seconds. */
export async function startReplicaSet(folder: string) {
  const nodes = await Promise.all([0, 1, 2].map(() => startMongo(folder, '--replSet', 'rs', '--oplogSize', '100')));
  await adminCommand(nodes[0].host, {
    replSetInitiate: {
      _id: 'rs',
      members: nodes.map(({ host }, _id) => ({ _id, host })),
      settings: { electionTimeoutMillis: 2500, heartbeatIntervalMillis: 500 },
    },
  });
  const primary = () =>
    eventually(() =>
      Promise.any(
        nodes.map(async (node) => {
          if ((await adminCommand(node.host, { hello: 1 })).isWritablePrimary) return node;
          throw new Error(`${node.host} is not the primary`);
        }),
      ),
    );
  await primary();
  return {
    nodes,
    primary,
    url: (database: string) => `mongodb://${nodes.map(({ host }) => host).join(',')}/${database}?replicaSet=rs`,
    stop: () => Promise.all(nodes.map((node) => node.stop('SIGKILL'))),
  };
}
