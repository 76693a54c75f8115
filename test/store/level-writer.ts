// A process that owns an embedded store for the tests to starve of disk or to kill. It runs what they send it.
import { LevelStore } from '../../src/store/level.ts';

const store = await LevelStore.open(process.argv[2]);
process.on('message', async ({ id, method, args }) => {
  try {
    process.send!({ id, result: await store[method](...args) });
  } catch (error) {
    process.send!({ id, error: { status: error.status, message: error.message } });
  }
});
process.send!({});
