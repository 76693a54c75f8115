import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import path from 'node:path';
import { promisify } from 'node:util';
import { start, stopAll } from '../retention/support.ts';
import { ask } from '../support/influxql/compare.ts';
import { startInfluxd } from '../support/influxql/influxd.ts';
import { removeFolder, scratchFolder } from '../support/service.ts';

describe('an archive file in a real InfluxDB', () => {
  let folder: string;
  let influx: Awaited<ReturnType<typeof startInfluxd>>;

  before(async () => (influx = await startInfluxd((folder = await scratchFolder()))));
  after(async () => {
    await Promise.all([influx?.stop(), stopAll()]);
    await removeFolder(folder);
  });

  it('is loaded by influx -import, with equal values', async () => {
    const t = await start();
    const lines = Array.from({ length: 6000 }, (_, n) => {
      const fields = `f=${Math.sin(n) * 10 ** ((n % 50) - 25)},i=${n - 3000}i,on=${n % 3 === 0},s="say \\"${n}\\", ž\\\\"`;
      return `fan\\ speed,room=a\\,${n % 3} ${fields} ${1736035200_000_000 + 14_000_001 * n}000`;
    });
    await t.ok('post', '/write?db=my-plant', lines.join('\n'));
    const select = 'SELECT * FROM "fan speed" GROUP BY *';
    const before = await ask(t.url, 'my-plant', select);
    await t.put('p', { db: 'my-plant', keep: { raw: '7d' }, archive: true });
    assert.equal((await t.expire()).expired.values, 24_000);

    const file = path.join(t.archive, t.files()[0]!);
    await promisify(execFile)('influx', [
      '-host',
      '127.0.0.1',
      '-port',
      `${influx.port}`,
      '-import',
      '-compressed',
      '-path',
      file,
    ]);
    assert.deepEqual(await ask(influx.url, 'my-plant', select), before);
    assert.match(before.text, /say ..5999/);
  });
});
