import { lowerBound } from '../model/column.ts';

/** Values in which the one of any rank, counted from 0, can be looked up. */
export interface Ranked {
  readonly count: number;
  at(rank: number): number;
}

/** Linear between ranks. There is at least one value. */
export function quantile(ranked: Ranked, fraction: number): number {
  const position = fraction * (ranked.count - 1);
  const rank = Math.floor(position);
  const below = ranked.at(rank);
  const weight = position - rank;
  if (weight === 0) return below;
  const above = ranked.at(rank + 1);
  return weight === 0.5 ? below / 2 + above / 2 : below + (above - below) * weight;
}

/** Finds ranks by partitioning a copy of the values, which is several times as fast as sorting it. */
export function rankedCopy(source: Float64Array): Ranked {
  const values = source.slice();
  const at = (rank: number): number => {
    for (let low = 0, high = values.length - 1; low < high;) {
      // No order of the values is slow against a pivot by chance, and the result does not depend on it.
      const pivot = values[low + Math.floor(Math.random() * (high - low + 1))]!;
      let left = low;
      let right = high;
      while (left <= right) {
        while (values[left]! < pivot) left++;
        while (values[right]! > pivot) right--;
        if (left > right) break;
        const held = values[left]!;
        values[left++] = values[right]!;
        values[right--] = held;
      }
      if (right < rank) low = left;
      if (rank < left) high = right;
    }
    return values[rank]!;
  };
  return { count: values.length, at };
}

/** A window that moves over values. A Fenwick tree counts those inside by their rank among all. */
export class RankedWindow implements Ranked {
  private readonly sorted: Float64Array;
  private readonly places: Uint32Array;
  private readonly tree: Int32Array;
  private from = 0;
  private to = 0;

  constructor(values: Float64Array) {
    this.sorted = values.toSorted();
    this.places = new Uint32Array(values.length).map((_, n) => lowerBound(this.sorted, values[n]!));
    this.tree = new Int32Array(values.length + 1);
  }

  get count(): number {
    return this.to - this.from;
  }

  moveTo(from: number, to: number): this {
    while (this.to < to) this.change(this.to++, 1);
    while (this.from > from) this.change(--this.from, 1);
    while (this.from < from) this.change(this.from++, -1);
    return this;
  }

  at(rank: number): number {
    let place = 0;
    for (let step = 1 << (31 - Math.clz32(this.tree.length)); step > 0; step >>= 1) {
      if (place + step >= this.tree.length || this.tree[place + step]! > rank) continue;
      place += step;
      rank -= this.tree[place]!;
    }
    return this.sorted[place]!;
  }

  private change(item: number, by: number): void {
    for (let node = this.places[item]! + 1; node < this.tree.length; node += node & -node) this.tree[node]! += by;
  }
}
