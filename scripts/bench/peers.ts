import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import path from 'node:path';
import { startInfluxd } from '../../test/support/influxql/influxd.ts';
import { eventually, freePort, startListening } from '../../test/support/process.ts';
import { type Dataset, DAY } from './dataset.ts';
import { every, type Question } from './expected.ts';
import { bytesIn, timed } from './measure.ts';
import { type Ask, DB, type Listening, Server } from './server.ts';

export function isInstalled(program: string): boolean {
  return (process.env.PATH ?? '').split(path.delimiter).some((folder) => existsSync(path.join(folder, program)));
}

class VictoriaMetrics extends Server {
  readonly name = 'VictoriaMetrics';

  protected async launch(): Promise<Listening> {
    const port = await freePort();
    const flags = [`-httpListenAddr=127.0.0.1:${port}`, `-storageDataPath=${this.folder}`, '-retentionPeriod=100y'];
    // Varve keeps no whole answers either.
    return startListening('victoria-metrics', [...flags, '-search.disableCache'], port);
  }

  async flush(): Promise<number> {
    await this.send('GET', '/internal/force_flush');
    await this.send('GET', '/internal/force_merge');
    return idleMsUntil(this, async () =>
      assert.match(String(await this.send('GET', '/metrics')), /^vm_active_force_merges 0$/m),
    );
  }

  ask({ measurement, shape, start, end }: Dataset, { aggregate, everyMs, byRegion }: Question): Ask {
    const total = (of: string): string =>
      `sum(${of}_over_time(${measurement}_${shape.fields[0]}[${everyMs}ms]))${byRegion ? ' by (region)' : ''}`;
    // Its windows are (time - length, time], so it is asked at each bucket's last millisecond.
    const lastOf = (time: number): string => new Date(every(everyMs)(time) + everyMs - 1).toISOString();
    const query = aggregate === 'mean' ? `${total('sum')} / ${total('count')}` : total(aggregate);
    const search = new URLSearchParams({
      query,
      start: lastOf(start),
      end: lastOf(end - 1),
      step: `${everyMs}ms`,
      nocache: '1',
    });
    return {
      send: () => this.send('GET', `/api/v1/query_range?${search.toString()}`),
      read: ({ data }) =>
        data.result.flatMap(({ values }: { values: [number, string][] }) =>
          values.map(([seconds, value]) => [Math.round(seconds * 1000) + 1 - everyMs, Number(value)]),
        ),
    };
  }
}

class InfluxDB extends Server {
  readonly name = 'InfluxDB';

  protected launch(): Promise<Listening> {
    // It has no request that flushes: it writes its cache out once writes have stopped for this long.
    process.env.INFLUXDB_DATA_CACHE_SNAPSHOT_WRITE_COLD_DURATION = '1s';
    process.env.INFLUXDB_DATA_MAX_VALUES_PER_TAG = '0';
    return startInfluxd(this.folder);
  }

  /** Its manual advises long shards for loading years of history. */
  override async prepare({ start, end }: Dataset): Promise<void> {
    const shards = end - start > 100 * DAY ? ' WITH SHARD DURATION 52w' : '';
    await this.send('POST', `/query?q=${encodeURIComponent(`CREATE DATABASE "${DB}"${shards}`)}`);
  }

  flush(): Promise<number> {
    return idleMsUntil(this, () => assert.equal(bytesIn(path.join(this.folder, 'wal')), 0));
  }

  ask({ measurement, shape, start, end }: Dataset, { aggregate, everyMs, byRegion }: Question): Ask {
    return this.influxql(
      `SELECT ${aggregate}(${shape.fields[0]}) FROM ${measurement} WHERE time >= ${start}ms AND time < ${end}ms ` +
        `GROUP BY time(${everyMs}ms)${byRegion ? ', region' : ''} fill(none)`,
    );
  }
}

/** Waits for background work, and gives the part of the wait that the server did not spend working. */
async function idleMsUntil(server: Server, check: () => unknown): Promise<number> {
  const cpuBefore = server.cpuMs();
  const { ms } = await timed(() => eventually(check, 120_000));
  return Math.max(0, ms - (server.cpuMs() - cpuBefore));
}

const PEERS = { 'victoria-metrics': VictoriaMetrics, influxd: InfluxDB };
export type PeerName = keyof typeof PEERS;

export function installedPeers(): PeerName[] {
  return (Object.keys(PEERS) as PeerName[]).filter(isInstalled);
}

export function createPeer(name: PeerName, folder: string): Server {
  return new PEERS[name](folder);
}
