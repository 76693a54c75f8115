import assert from 'node:assert/strict';
import { digestOf, mergeDigests, quantileOf } from '../../src/rollup/digest.ts';
import { Stat, Summaries } from '../../src/rollup/summaries.ts';
import { assertClose, assertRow } from '../engine/model.ts';
import { Random } from '../support/random.ts';

/** Summarizes in parts of `size` points, each taken through what storing it does, and re-reduces those. */
function inParts(values, size) {
  const column = { times: Float64Array.from(values, (_, n) => n * n), values: Float64Array.from(values) };
  const [parts, total] = [new Summaries(), new Summaries()];
  total.addRow(0, 0);
  for (let from = 0; from < values.length; from += size) {
    const row = parts.addRow(0, 0);
    parts.addPoints(row, column, from, Math.min(values.length, from + size));
    parts.restoreOffsetSum(row);
    total.append(0, parts, row);
  }
  return total;
}

describe('summaries', () => {
  for (const size of [1, 7, 1000]) {
    it(`equal the naive figures when re-reduced from parts of ${size}`, () => {
      const random = new Random(size);
      const values = Array.from({ length: 300 }, () => 1 + random.below(50) / 10);
      assertRow(
        inParts(values, size),
        0,
        values.map((value, n) => [n * n, value]),
      );
    });

    it(`keep small terms beside large ones that cancel, in parts of ${size}`, () => {
      assert.equal(inParts([1e16, 1, 0.5, -1e16, 1e-3, 1e300, -1e300], size).sum(0), 1.501);
    });

    it(`keep the variance of large, close values, in parts of ${size}`, () => {
      const steps = Array.from({ length: 900 }, (_, n) => ((n * 7) % 10) / 1024);
      const mean = steps.reduce((a, b) => a + b) / steps.length;
      const expected = steps.reduce((sum, step) => sum + (step - mean) ** 2, 0);
      assertClose(
        inParts(
          steps.map((step) => 1e12 + step),
          size,
        ).get(0, Stat.SquareSum),
        expected,
        'squares',
      );
    });
  }

  it('pool to the same first and last in any order', () => {
    const [low, high] = [inParts([1, 2], 2), inParts([3, 4], 2)];
    for (const [a, b] of [
      [low.copy(), high],
      [high.copy(), low],
    ]) {
      a.pool(0, b, 0);
      assert.deepEqual([a.first(0), a.last(0), a.get(0, Stat.SquareSum)], [3, 4, 5]);
    }
  });
});

describe('digests', () => {
  it('are exact for few values', () => {
    assert.equal(quantileOf([digestOf(Float64Array.of(1, 10)), digestOf(Float64Array.of(2, 4))], 0.5), 3);
  });

  it('stay within 1% of rank through four thinnings of uneven parts', () => {
    const random = new Random(3);
    const all = [];
    const level = (depth) => {
      if (depth > 0) return mergeDigests(Array.from({ length: 5 }, () => level(depth - 1)));
      const shift = random.next() * 3;
      const values = Float64Array.from({ length: 1 + random.below(2000) }, () => shift + random.next() ** 4).toSorted();
      all.push(...values);
      return digestOf(values);
    };
    const digest = level(3);
    for (const q of [0.01, 0.25, 0.5, 0.95, 0.999]) {
      const value = quantileOf([digest], q);
      assert.ok(Math.abs(all.filter((other) => other <= value).length / all.length - q) < 0.01, `at ${q}`);
    }
  });
});
