import { shrinkHeap } from '../model/v8-tuning.ts';
import type { WorkerRunner } from './fold/worker-runner.ts';
import { dropSpareSegments } from './head/segment.ts';
import type { Host } from './host.ts';
import type { Registry } from './registry.ts';

/** A load is over once the heads have grown by less than this in each of so many rounds. */
const QUIET_BYTES = 2 ** 20;
const QUIET_ROUNDS = 60;

/** The engine's regular round: it catches up, starts the folds that are due, and shares out the memory. */
export class Upkeep {
  private timer: NodeJS.Timeout | undefined = undefined;
  private isStopped = false;
  private lastHeadBytes = 0;
  private quietRounds = 0;

  constructor(
    private readonly host: Host,
    private readonly registry: Registry,
    private readonly worker: WorkerRunner | undefined,
  ) {}

  start(): void {
    const { tuning, report } = this.host;
    if (this.isStopped || tuning.upkeepMs === 0) return;
    const run = (): void =>
      void this.round()
        .catch((error: unknown) => report('Reading the store', error))
        .finally(() => this.start());
    this.timer = setTimeout(run, tuning.upkeepMs).unref();
  }

  stop(): void {
    this.isStopped = true;
    clearTimeout(this.timer);
  }

  /** Frees what a bulk load has left behind, if there was one. */
  async giveMemoryBack(): Promise<void> {
    if (!dropSpareSegments()) return;
    await this.worker?.rest();
    shrinkHeap();
  }

  private async round(): Promise<void> {
    const { registry } = this;
    const { store, cache, leases, tuning } = this.host;
    if (store.shared) await registry.refresh();
    const all = await registry.openAll();
    const headBytes = all.reduce((sum, database) => sum + database.headBytes, 0);
    const series = all.reduce((sum, database) => sum + database.catalog.size, 0);
    const wanted = Math.min(tuning.maxCacheBytes - headBytes, tuning.cacheBytesPerSeries * series);
    cache.maxBytes = Math.max(tuning.cacheBytes, wanted);

    const share = headBytes > tuning.totalHeadBytes ? tuning.totalHeadBytes / all.length : Infinity;
    await Promise.all(all.map((database) => database.upkeep(database.headBytes > share)));

    this.quietRounds = headBytes > this.lastHeadBytes + QUIET_BYTES ? 0 : this.quietRounds + 1;
    this.lastHeadBytes = headBytes;
    if (this.quietRounds >= QUIET_ROUNDS) await this.giveMemoryBack();

    await registry.closeDropped();
    if (registry.list.dropped.length > 0 && (await leases.hold('purge'))) await registry.purge();
  }
}
