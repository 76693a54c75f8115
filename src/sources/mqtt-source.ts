import { randomBytes } from 'node:crypto';
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import type { IPublishPacket } from 'mqtt';
import type { Logger } from 'pino';
import type { Database } from '../engine/database.ts';
import type { Engine } from '../engine/engine.ts';
import { Meter, type NodeStatus } from '../flows/meter.ts';
import { Ownership } from '../flows/ownership.ts';
import { isRefusal, writeAccepted } from '../flows/refusal.ts';
import { type Batch, BatchBuilder } from '../model/batch.ts';
import { messageOf } from '../model/errors.ts';
import { LIMITS } from '../model/limits.ts';
import { UTC } from '../time/zone.ts';
import type { BrokerConfig } from './config.ts';
import { MessageMapper } from './message-mapper.ts';
import { MESSAGES_IN_FLIGHT, MqttConnection } from './mqtt-connection.ts';

const CLIENTS_TABLE = 'mqtt-clients';
const WATCH_MS = 200;
const RETRY_MS = 500;
const LONGEST_RETRY_MS = 5000;

/** The messages that one write will make durable. */
class Intake {
  readonly points = new BatchBuilder();
  readonly messageIds: number[] = [];
  messages = 0;
  bytes = 0;
  /** Set while reading has stopped because this is full. */
  resume: (() => void) | undefined;

  constructor(readonly since: number) {}
}

/** Stores what one broker sends. A message is acknowledged only once its points are durable. */
export class MqttSource {
  private readonly meter: Meter;
  private readonly mapper: MessageMapper;
  private readonly ownership: Ownership;
  private readonly stopping = new AbortController();
  private running: Promise<void> | undefined;
  private connection: MqttConnection | undefined;
  private database: Database | undefined;
  private intake: Intake | undefined;
  private writing: Promise<void> | undefined;
  private writingSince: number | undefined;
  private isFailing = false;

  constructor(
    private readonly engine: Engine,
    private readonly config: BrokerConfig & { name: string },
    log: Logger,
  ) {
    this.meter = new Meter(engine.clock, log.child({ mqtt: config.name }));
    this.mapper = new MessageMapper(config.points, engine.clock, this.meter);
    this.ownership = new Ownership(engine, `mqtt:${config.name}`, (error) => this.meter.fail(error));
  }

  start(): void {
    this.ownership.start();
    this.running = this.stayConnected();
  }

  async stop(): Promise<void> {
    this.stopping.abort();
    await Promise.all([this.running, this.ownership.stop()]);
  }

  status(): NodeStatus {
    const { name, db, url, points } = this.config;
    const { protocol, host } = new URL(url);
    const connected = this.connection?.isSubscribed ? 'running' : 'connecting';
    return {
      name,
      kind: 'mqtt',
      database: db,
      origin: `${protocol}//${host}`,
      inputs: [],
      outputs: [...new Set(points.map((rule) => rule.measurement))].map((measurement) => ({
        database: db,
        measurement,
      })),
      state: !this.ownership.isHeld ? 'standby' : this.isFailing ? 'failing' : connected,
      lagSeconds: this.meter.secondsSince(this.writingSince),
      ...this.meter.figures(),
    };
  }

  private async stayConnected(): Promise<void> {
    let failures = 0;
    await this.ownership.renew();
    while (!this.stopping.signal.aborted) {
      if (this.ownership.isHeld) {
        // MQTT 5 lets many more messages be in flight. An older broker refuses it, or just hangs up.
        const wasUp = await this.connect(5).then((isUp) => isUp || this.connect(4));
        failures = wasUp ? 0 : failures + 1;
      }
      await this.pause(Math.min(RETRY_MS * (failures + 1), LONGEST_RETRY_MS));
    }
  }

  /** Lasts as long as the connection. Gives whether it came up. */
  private async connect(protocolVersion: 4 | 5): Promise<boolean> {
    if (this.stopping.signal.aborted || (this.config.protocolVersion ?? protocolVersion) !== protocolVersion)
      return false;
    let cause: unknown;
    try {
      const session = { clientId: await this.clientId(), protocolVersion };
      const connection = await MqttConnection.open(this.config, session, {
        message: (packet, next) => this.take(packet, next),
        error: (error) => (this.connection?.isSubscribed ? this.meter.fail(error) : (cause ??= error)),
      });
      this.connection = connection;
      while (connection.isOpen && this.isWanted()) await this.pause(WATCH_MS);
      await this.writing;
      await connection.close();
      this.connection = undefined;
      if (!this.isWanted()) return true;
      if (connection.isSubscribed) {
        this.meter.fail('The connection to the broker was lost. Reconnecting.');
        return true;
      }
    } catch (error) {
      cause = error;
    }
    if (protocolVersion === (this.config.protocolVersion ?? 4)) {
      const reason = cause ? messageOf(cause) || (cause as NodeJS.ErrnoException).code : 'it hung up';
      this.meter.fail(`Cannot connect to the broker: ${reason}.`);
    }
    return false;
  }

  private isWanted(): boolean {
    return this.ownership.isHeld && !this.stopping.signal.aborted;
  }

  /** Kept in the database: every instance resumes the same session, and no other installation takes it. */
  private async clientId(): Promise<string> {
    const { db, name, clientId } = this.config;
    const database = (this.database = await this.engine.database(db, { create: true }));
    if (clientId) return clientId;
    const stored = (): string | undefined => database.records<string>(CLIENTS_TABLE).get(name);
    const fresh = `varve${randomBytes(8).toString('hex')}`;
    await database.commit(() => (stored() ? undefined : { records: [[CLIENTS_TABLE, name, fresh]] }));
    return stored()!;
  }

  private take(packet: IPublishPacket, next: () => void): void {
    // What is not acknowledged stays with the broker, for the next connection or owner.
    if (!this.isWanted() || !this.connection?.isOpen) return next();
    const intake = (this.intake ??= new Intake(this.engine.clock()));
    this.mapper.map(packet, this.database?.calendar.zone ?? UTC, intake.points);
    if (packet.qos > 0) intake.messageIds.push(packet.messageId!);
    intake.bytes += packet.payload.length;
    this.writing ??= this.writeAll();
    if (++intake.messages < MESSAGES_IN_FLIGHT && intake.bytes < LIMITS.bodyBytes) next();
    else intake.resume = next;
  }

  /** While one intake is written, the next one fills. */
  private async writeAll(): Promise<void> {
    await nextTurn();
    for (let intake = this.intake; intake; intake = this.intake) {
      this.intake = undefined;
      this.writingSince = intake.since;
      intake.resume?.();
      if (await this.store(intake.points.finish())) this.connection?.acknowledge(intake.messageIds);
    }
    this.writing = this.writingSince = undefined;
  }

  /** Tries until the database has answered for every point. Gives false if the source ends first. */
  private async store(batch: Batch): Promise<boolean> {
    for (;;) {
      try {
        this.database = await this.engine.database(this.config.db, { create: true });
        await writeAccepted(this.database, batch, this.meter);
        this.isFailing = false;
        return true;
      } catch (error) {
        this.meter.fail(error);
        this.isFailing = !isRefusal(error);
        if (!this.isFailing) return true;
        if (!this.isWanted()) {
          // Dropped before anything later is acknowledged, so the broker sends it all again.
          await this.connection?.close();
          return false;
        }
        await this.pause(RETRY_MS);
      }
    }
  }

  /** Ends early when the source stops. */
  private async pause(ms: number): Promise<void> {
    await sleep(ms, undefined, { signal: this.stopping.signal }).catch(() => {});
  }
}
