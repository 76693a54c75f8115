/**
 * Short-lived items under numbers that are reused. A long-lived Set or Map would do the same, but its discarded tables
 * keep removed items from V8's young collections, which costs a busy service a hundred megabytes.
 */
export class Roster<T> {
  private readonly items: (T | undefined)[] = [];
  private readonly free: number[] = [];

  get size(): number {
    return this.items.length - this.free.length;
  }

  add(item: T): number {
    const number = this.free.pop() ?? this.items.length;
    this.items[number] = item;
    return number;
  }

  /** Removes the item, if there is one under that number. */
  take(number: number): T | undefined {
    const item = this.items[number];
    if (item === undefined) return undefined;
    this.items[number] = undefined;
    this.free.push(number);
    return item;
  }

  all(): T[] {
    return this.items.filter((item) => item !== undefined);
  }
}
