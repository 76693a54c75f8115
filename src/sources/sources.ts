import type { Logger } from 'pino';
import type { Engine } from '../engine/engine.ts';
import type { NodeStatus } from '../flows/meter.ts';
import type { BrokerConfig, SourcesConfig } from './config.ts';
import { MqttSource } from './mqtt-source.ts';
import { PointStream } from './point-stream.ts';
import { Poller } from './poller.ts';

export { sourcesConfig } from './config.ts';

/** A broker without a name is called by its host and port, with a number if that is taken. */
function named(brokers: readonly BrokerConfig[]): (BrokerConfig & { name: string })[] {
  const taken = new Set(brokers.map(({ name }) => name));
  return brokers.map((broker) => {
    if (broker.name) return { ...broker, name: broker.name };
    const { host } = new URL(broker.url);
    let name = host;
    for (let count = 2; taken.has(name); count++) name = `${host} (${count})`;
    taken.add(name);
    return { ...broker, name };
  });
}

/** The configured pollers and MQTT sources, and the listeners to what is written. */
export class Sources {
  private readonly sources: readonly (Poller | MqttSource)[];
  private readonly streams = new Set<PointStream>();

  constructor(
    private readonly engine: Engine,
    { pollers, mqtt }: SourcesConfig,
    log: Logger,
  ) {
    this.sources = [
      ...pollers.map((config) => new Poller(engine, config, log)),
      ...named(mqtt).map((config) => new MqttSource(engine, config, log)),
    ];
  }

  start(): void {
    for (const source of this.sources) source.start();
  }

  async stop(): Promise<void> {
    for (const stream of this.streams) stream.end();
    await Promise.all(this.sources.map((source) => source.stop()));
  }

  status(): NodeStatus[] {
    return this.sources.map((source) => source.status());
  }

  /** Server-sent events of new points, until `signal` aborts, the service stops or the listener is too slow. */
  listen(wanted: { db: string; measurement?: string }, signal: AbortSignal, onTooSlow: () => void): PointStream {
    signal.throwIfAborted();
    const stream = new PointStream(this.engine, wanted, onTooSlow);
    this.streams.add(stream);
    signal.addEventListener('abort', () => {
      stream.end();
      this.streams.delete(stream);
    });
    return stream;
  }
}
