import { parentPort, workerData } from 'node:worker_threads';
import { loadViews } from '../../rollup/load-views.ts';
import type { Store } from '../../store/store.ts';
import { Channel } from './channel.ts';
import type { FoldJob } from './job.ts';
import { runFoldJob } from './run-job.ts';
import type { WorkerSetup } from './worker-runner.ts';

const { shared, encoding, viewsDirectory } = workerData as WorkerSetup;
const views = viewsDirectory === undefined ? [] : await loadViews(viewsDirectory);
const channel: Channel = new Channel(parentPort!, (_, [job]) => runFoldJob(job as FoldJob, store, views));

/** The main thread's store. */
const store: Store = {
  shared,
  encoding,
  get: (...args) => channel.call('get', ...args),
  getMany: (...args) => channel.call('getMany', ...args),
  insert: (...args) => channel.call('insert', ...args),
  replace: (...args) => channel.call('replace', ...args),
  remove: (...args) => channel.call('remove', ...args),
  close: () => channel.call('close'),
};
