import { Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { numberText } from '../formats/results-number.ts';
import { InputError, quote, VarveError } from '../model/errors.ts';
import { influxql } from './influxql.ts';
import { Transport } from './transport.ts';
import type { Address, InfluxResult, Point, Query, QueryResult } from './types.ts';
import { WriteQueue } from './write-queue.ts';

export { VarveError } from '../model/errors.ts';
export type * from './types.ts';

export interface ClientOptions extends Address {
  /** The database; `default` when left out. */
  readonly db?: string;
  /** The most points in one request. 5,000 when left out. */
  readonly batchSize?: number;
  /** Further tries while the service is unreachable or busy. 8 when left out, which spans about half a minute. */
  readonly retries?: number;
  /** The wait before the first of them, which doubles each time. 200 when left out. */
  readonly retryDelayMs?: number;
  /** How long one try of a write may take. 60,000 when left out. */
  readonly writeTimeoutMs?: number;
  /** Writes are refused while this many points are unsent. 1,000,000 when left out. */
  readonly maxWaiting?: number;
}

const WORTH_RETRYING = [408, 429, 502, 503, 504];
const LONGEST_DELAY_MS = 15_000;

/** Written by hand, since JSON.stringify drops the sign of -0, and turns NaN and invalid dates into "none" and "now". */
function pointJson({ time, fields, ...series }: Point, now: string): string {
  if (typeof time !== 'string' && time !== undefined && !Number.isFinite(+time)) {
    throw new InputError('bad_time', `The time ${String(time)} is not a time.`);
  }
  const members = Object.entries(fields).map(([name, value]) => {
    if (typeof value !== 'number') return `${JSON.stringify(name)}:${JSON.stringify(value ?? null)}`;
    if (Number.isFinite(value)) return `${JSON.stringify(name)}:${numberText(value)}`;
    throw new InputError(
      'bad_number',
      `The field ${quote(name)} is ${value}. Use null for a reading that was not taken.`,
    );
  });
  const start = JSON.stringify({ ...series, time: time === 'now' ? now : (time ?? now) });
  return `${start.slice(0, -1)},"fields":{${members.join()}}}`;
}

/** A client of one database of a Varve service. It holds nothing open, so it needs no closing. */
export class Varve {
  private readonly api: Transport;
  private readonly queue: WriteQueue;
  private lastMicros = 0;

  constructor(private readonly options: ClientOptions = {}) {
    const { db, batchSize = 5000, maxWaiting = 1_000_000, writeTimeoutMs = 60_000 } = options;
    if (!(batchSize >= 1)) throw new InputError('bad_option', `The batchSize ${batchSize} must be 1 or more.`);
    this.api = new Transport(options);
    const send = (points: readonly string[]): Promise<void> =>
      this.retrying(() =>
        this.api.json('POST', '/api/v1/write', {
          query: { db },
          headers: { 'content-type': 'application/json' },
          body: Readable.from([`[${points.join()}]`]),
          signal: AbortSignal.timeout(writeTimeoutMs),
        }),
      );
    this.queue = new WriteQueue(send, batchSize, maxWaiting);
  }

  /** Resolves once the points are on disk. Calls that are not awaited one by one share requests. */
  async write(points: Point | readonly Point[]): Promise<void> {
    const list: readonly Point[] = Array.isArray(points) ? points : [points];
    const now = this.stamp();
    await this.queue.add(list.map((point) => pointJson(point, now)));
  }

  /** Resolves once every write so far has succeeded or failed. */
  flush(): Promise<void> {
    return this.queue.settled();
  }

  /** Sees every write that was begun before it. */
  async query(query: Query): Promise<QueryResult> {
    await this.flush();
    return this.retrying(() => this.api.json('POST', '/api/v1/query', { body: { db: this.options.db, ...query } }));
  }

  /** A result for each statement. It is not retried, since a statement may change data. */
  async influxql(statements: string): Promise<InfluxResult[]> {
    await this.flush();
    return influxql(this.api, statements, this.options.db);
  }

  /** The time is fixed here so that a retry stores the same point, and differs for each call so that none is lost. */
  private stamp(): string {
    const micros = (this.lastMicros = Math.max(Date.now() * 1000, this.lastMicros + 1));
    return new Date(Math.floor(micros / 1000)).toISOString().replace('Z', `${`${micros % 1000}`.padStart(3, '0')}Z`);
  }

  private async retrying<T>(attempt: () => Promise<T>): Promise<T> {
    const { retries = 8, retryDelayMs = 200 } = this.options;
    for (let tries = 0; ; tries++) {
      try {
        return await attempt();
      } catch (error) {
        if (tries >= retries || !(error instanceof VarveError && WORTH_RETRYING.includes(error.status))) throw error;
      }
      // The jitter keeps many clients from returning at the same moment.
      await sleep(Math.min(retryDelayMs * 2 ** tries, LONGEST_DELAY_MS) * (0.5 + Math.random() / 2));
    }
  }
}
