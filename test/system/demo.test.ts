import assert from 'node:assert/strict';
import { readdir } from 'node:fs/promises';
import { eventually, freePort, startProcess, VARVE } from '../support/process.ts';
import { removeFolder, scratchFolder } from '../support/service.ts';

describe('varve demo', () => {
  it('answers the requests that it prints, polls its feeds, and leaves nothing behind', async () => {
    const folder = await scratchFolder();
    const port = await freePort();
    const env = { ...process.env, TMPDIR: folder, VARVE_DATA: `${folder}/real` };
    const demo = startProcess(process.execPath, [VARVE, 'demo', '--port', String(port)], { cwd: folder, env });
    const get = async (path) => (await fetch(`http://127.0.0.1:${port}${path}`)).json();
    try {
      await eventually(() => assert.match(demo.output(), /Ctrl-C/), 90_000);
      for (const [, url] of demo.output().matchAll(/curl '(.*)'/g)) {
        const response = await fetch(url);
        await response.body.cancel();
        assert.equal(response.status, 200, url);
      }
      assert.ok((await get('/service/agg?start=now-1y&end=now')).count >= 365 * 1440 - 2);
      assert.equal((await get('/api/v1/query?measurement=weather_3m&start=now-10m')).series.length, 5);
      await eventually(async () => {
        const nodes = [...(await get('/api/v1/sources')).sources, ...(await get('/api/v1/flows')).flows];
        assert.deepEqual(
          nodes.map(({ eventsOut, errors }) => [eventsOut > 0, errors]),
          Array.from({ length: 4 }, () => [true, 0]),
        );
      });
      assert.equal(await demo.stop('SIGINT'), 0);
      assert.deepEqual(await readdir(folder), []);
    } finally {
      await demo.stop('SIGKILL');
      await removeFolder(folder);
    }
  });
});
