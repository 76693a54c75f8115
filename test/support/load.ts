import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';

const WRITERS = 4;
const POINTS_PER_WRITE = 40;
/** A short run crosses hours, days, a month and a year. */
const START_MS = Date.UTC(2016, 11, 29);
const STEP_MS = 7 * 60_000;
/** How long each level's label is in an ISO time. */
const LABEL_LENGTHS = { '1h': 13, '1d': 10, '1mo': 7, '1y': 4 };

type Point = [timeMs: number, value: number];

/**
 * Clients behind a load balancer. Each fills one series through the instances in turn, and looks for every
 * acknowledged write on the next instance. A refused write is given up, so it may or may not be there.
 */
export class Load {
  refusals = 0;
  #acknowledgedWrites = 0;
  readonly #series = Array.from({ length: WRITERS }, () => ({ acknowledged: [] as Point[], refused: [] as Point[][] }));
  readonly #urls: string[];
  readonly #db: string;
  readonly #writers: Promise<unknown>;
  #isRunning = true;

  constructor(urls: string[], db: string) {
    this.#urls = urls;
    this.#db = db;
    this.#writers = Promise.all(this.#series.map((_, writer) => this.#keepWriting(writer)));
    this.#writers.catch(() => (this.#isRunning = false));
  }

  /** Waits until `count` more writes have been acknowledged. */
  async advance(count: number): Promise<void> {
    const target = this.#acknowledgedWrites + count;
    while (this.#acknowledgedWrites < target) await Promise.race([sleep(20), this.#writers]);
  }

  async stop(): Promise<void> {
    this.#isRunning = false;
    await this.#writers;
  }

  /** Every acknowledged point is there, a refused write is there whole or not at all, and every level adds up. */
  async verify(url: string): Promise<void> {
    for (const [writer, { acknowledged, refused }] of this.#series.entries()) {
      const found = (await this.#query(url, writer, {}))!;
      const times = new Set(found.map(([time]) => time));
      const landed = refused.filter(([[time]]) => times.has(time)).flat();
      const points = [...acknowledged, ...landed].sort(([a], [b]) => a - b);
      assert.deepEqual(found, points);
      for (const [every, length] of Object.entries(LABEL_LENGTHS)) {
        const groups = new Map<string, number[]>();
        for (const [time, value] of points) {
          const label = new Date(time).toISOString().slice(0, length);
          (groups.get(label) ?? groups.set(label, []).get(label)!).push(value);
        }
        const aggregates = ['count', 'sum', 'min', 'max', 'first', 'last'];
        const rows = (await this.#query(url, writer, { every, aggregates }))!;
        assert.deepEqual(
          rows.map(([time, ...values]) => [new Date(time).toISOString().slice(0, length), ...values]),
          [...groups].map(([label, v]) => [
            label,
            v.length,
            v.reduce((a, b) => a + b),
            Math.min(...v),
            Math.max(...v),
            v[0],
            v.at(-1),
          ]),
        );
      }
    }
  }

  async #keepWriting(writer: number): Promise<void> {
    const { acknowledged, refused } = this.#series[writer];
    for (let turn = 0; this.#isRunning; turn++) {
      // Pairs of writes arrive in the wrong order.
      const first = (turn ^ 1) * POINTS_PER_WRITE;
      const points = Array.from({ length: POINTS_PER_WRITE }, (_, i): Point => [
        START_MS + (first + i) * STEP_MS,
        (((first + i) * 7919 + writer) % 1009) / 4,
      ]);
      const [url, other] = [0, 1].map((offset) => this.#urls[(writer + turn + offset) % this.#urls.length]);
      const lines = points.map(([time, value]) => `load,writer=${writer} v=${value} ${time}`).join('\n');
      if ((await this.#post(`${url}/write?db=${this.#db}&precision=ms`, lines, 'text/plain')) === undefined) {
        refused.push(points);
        continue;
      }
      acknowledged.push(...points);
      const seen = await this.#query(other, writer, { start: points[0][0], end: points.at(-1)![0] + 1 });
      if (seen) assert.deepEqual(seen, points);
      this.#acknowledgedWrites++;
    }
  }

  async #query(url: string, writer: number, query: object): Promise<number[][] | undefined> {
    const body = JSON.stringify({ db: this.#db, measurement: 'load', where: { writer: String(writer) }, ...query });
    const reply = await this.#post(`${url}/api/v1/query?db=${this.#db}`, body, 'application/json');
    if (reply === undefined) return undefined;
    return (JSON.parse(reply).series[0]?.values ?? []).map(([time, ...values]) => [Date.parse(time), ...values]);
  }

  /** Undefined if the instance is gone or unavailable. Any other failure is a fault. */
  async #post(url: string, body: string, type: string): Promise<string | undefined> {
    const reply = await fetch(url, { method: 'POST', body, headers: { 'content-type': type } })
      .then(async (response) => ({ response, text: await response.text() }))
      .catch(() => undefined);
    if (reply?.response.ok) return reply.text;
    if (reply) {
      assert.equal(reply.response.status, 503, reply.text);
      assert.ok(reply.response.headers.has('retry-after'));
    }
    this.refusals++;
    await sleep(20);
    return undefined;
  }
}
