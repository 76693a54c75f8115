import { readFile } from 'node:fs/promises';
import { Socket } from 'node:net';
import type { IPublishPacket, MqttClient } from 'mqtt';
import type { BrokerConfig } from './config.ts';
import { loadMqtt } from './libraries.ts';
import { subscriptionsFor } from './topics.ts';

/** How many messages the broker may send before the first is acknowledged. One sync to disk serves them all. */
export const MESSAGES_IN_FLIGHT = 10_000;
/** How long the broker keeps messages for a service that is down. */
const SESSION_SECONDS = 7 * 24 * 3600;
const PUBACK = 0x40;
/** The library acknowledges a message unless its handler ends with an error, and reads on in either case. */
const ACKNOWLEDGE_LATER = new Error('acknowledged once durable');

export interface ConnectionEvents {
  /** No further message comes until `next` is called. */
  message(packet: IPublishPacket, next: () => void): void;
  error(error: unknown): void;
}

/** One connection to a broker, on a persistent session, that leaves acknowledgements to its user. */
export class MqttConnection {
  /** The broker has taken the session, and the subscriptions have been answered. */
  isSubscribed = false;
  isOpen = true;
  private readonly closed: Promise<void>;

  private constructor(
    private readonly client: MqttClient,
    topics: string[],
    events: ConnectionEvents,
  ) {
    // A late acknowledgement holds up the broker's next messages, so it must not wait to fill a packet.
    if (client.stream instanceof Socket) client.stream.setNoDelay();
    client.handleMessage = (packet, done) => events.message(packet, () => done(ACKNOWLEDGE_LATER));
    client.on('error', (error) => {
      events.error(error);
      client.end(true);
    });
    client.on('connect', () => {
      client.subscribe(topics, { qos: 1 }, (error) => {
        this.isSubscribed = true;
        if (error) events.error(error);
      });
    });
    client.once('close', () => (this.isOpen = false));
    this.closed = new Promise((resolve) => client.once('close', resolve));
  }

  static async open(
    config: BrokerConfig,
    session: { clientId: string; protocolVersion: 4 | 5 },
    events: ConnectionEvents,
  ): Promise<MqttConnection> {
    const { username, password, tls } = config;
    const [ca, cert, key] = await Promise.all([tls.ca, tls.cert, tls.key].map(async (path) => path && readFile(path)));
    const client = loadMqtt().connect(config.url, {
      ...session,
      username,
      password,
      ca,
      cert,
      key,
      clean: false,
      // Each connection is a new client, so that no acknowledgement goes to a connection that did not bring the message.
      reconnectPeriod: 0,
      connectTimeout: 10_000,
      keepalive: 30,
      properties: { sessionExpiryInterval: SESSION_SECONDS, receiveMaximum: MESSAGES_IN_FLIGHT },
      log: () => {},
    });
    return new MqttConnection(client, subscriptionsFor(config.points.map(({ topic }) => topic)), events);
  }

  /** Sends the acknowledgements in one write. Their short form is the same in MQTT 3.1.1 and 5. */
  acknowledge(messageIds: readonly number[]): void {
    if (!this.client.connected || messageIds.length === 0) return;
    this.client.stream.write(Buffer.from(messageIds.flatMap((id) => [PUBACK, 2, id >> 8, id & 0xff])));
  }

  /** Lets what was acknowledged reach the broker, but does not wait long for a broker that is silent. */
  async close(): Promise<void> {
    const timer = setTimeout(() => this.client.stream.destroy(), 1000);
    this.client.end(!this.client.connected);
    await this.closed;
    clearTimeout(timer);
  }
}
