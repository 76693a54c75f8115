import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import { rm, writeFile } from 'node:fs/promises';
import supertest from 'supertest';
import { eventually, startVarve } from '../support/process.ts';
import { removeFolder, scratchFolder } from '../support/service.ts';

const ROWS = 2000;
const DISK_BYTES = 16 * 2 ** 20;

describe('a full disk', () => {
  let folder: string;
  let varve: Awaited<ReturnType<typeof startVarve>> | undefined;
  let isMounted = false;
  beforeEach(async () => (folder = await scratchFolder()));
  afterEach(async () => {
    await varve?.stop('SIGKILL');
    if (isMounted) execFileSync('umount', [folder]);
    isMounted = false;
    await removeFolder(folder);
  });

  async function survives(fill: () => unknown, free: () => unknown) {
    varve = await startVarve(`${folder}/data`);
    const request = () => supertest(varve!.url);
    let batches = 0;
    async function write() {
      const lines = Array.from({ length: ROWS }, (_, n) => `m v=${Math.sin(n)} ${batches * ROWS + n}`);
      const reply = await request().post('/write?precision=s').send(lines.join('\n'));
      if (reply.status === 204) batches++;
      return reply;
    }
    async function assertAllIsThere() {
      assert.equal((await request().get('/service/agg_by_year?year=1970').expect(200)).body.count, batches * ROWS);
    }

    await write();
    await request().post('/api/v1/flush').expect(204);
    await write();
    await fill();
    let refusal = await write();
    while (refusal.status === 204 && batches < 100) refusal = await write();
    assert.deepEqual([refusal.status, refusal.headers['retry-after']], [503, '1']);
    assert.match(refusal.body.error, /Free some/);
    await request().post('/api/v1/flush').expect(503);
    await request().post('/write?db=new').send('m v=1').expect(503);
    await assertAllIsThere();
    await request().get('/ready').expect(200);
    await request()
      .get('/metrics')
      .expect(200, /^varve_store_errors_total [1-9]/m);

    await free();
    await eventually(async () => assert.equal((await write()).status, 204));
    await eventually(() => request().post('/api/v1/flush').expect(204));
    await request().post('/write?db=new').send('m v=1').expect(204);
    await write();
    await assertAllIsThere();
    await varve.stop('SIGKILL');
    varve = await startVarve(`${folder}/data`);
    await assertAllIsThere();
  }

  it('refuses writes, serves reads and recovers without a restart, under a file size limit', () => {
    const limit = (bytes: string) => () => execFileSync('prlimit', [`--pid=${varve!.pid}`, `--fsize=${bytes}:`]);
    return survives(limit('100'), limit('unlimited'));
  });

  it('does the same on a file system without room', function () {
    // Mounting needs root.
    isMounted = spawnSync('mount', ['-t', 'tmpfs', '-o', `size=${DISK_BYTES}`, 'tmpfs', folder]).status === 0;
    if (!isMounted) this.skip();
    return survives(
      () => assert.rejects(writeFile(`${folder}/filler`, Buffer.alloc(DISK_BYTES)), /ENOSPC/),
      () => rm(`${folder}/filler`),
    );
  });
});
