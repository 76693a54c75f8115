import type { Database } from '../engine/database.ts';
import type { Engine } from '../engine/engine.ts';
import { type Batch, pointsOf } from '../model/batch.ts';
import { formatTime } from '../time/format-time.ts';

/** How far a listener may fall behind, beyond the write that it is being sent. */
const MAX_WAITING_BYTES = 16 * 1024 * 1024;
const CHUNK_CHARS = 64 * 1024;
/** Other instances' writes show within this time. */
const CATCH_UP_MS = 1000;
/** Proxies close a connection that stays silent. */
const QUIET_TICKS = 15;

function bytesOf({ rows, texts, layouts }: Batch): number {
  return texts.reduce((sum, text) => sum + text.length, rows.byteLength + 8 * layouts.length + 256);
}

/** The points written from now on, as server-sent events. The database and the measurement need not exist yet. */
export class PointStream implements AsyncIterable<string> {
  /** Batches are shared with the engine, and become text only as the listener takes it. */
  private waiting: { batch: Batch; database: Database }[] = [];
  private waitingBytes = 0;
  private wake: (() => void) | undefined;
  private isEnded = false;
  private quietTicks = 0;
  private readonly cleanUps: (() => void)[] = [];

  constructor(
    engine: Engine,
    private readonly wanted: { readonly db: string; readonly measurement?: string },
    private readonly onTooSlow: () => void,
  ) {
    const forget = engine.onDatabase((database) => {
      if (![database.name, `${database.base}/${database.policy}`].includes(wanted.db)) return;
      this.cleanUps.push(
        database.onEntry(({ batches, deletes }) => {
          if (!deletes.some(({ isRestore }) => isRestore)) for (const batch of batches) this.offer(batch, database);
        }),
      );
    });
    const timer = setInterval(() => {
      // A database that is missing or out of reach now is tried again at the next tick.
      engine.database(wanted.db).catch(() => {});
      if (++this.quietTicks >= QUIET_TICKS) this.wake?.();
    }, CATCH_UP_MS);
    this.cleanUps.push(forget, () => clearInterval(timer));
  }

  end(): void {
    this.isEnded = true;
    this.waiting = [];
    for (const cleanUp of this.cleanUps.splice(0)) cleanUp();
    this.wake?.();
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<string> {
    try {
      yield ': listening\n\n';
      while (!this.isEnded) {
        const next = this.waiting.shift();
        if (next) {
          this.waitingBytes -= bytesOf(next.batch);
          yield* this.eventsOf(next.batch, next.database);
        } else if (this.quietTicks >= QUIET_TICKS) {
          this.quietTicks = 0;
          yield ': still listening\n\n';
        } else {
          await new Promise<void>((resolve) => (this.wake = resolve));
        }
      }
    } finally {
      this.end();
    }
  }

  private isWanted(measurement: string): boolean {
    return this.wanted.measurement === undefined || this.wanted.measurement === measurement;
  }

  private offer(batch: Batch, database: Database): void {
    if (this.isEnded || !batch.layouts.some(({ series }) => this.isWanted(series.measurement))) return;
    if (this.waitingBytes > MAX_WAITING_BYTES) {
      this.end();
      return this.onTooSlow();
    }
    this.waiting.push({ batch, database });
    this.waitingBytes += bytesOf(batch);
    this.wake?.();
  }

  private *eventsOf(batch: Batch, { calendar }: Database): Generator<string> {
    let chunk = '';
    for (const point of pointsOf(batch)) {
      if (!this.isWanted(point.measurement)) continue;
      chunk += `data: ${JSON.stringify({ ...point, time: formatTime(point.time, calendar.zone) })}\n\n`;
      if (chunk.length < CHUNK_CHARS) continue;
      yield chunk;
      chunk = '';
    }
    if (chunk) yield chunk;
  }
}
