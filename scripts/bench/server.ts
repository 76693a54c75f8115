import { Pool } from 'undici';
import { eventually, type startListening } from '../../test/support/process.ts';
import type { Dataset } from './dataset.ts';
import type { Question, Rows } from './expected.ts';
import { cpuMsOf, peakMibOf } from './measure.ts';

export type Listening = Awaited<ReturnType<typeof startListening>>;

/** A request, and how to read its reply. Only the request is timed. */
export interface Ask {
  send(): Promise<Buffer>;
  read(reply: any): Rows;
}

export const DB = 'default';
const LOAD_CONNECTIONS = 2;

/** The `series` of Varve's and of InfluxDB's replies. */
export function rowsOfSeries(series: { values: Rows }[] = []): Rows {
  return series.flatMap(({ values }) => values.map(([time, ...cells]) => [new Date(time!).getTime(), ...cells]));
}

/** Varve or a peer, as a process on loopback that keeps its files in `folder`. */
export abstract class Server {
  abstract readonly name: string;
  private process: Listening | undefined;
  private pool: Pool | undefined;

  constructor(readonly folder: string) {}

  protected abstract launch(): Promise<Listening>;
  /** Until everything is in its final form. Gives the time spent only waiting for a timer, which is no cost. */
  abstract flush(): Promise<number>;
  abstract ask(data: Dataset, question: Question): Ask;

  /** Before the first write. */
  async prepare(_data: Dataset): Promise<void> {}

  get url(): string {
    return this.process!.url;
  }

  cpuMs(): number {
    return cpuMsOf(this.process!.pid);
  }

  peakMib(): number {
    return peakMibOf(this.process!.pid);
  }

  async start(): Promise<void> {
    this.process = await this.launch();
    this.pool = new Pool(this.url);
    await eventually(() => this.send('GET', '/ping'));
  }

  async stop(signal?: NodeJS.Signals): Promise<void> {
    await this.pool?.destroy();
    await this.process?.stop(signal);
  }

  /** A Buffer is sent as it is, anything else as JSON. */
  async send(method: string, path: string, body?: object, type = 'application/json'): Promise<Buffer> {
    const reply = await this.pool!.request({
      method,
      path,
      headers: body && { 'content-type': type },
      body: Buffer.isBuffer(body) ? body : JSON.stringify(body),
    });
    const bytes = Buffer.from(await reply.body.arrayBuffer());
    if (reply.statusCode < 300) return bytes;
    throw new Error(`${method} ${path} gave ${reply.statusCode}: ${bytes.toString()}`);
  }

  async json(method: string, path: string, body?: object): Promise<any> {
    return JSON.parse((await this.send(method, path, body)).toString());
  }

  async post(path: string, bodies: readonly Buffer[], type: string, connections = LOAD_CONNECTIONS): Promise<void> {
    const queue = bodies.values();
    const drain = async (): Promise<void> => {
      for (const body of queue) await this.send('POST', path, body, type);
    };
    await Promise.all(Array.from({ length: connections }, drain));
  }

  write(bodies: readonly Buffer[], connections?: number): Promise<void> {
    return this.post(`/write?db=${DB}&precision=ms`, bodies, 'text/plain', connections);
  }

  influxql(q: string): Ask {
    const path = `/query?${new URLSearchParams({ db: DB, epoch: 'ms', q }).toString()}`;
    return {
      send: () => this.send('GET', path),
      read({ results: [{ series, error }] }) {
        if (error) throw new Error(error);
        return rowsOfSeries(series);
      },
    };
  }
}
