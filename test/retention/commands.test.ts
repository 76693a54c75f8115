import assert from 'node:assert/strict';
import { readdirSync, truncateSync } from 'node:fs';
import path from 'node:path';
import { startProcess, VARVE } from '../support/process.ts';
import { JANUARY_5, start, stopAll } from './support.ts';

async function varve(...args: string[]) {
  const { exited, output } = startProcess(process.execPath, [VARVE, ...args]);
  return `${await exited}: ${output()}`;
}

describe('the retention commands', () => {
  afterEach(stopAll);

  it('set a policy, expire, and restore', async () => {
    const t = await start();
    await t.write(JANUARY_5, { tags: { room: 'attic' } });
    const policy = (...args: string[]) => varve('policy', ...args, '--url', t.url);
    const set = ['set', 'a/b', '--raw', '7d', '--where', 'room=attic', '--where', 'room=hall', '--archive'];
    assert.match(await policy(...set, '--dry-run'), /^0: Nothing was changed. Would expire 3 points/);
    assert.match(await policy(...set), /^0: The policy "a\/b" of "default" keeps raw 7d/);
    assert.match(await policy(), /^0: [^]*default +a\/b +room=attic\|hall +raw 7d +yes/);
    assert.match(await policy('which', 'm,room=attic'), /^0: a\/b: keeps raw 7d, with an archive/);
    assert.match(await policy('run', '--grace', '0s'), /^0: Expired 3 values/);
    assert.match(
      await varve('restore', '--start', '2025-01-05', '--end', '2025-01-06', '--url', t.url),
      /^0: Restored 3 values/,
    );
    assert.match(await policy('remove', 'a/b'), /^0: Removed/);
    assert.match(await policy('set', 'empty'), /^2: varve: Say what to keep/);
  });

  it('back up a running service, and restore that into a folder', async () => {
    const t = await start();
    await t.write(JANUARY_5);
    const [file, dataDir] = [path.join(t.dataDir, 'copy.varve'), path.join(t.dataDir, 'copy')];
    assert.match(await varve('backup', file, '--url', t.url), /^0: Saved 1 database/);
    assert.match(await varve('restore', file, '--data', dataDir), /^0: Restored the databases: default/);
    const copy = await start({ dataDir });
    assert.deepEqual(await copy.column(), [4, 5, 9]);
    assert.match(await varve('verify', '--url', copy.url), /^0: Checked 2 documents of 1 series. Problems: 0/);

    assert.match(await varve('backup', `${file}2`, '--db', 'absent', '--url', t.url), /^1: .*"absent"/);
    assert.deepEqual(
      readdirSync(t.dataDir).filter((name) => name.startsWith('copy.')),
      ['copy.varve'],
    );
    truncateSync(file, 200);
    assert.match(await varve('restore', file, '--url', (await start()).url), /^1: varve: The backup is cut short/);
  });
});
