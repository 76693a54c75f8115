import { type Range, subtract } from '../model/range.ts';

/** Past this, the two closest ranges are joined: more is worked out again, but memory stays bounded. */
const MAX_RANGES = 64;

export function subtractAll(range: Range, cuts: readonly Range[]): Range[] {
  return cuts.reduce((left, cut) => left.flatMap((part) => subtract(part, cut)), [range]);
}

/** Stretches of time, sorted and apart. */
export class RangeSet {
  ranges: Range[] = [];

  constructor(ranges: Iterable<Range> = []) {
    for (const range of ranges) this.add(range);
  }

  add({ start, end }: Range): void {
    if (!(start < end)) return;
    const { ranges } = this;
    let to = ranges.length;
    while (to > 0 && ranges[to - 1]!.start > end) to--;
    let from = to;
    while (from > 0 && ranges[from - 1]!.end >= start) from--;
    if (from < to) [start, end] = [Math.min(start, ranges[from]!.start), Math.max(end, ranges[to - 1]!.end)];
    ranges.splice(from, to - from, { start, end });
    if (ranges.length > MAX_RANGES) this.joinClosest();
  }

  /** Forgets everything before `time`. */
  dropBefore(time: number): void {
    this.ranges = this.ranges
      .filter(({ end }) => end > time)
      .map(({ start, end }) => ({ start: Math.max(start, time), end }));
  }

  private joinClosest(): void {
    const { ranges } = this;
    const gapAfter = (n: number): number => ranges[n + 1]!.start - ranges[n]!.end;
    let closest = 0;
    for (let n = 1; n < ranges.length - 1; n++) if (gapAfter(n) <= gapAfter(closest)) closest = n;
    ranges.splice(closest, 2, { start: ranges[closest]!.start, end: ranges[closest + 1]!.end });
  }
}
