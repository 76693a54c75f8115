import assert from 'node:assert/strict';
import { mkdtempDisposable, readdir } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { FileLog } from '../../src/engine/log/file-log.ts';

const entry = (token) => ({ token, at: 0, records: [], former: [], edits: [], days: [], slots: [], blocks: [] });

async function openLog(folder, from = 1) {
  const log = await FileLog.open(folder, assert.fail);
  return { log, tokens: await Array.fromAsync(log.readFrom(from), ({ token }) => token) };
}

describe('the log in files', () => {
  it('reads on across restarts and trims, and knows when entries are missing', async () => {
    await using folder = await mkdtempDisposable(path.join(tmpdir(), 'varve-log-'));
    for (const position of [1, 2, 3]) {
      const { log } = await openLog(folder.path);
      await log.append(position, entry(`t${position}`));
      if (position === 3) await log.trim(0, 1);
      await log.close();
    }
    assert.deepEqual((await openLog(folder.path, 2)).tokens, ['t2', 't3']);
    await assert.rejects(openLog(folder.path), /entry 1 is missing/);
  });

  it('opens no file once it is closed', async () => {
    await using folder = await mkdtempDisposable(path.join(tmpdir(), 'varve-log-'));
    const { log } = await openLog(folder.path);
    await log.append(1, entry('only'));
    await log.close();
    await log.trim(0, 1);
    assert.deepEqual(await readdir(folder.path), ['0000000000000001.log']);
  });
});
