import { createHash } from 'node:crypto';

/** Every choice of a run comes from one of these, so a seed replays exactly. */
export class Random {
  private state: number;

  constructor(seed: number | string) {
    this.state = createHash('sha256').update(String(seed)).digest().readUInt32LE() || 1;
  }

  /** From 0 up to, but not including, `limit`. */
  below(limit: number) {
    this.state ^= this.state << 13;
    this.state ^= this.state >>> 17;
    this.state ^= this.state << 5;
    return Math.floor(((Math.imul(this.state, 0x9e3779b1) >>> 0) / 2 ** 32) * limit);
  }

  chance(probability: number) {
    return this.below(1e6) < probability * 1e6;
  }

  pick<T>(items: readonly T[]): T {
    return items[this.below(items.length)]!;
  }

  weighted<K extends string>(weights: Record<K, number>): K {
    const entries = Object.entries(weights) as [K, number][];
    let left = this.below(entries.reduce((sum, [, weight]) => sum + weight, 0));
    return entries.find(([, weight]) => (left -= weight) < 0)![0];
  }
}
