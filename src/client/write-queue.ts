import { setImmediate as nextTurn } from 'node:timers/promises';
import { UnavailableError, VarveError } from '../model/errors.ts';

/** Well below the service's limit on a body. */
const BATCH_CHARS = 4_000_000;

/** Points of one call, as JSON, that go in one request. */
interface Part {
  readonly points: readonly string[];
  readonly chars: number;
  resolve(): void;
  reject(error: unknown): void;
}

/** Sends points in order, one request at a time. Calls made while a request is under way share the next one. */
export class WriteQueue {
  private readonly parts: Part[] = [];
  private waiting = 0;
  private draining: Promise<void> | undefined;

  constructor(
    private readonly send: (points: readonly string[]) => Promise<void>,
    private readonly batchSize: number,
    private readonly maxWaiting: number,
  ) {}

  async add(points: readonly string[]): Promise<void> {
    if (this.waiting >= this.maxWaiting) {
      const cause = `${this.waiting} points are waiting to be sent, which is the limit (maxWaiting)`;
      throw new UnavailableError('queue_full', `${cause}. Await earlier writes first.`);
    }
    const sent: Promise<void>[] = [];
    for (let from = 0, to = 0; from < points.length; from = to) {
      let chars = 0;
      while (to < points.length && to - from < this.batchSize && chars < BATCH_CHARS) chars += points[to++]!.length;
      sent.push(
        new Promise((resolve, reject) => this.parts.push({ points: points.slice(from, to), chars, resolve, reject })),
      );
    }
    this.waiting += points.length;
    this.draining ??= this.drain();
    await Promise.all(sent);
  }

  /** Resolves once every write so far has succeeded or failed. */
  async settled(): Promise<void> {
    await this.draining;
  }

  private async drain(): Promise<void> {
    await nextTurn();
    while (this.parts.length > 0) {
      let [count, points, chars] = [0, 0, 0];
      for (const part of this.parts) {
        if (count > 0 && (points + part.points.length > this.batchSize || chars > BATCH_CHARS)) break;
        [count, points, chars] = [count + 1, points + part.points.length, chars + part.chars];
      }
      await this.deliver(this.parts.splice(0, count));
      this.waiting -= points;
    }
    this.draining = undefined;
  }

  private async deliver(parts: readonly Part[]): Promise<void> {
    try {
      await this.send(parts.flatMap(({ points }) => points));
      for (const part of parts) part.resolve();
    } catch (error) {
      const isAboutPoints = error instanceof VarveError && [400, 409, 413].includes(error.status);
      if (parts.length === 1 || !isAboutPoints) return parts.forEach((part) => part.reject(error));
      // A request is all or nothing, so halve it until only the call with the bad point fails.
      const half = parts.length >> 1;
      await this.deliver(parts.slice(0, half));
      await this.deliver(parts.slice(half));
    }
  }
}
