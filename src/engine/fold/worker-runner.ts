import { Worker } from 'node:worker_threads';
import type { Store } from '../../store/store.ts';
import { Channel } from './channel.ts';
import type { FoldJob } from './job.ts';
import type { FoldOutcome } from './run-job.ts';

export interface WorkerSetup extends Pick<Store, 'shared' | 'encoding'> {
  readonly viewsDirectory: string | undefined;
}

/** Enough for the garbage of the series in flight to die young; more would cost memory and gain nothing. */
const NURSERY_MB = 24;

/** Runs folds on a second thread, which reads the head in place and uses the store through this one. */
export class WorkerRunner {
  private running: { worker: Worker; channel: Channel } | undefined = undefined;
  private jobs = 0;

  constructor(
    private readonly store: Store,
    private readonly viewsDirectory: string | undefined,
  ) {
    // Both threads must load the same versions of the views.
    if (viewsDirectory !== undefined) this.running = this.start();
  }

  async run(job: FoldJob): Promise<FoldOutcome> {
    this.jobs++;
    try {
      return await (this.running ??= this.start()).channel.call('fold', job);
    } finally {
      this.jobs--;
    }
  }

  /** Ends an idle thread, which frees its memory and the segments that it has seen. One that runs views must stay. */
  async rest(): Promise<void> {
    const { running } = this;
    if (this.jobs > 0 || this.viewsDirectory !== undefined) return;
    this.running = undefined;
    await running?.worker.terminate();
  }

  async close(): Promise<void> {
    await this.running?.worker.terminate();
  }

  private start(): { worker: Worker; channel: Channel } {
    const { store, viewsDirectory } = this;
    const worker = new Worker(new URL('worker.js', import.meta.url), {
      workerData: { shared: store.shared, encoding: store.encoding, viewsDirectory } satisfies WorkerSetup,
      resourceLimits: { maxYoungGenerationSizeMb: NURSERY_MB },
    });
    const methods = store as unknown as Record<string, (...args: unknown[]) => Promise<unknown>>;
    const channel = new Channel(worker, async (method, args) => methods[method]!(...args));
    worker.on('error', (error) => channel.abort(error));
    worker.on('exit', () => {
      if (this.running?.worker === worker) this.running = undefined;
      channel.abort(new Error('The fold thread stopped.'));
    });
    return { worker, channel };
  }
}
