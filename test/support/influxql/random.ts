/** Seeded choices, so that a failing statement can be made again. */
export class Random {
  constructor(private state: number) {}

  /** From 0 up to 1. */
  next() {
    this.state = (Math.imul(this.state, 1_664_525) + 1_013_904_223) >>> 0;
    return (Math.imul(this.state ^ (this.state >>> 15), 0x2c1b3c6d) >>> 0) / 2 ** 32;
  }

  between(least: number, most: number) {
    return least + Math.floor(this.next() * (most - least + 1));
  }

  chance(share: number) {
    return this.next() < share;
  }

  of<Item>(items: readonly Item[]) {
    return items[this.between(0, items.length - 1)]!;
  }

  /** Up to `most` different items, at least one. */
  some<Item>(items: readonly Item[], most: number) {
    return [...new Set(Array.from({ length: this.between(1, most) }, () => this.of(items)))];
  }

  maybe(share: number, make: () => string) {
    return this.chance(share) ? make() : '';
  }
}
