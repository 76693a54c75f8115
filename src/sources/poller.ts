import type { Logger } from 'pino';
import type { Database } from '../engine/database.ts';
import type { Engine } from '../engine/engine.ts';
import { Meter, type NodeStatus } from '../flows/meter.ts';
import { Ownership } from '../flows/ownership.ts';
import { BatchBuilder, batchOf, type Point } from '../model/batch.ts';
import { isRefusal, writeAccepted } from '../flows/refusal.ts';
import { messageOf, quote } from '../model/errors.ts';
import { parseDuration } from '../time/duration.ts';
import { gridOf } from '../time/grid.ts';
import { UTC, Zone } from '../time/zone.ts';
import type { PollerConfig } from './config.ts';
import { fetchFeed } from './fetch-feed.ts';
import { Mapping } from './mapping.ts';
import { Schedule } from './schedule.ts';
import { fillSlots, type Slot } from './slots.ts';

const SLOTS_TABLE = 'poller-slots';

/** Fetches one feed on a schedule and stores its readings. */
export class Poller {
  private readonly meter: Meter;
  private readonly mapping: Mapping;
  private readonly schedule: Schedule;
  private readonly ownership: Ownership;
  private readonly stopping = new AbortController();
  private running: Promise<void> | undefined;
  private database: Database | undefined;
  /** When the first poll fell due that has not been made good since. */
  private dueSince: number | undefined;
  private isFailing = false;
  /** The last reply's readings, so that a feed that repeats itself causes no writes. */
  private previous = new Set<string>();

  constructor(
    private readonly engine: Engine,
    private readonly config: PollerConfig,
    log: Logger,
  ) {
    this.meter = new Meter(engine.clock, log.child({ poller: config.name }));
    this.mapping = new Mapping(config);
    this.schedule = new Schedule(config.schedule);
    this.ownership = new Ownership(engine, `poller:${config.name}`, (error) => this.meter.fail(error));
  }

  start(): void {
    this.ownership.start();
    // The schedule follows the database's zone. If there is no database yet, the first reply makes it.
    const forget = this.engine.onDatabase((database) => {
      if (database.name === this.config.db) this.database = database;
    });
    this.stopping.signal.addEventListener('abort', forget);
    this.running = this.engine.databases().then(
      () => (this.running = undefined),
      () => (this.running = undefined),
    );
    this.schedule.start(
      this.engine.clock,
      () => this.zone(),
      () => {
        if (this.ownership.isHeld) void this.poll();
        else this.dueSince = undefined;
      },
    );
  }

  async stop(): Promise<void> {
    this.stopping.abort();
    await Promise.all([this.schedule.stop(), this.ownership.stop(), this.running]);
  }

  /** Polls now, unless a poll is still running. It never rejects. */
  poll(): Promise<void> {
    return (this.running ??= this.attempt().finally(() => (this.running = undefined)));
  }

  status(): NodeStatus {
    const { name, db, url, measurement } = this.config;
    return {
      name,
      kind: 'poller',
      database: db,
      origin: new URL(url).origin,
      inputs: [],
      outputs: [{ database: db, measurement }],
      state: !this.ownership.isHeld ? 'standby' : this.isFailing ? 'failing' : 'running',
      lagSeconds: this.meter.secondsSince(this.dueSince),
      ...this.meter.figures(),
    };
  }

  private zone(): Zone {
    return this.config.tz ? Zone.named(this.config.tz) : (this.database?.calendar.zone ?? UTC);
  }

  private async attempt(): Promise<void> {
    const now = this.engine.clock();
    this.dueSince ??= now;
    try {
      const rows = this.mapping.rowsOf(await fetchFeed(this.config, this.stopping.signal));
      if (rows.length === 0) throw new Error(`The path ${quote(this.config.rows)} finds no rows in the reply.`);
      const database = (this.database = await this.engine.database(this.config.db, { create: true }));
      this.meter.in.add(rows.length);
      const checked = new BatchBuilder();
      const readings = rows.flatMap((row, index) => {
        try {
          const point = this.mapping.pointOf(row, { now, zone: this.zone() });
          checked.add(point);
          return [point];
        } catch (error) {
          this.meter.fail(`Row ${index + 1}: ${messageOf(error)}`);
          return [];
        }
      });
      if (this.config.slot) await this.storeSlots(database, readings, this.config.slot, now);
      else await this.storeNew(database, readings);
      this.isFailing = readings.length === 0;
      if (!this.isFailing) this.dueSince = undefined;
    } catch (error) {
      this.isFailing = true;
      if (!this.stopping.signal.aborted) this.meter.fail(error);
    }
  }

  private async storeNew(database: Database, readings: readonly Point[]): Promise<void> {
    const texts = readings.map((reading) => JSON.stringify(reading));
    if (texts.every((text) => this.previous.has(text))) return;
    await writeAccepted(database, batchOf(readings), this.meter);
    this.previous = new Set(texts);
  }

  private async storeSlots(database: Database, readings: readonly Point[], slot: string, now: number): Promise<void> {
    const { name, keep } = this.config;
    const rule = { grid: gridOf(parseDuration(slot), this.zone()), keep };
    const fill = (taken: readonly Point[]): ReturnType<typeof fillSlots> =>
      fillSlots(database.records<Slot[]>(SLOTS_TABLE).get(name) ?? [], taken, rule, now);
    const commit = async (taken: readonly Point[]): Promise<void> => {
      let count = 0;
      await database.commit(() => {
        const { points, slots } = fill(taken);
        count = points.length;
        return count ? { records: [[SLOTS_TABLE, name, slots]], batch: batchOf(points) } : undefined;
      });
      this.meter.out.add(count);
    };
    try {
      await commit(readings);
    } catch (error) {
      if (!isRefusal(error)) throw error;
      // A commit is all or nothing, and one refused row must not cost the others.
      const { points, slots } = fill(readings);
      await writeAccepted(database, batchOf(points), this.meter);
      await database.commit(() => ({ records: [[SLOTS_TABLE, name, slots]] }));
    }
  }
}
