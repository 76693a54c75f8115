import { writeFile } from 'node:fs/promises';
import path from 'node:path';
import { freePort, startListening } from '../process.ts';

/** A real InfluxDB 1.x on loopback, with its files in `folder`. */
export async function startInfluxd(folder: string) {
  const port = await freePort();
  const config = path.join(folder, 'influxdb.conf');
  const settings = [
    'reporting-enabled = false',
    `bind-address = "127.0.0.1:${await freePort()}"`,
    `[meta]\ndir = "${folder}/meta"`,
    `[data]\ndir = "${folder}/data"\nwal-dir = "${folder}/wal"\nquery-log-enabled = false`,
    '[monitor]\nstore-enabled = false',
    `[http]\nbind-address = "127.0.0.1:${port}"\nlog-enabled = false`,
  ];
  await writeFile(config, settings.join('\n'));
  return startListening('influxd', ['-config', config], port);
}
