import { type SeriesDetails, viewsOf } from '../../rollup/run-view.ts';
import { MS } from '../../time/units.ts';
import { raiseState, readState, writePages } from '../checkpoint.ts';
import { coalesce } from '../concurrency.ts';
import type { Follower } from '../follower.ts';
import type { Host } from '../host.ts';
import type { Log } from '../log/log.ts';
import { HOLDS_TABLE } from '../records.ts';
import type { Replica } from '../replica.ts';
import type { FoldJob } from './job.ts';

/** A quiet head with this many rows a series is folded early: that is cheap, and its queries then get summaries. */
const WORTHWHILE_ROWS = 1024;
const QUIET_MS = 500;
const ROOM_FACTOR = 2;
/** Trimming goes in steps, each recorded, so that a crash repeats little. */
const TRIM_STEP = 10_000;

/** Moves one database's head into its documents, and then removes the log behind it. */
export class Folder {
  /** Afterwards everything that was in the log at the call is in documents. */
  readonly fold = coalesce(() => this.foldAll());
  readonly trim = coalesce(() => this.trimLog());
  /** The fold under way, up to its checkpoint. */
  current: Promise<void> | undefined = undefined;
  /** A checkpoint and when it was seen; the floor may rise to it once that is long enough ago. */
  private nextFloor = { position: 0, seenAt: 0 };
  private trimmed = 0;

  constructor(
    private readonly host: Host,
    private readonly database: number,
    private readonly log: Log,
    private readonly follower: Follower,
    /** False once the database is dropped, when its documents are being removed and every fold would be overtaken. */
    private readonly isWanted: () => boolean,
  ) {}

  private get foldBytes(): number {
    const { foldBytesPerSeries, minFoldBytes, maxFoldBytes } = this.host.tuning;
    return Math.max(minFoldBytes, Math.min(maxFoldBytes, foldBytesPerSeries * this.follower.replica.catalog.size));
  }

  get isLarge(): boolean {
    return this.follower.replica.head.bytes >= this.foldBytes;
  }

  /** Writers must wait. */
  get isFull(): boolean {
    return this.follower.replica.head.bytes >= ROOM_FACTOR * this.foldBytes;
  }

  get isDue(): boolean {
    const { head } = this.follower.replica;
    const { span } = head;
    if (!span) return false;
    const now = this.host.clock();
    if (this.isLarge || Math.abs(now - span.oldestAt) >= this.host.tuning.foldAfterMs * MS) return true;
    return (
      now - span.newestAt >= QUIET_MS * MS &&
      head.rowCount >= WORTHWHILE_ROWS &&
      head.rowCount >= WORTHWHILE_ROWS * head.touchedSeries().length
    );
  }

  /** Gives the memory of folded rows back, unless a fold is still reading it. */
  recycle(): void {
    if (!this.current) this.follower.replica.head.recycle();
  }

  private async foldAll(): Promise<void> {
    try {
      await (this.current = this.reachPresent());
    } finally {
      this.current = undefined;
      this.recycle();
    }
    await this.trim();
  }

  private async reachPresent(): Promise<void> {
    const { follower } = this;
    if (this.host.store.shared) await follower.catchUp();
    const goal = follower.replica.position;
    while (follower.replica.checkpoint < goal) {
      if (!this.isWanted()) return;
      if (!(await this.foldOnce(follower.replica))) await follower.catchUp();
    }
  }

  private async foldOnce(replica: Replica): Promise<boolean> {
    const { store, runFold, counters } = this.host;
    const job = this.jobFor(replica);
    const pages = replica.records.pagesChangedAfter(job.checkpoint, job.position);
    this.log.seal?.();
    if (job.series.length > 0 && (await runFold(job)) === 'overtaken') return false;
    if (!this.isWanted()) return false;
    await writePages(store, this.database, pages);
    await raiseState(store, this.database, { checkpoint: job.position, pages: [...pages.keys()] });
    this.follower.replica.advance(job.position);
    counters.folds++;
    return true;
  }

  private jobFor({ head, catalog, calendar, checkpoint, position }: Replica): FoldJob {
    const { store, views, tuning, clock } = this.host;
    const series = head.touchedSeries();
    const details = new Map<number, SeriesDetails>();
    for (const one of store.encoding === 'json' || views.size > 0
      ? series.flatMap((id) => catalog.byId(id) ?? [])
      : []) {
      const { id, measurement, tags, fields, types } = one;
      if (store.encoding === 'json' || viewsOf(views.values(), measurement).length > 0)
        details.set(id, { measurement, tags, fields, types });
    }
    return {
      database: this.database,
      zone: calendar.zone.name,
      checkpoint,
      position,
      now: clock(),
      head: head.snapshot(),
      series,
      details,
      tuning,
    };
  }

  private allowedFloor(): number {
    const { checkpoint, records } = this.follower.replica;
    const lag = this.host.store.shared ? this.host.tuning.floorLagMs * MS : 0;
    const now = this.host.clock();
    let floor = lag === 0 ? checkpoint : 0;
    if (lag > 0 && Math.abs(now - this.nextFloor.seenAt) >= lag) {
      floor = this.nextFloor.position;
      this.nextFloor = { position: checkpoint, seenAt: now };
    }
    for (const held of records.table<number>(HOLDS_TABLE).values()) floor = Math.min(floor, held);
    return floor;
  }

  private async trimLog(): Promise<void> {
    const { store } = this.host;
    const floor = this.allowedFloor();
    if (floor <= this.trimmed || !this.isWanted()) return;
    let state = await readState(store, this.database);
    // The floor rises first, so that whoever misses an entry finds out why.
    if (state.floor < floor) state = await raiseState(store, this.database, { floor });
    while (state.trimmed < state.floor) {
      const trimmed = store.shared ? Math.min(state.floor, state.trimmed + TRIM_STEP) : state.floor;
      await this.log.trim(state.trimmed, trimmed);
      state = await raiseState(store, this.database, { trimmed });
    }
    this.trimmed = state.trimmed;
  }
}
