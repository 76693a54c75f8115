/**
 * Each thinning moves a rank by at most half of 1/256. A value passes through at most four (hour, day, month, year),
 * which keeps a quantile within 1% of its rank.
 */
const DIGEST_SIZE = 256;

/** Stands for `count` values by a sorted sample taken at even ranks; it is the values themselves while they are few. */
export interface Digest {
  readonly count: number;
  readonly values: Float64Array;
}

export function digestOf(sorted: Float64Array): Digest {
  const size = Math.min(sorted.length, DIGEST_SIZE);
  const values = new Float64Array(size).map((_, n) => sorted[Math.floor(((n + 0.5) * sorted.length) / size)]!);
  return { count: sorted.length, values };
}

/** The values at rising ranks, counted from 0, among all that the digests stand for. */
function valuesAt(digests: readonly Digest[], ranks: ArrayLike<number>): Float64Array {
  const samples = digests
    .flatMap(({ count, values }) => Array.from(values, (value) => ({ value, weight: count / values.length })))
    .toSorted((a, b) => a.value - b.value);
  let [index, passed] = [0, 0];
  return Float64Array.from(ranks, (rank) => {
    while (index < samples.length - 1 && passed + samples[index]!.weight <= rank + 0.5)
      passed += samples[index++]!.weight;
    return samples[index]!.value;
  });
}

function totalCount(digests: readonly Digest[]): number {
  return digests.reduce((sum, digest) => sum + digest.count, 0);
}

export function mergeDigests(digests: readonly Digest[]): Digest {
  if (digests.length === 1) return digests[0]!;
  const count = totalCount(digests);
  const size = Math.min(count, DIGEST_SIZE);
  const ranks = new Float64Array(size).map((_, n) => Math.floor(((n + 0.5) * count) / size));
  return { count, values: valuesAt(digests, ranks) };
}

/** Linear between ranks; `q` is from 0 to 1. NaN when the digests stand for nothing. */
export function quantileOf(digests: readonly Digest[], q: number): number {
  const count = totalCount(digests);
  if (count === 0) return NaN;
  const rank = q * (count - 1);
  const [low, high] = valuesAt(digests, [Math.floor(rank), Math.ceil(rank)]);
  return low! + (high! - low!) * (rank - Math.floor(rank));
}

export function medianOf(sorted: Float64Array): number {
  const middle = sorted.length >>> 1;
  return sorted.length % 2 ? sorted[middle]! : sorted[middle - 1]! / 2 + sorted[middle]! / 2;
}
