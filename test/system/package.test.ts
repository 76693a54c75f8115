import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { mkdir, symlink, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { promisify } from 'node:util';
import supertest from 'supertest';
import { startVarve } from '../support/process.ts';
import { removeFolder, scratchFolder } from '../support/service.ts';

const run = (cwd: string, command: string, ...args: string[]) => promisify(execFile)(command, args, { cwd });

describe('the committed package, installed outside the checkout', () => {
  let folder: string;
  beforeEach(async () => (folder = await scratchFolder()));
  afterEach(() => removeFolder(folder));

  async function assertWorksFrom(source: string) {
    const home = path.join(folder, 'home');
    await mkdir(home);
    await writeFile(path.join(home, 'package.json'), '{}');
    await run(home, 'npm', 'install', '--prefer-offline', '--no-audit', source);
    await run(home, process.execPath, '--input-type=module', '--eval', "import 'varve'");

    const varve = await startVarve('data', { cwd: home, launcher: [path.join(home, 'node_modules/.bin/varve')] });
    try {
      const request = supertest(varve.url);
      await request.post('/write?precision=m').send('m v=1 0\nm v=2 1').expect(204);
      await request.post('/api/v1/flush').expect(204);
      await request.get('/service/agg_by_day?day=1970-01-01').expect(200, /"sum":3\b/);
      await request
        .get('/query')
        .query({ db: 'default', q: 'SELECT sum(v) FROM m' })
        .expect(200, /,3\]\]/);
      for (const page of ['/', '/docs', '/metrics', '/api/v1/databases/default'])
        await request.get(page).redirects(1).expect(200);
    } finally {
      assert.equal(await varve.stop(), 0, varve.output());
    }
  }

  it('serves from what npm pack makes', async () => {
    // From a copy, since packing rebuilds the files that other tests run.
    await run(folder, 'git', 'clone', '--quiet', process.cwd(), 'clone');
    await symlink(path.resolve('node_modules'), path.join(folder, 'clone/node_modules'));
    const { stdout } = await run(path.join(folder, 'clone'), 'npm', 'pack', '--silent');
    await assertWorksFrom(path.join(folder, 'clone', stdout.trim().split('\n').at(-1)!));
  });

  it('serves from a git URL', () => assertWorksFrom(`git+file://${process.cwd()}`));
});
