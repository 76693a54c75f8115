import { createHash } from 'node:crypto';

/** Every choice of a run comes from one of these, so a seed replays exactly. */
export class Random {
  private state: number;

  constructor(seed: number | string) {
    this.state = createHash('sha256').update(String(seed)).digest().readUInt32LE() || 1;
  }

  /** From 0 up to 1. */
  next() {
    this.state ^= this.state << 13;
    this.state ^= this.state >>> 17;
    this.state ^= this.state << 5;
    return (Math.imul(this.state, 0x9e3779b1) >>> 0) / 2 ** 32;
  }

  /** From 0 up to, but not including, `limit`. */
  below(limit: number) {
    return Math.floor(this.next() * limit);
  }

  between(least: number, most: number) {
    return least + this.below(most - least + 1);
  }

  chance(probability: number) {
    return this.next() < probability;
  }

  pick<T>(items: readonly T[]): T {
    return items[this.below(items.length)]!;
  }

  /** Up to `most` different items, at least one. */
  some<T>(items: readonly T[], most: number) {
    return [...new Set(Array.from({ length: this.between(1, most) }, () => this.pick(items)))];
  }

  maybe(probability: number, make: () => string) {
    return this.chance(probability) ? make() : '';
  }

  weighted<K extends string>(weights: Record<K, number>): K {
    const entries = Object.entries(weights) as [K, number][];
    let left = this.below(entries.reduce((sum, [, weight]) => sum + weight, 0));
    return entries.find(([, weight]) => (left -= weight) < 0)![0];
  }
}
