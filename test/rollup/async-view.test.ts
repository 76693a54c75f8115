import assert from 'node:assert/strict';
import { writeFile } from 'node:fs/promises';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { loadViews } from '../../src/rollup/load-views.ts';
import { removeFolder, scratchFolder } from '../support/service.ts';

describe('a view with async functions', () => {
  it('throws at once, and leaves no rejection unhandled', async () => {
    const folder = await scratchFolder();
    const source = `const fail = async () => { throw new Error('late'); };
      export default { map: fail, reduce: fail, finish: fail };`;
    await writeFile(`${folder}/late.mjs`, source);
    const [view] = await loadViews(folder);
    assert.throws(() => view!.map({ time: 0, tags: {}, fields: {} }), /map gave a promise/);
    assert.throws(() => view!.reduce([1], false), /reduce gave a promise/);
    assert.throws(() => view!.finish!(1), /finish gave a promise/);
    await nextTurn();
    await removeFolder(folder);
  });
});
