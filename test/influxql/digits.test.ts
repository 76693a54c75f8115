import assert from 'node:assert/strict';
import * as fc from 'fast-check';
import { numberText } from '../../src/formats/results-number.ts';
import { NUMBER_BYTES, writeNumber } from '../../src/influxql/reply/digits.ts';
import { Random } from '../support/random.ts';

const ROUNDS = Number(process.env.INFLUXQL_COUNT ?? 100_000);
const bytes = Buffer.alloc(1 + NUMBER_BYTES);
const asBits = new BigInt64Array(1);
const asDouble = new Float64Array(asBits.buffer);

function check(value: number) {
  const text = bytes.toString('latin1', 1, writeNumber(bytes, 1, value));
  assert.equal(text, numberText(value));
}

function checkAround(value: number) {
  for (const step of [-2n, -1n, 0n, 1n, 2n]) {
    asDouble[0] = value;
    asBits[0]! += step;
    if (Number.isFinite(asDouble[0])) check(asDouble[0]);
  }
}

describe('printing numbers straight into bytes', () => {
  it('gives the text that JavaScript gives, for any double', async () => {
    await fc.assert(fc.property(fc.double({ noNaN: true, noDefaultInfinity: true }), check), {
      seed: 1,
      numRuns: 5000,
    });
    [0, -0, Number.MAX_SAFE_INTEGER, -Number.MAX_VALUE, -1.2345678901234567e-6].forEach(check);
  });

  it('does so around every power of two and of ten', () => {
    for (let n = -30; n <= 60; n++) [2 ** n, Number(`1e${n}`), Number(`-5e${n}`), 2 ** n + 0.5].forEach(checkAround);
  });

  it('does so for readings, their means, times and full doubles of every size', () => {
    const random = new Random(1);
    for (let n = 0; n < ROUNDS; n++) {
      const full = (random.next() + random.next() / 2 ** 32) * 10 ** random.between(-6, 17);
      const reading = Number(full.toPrecision(random.between(1, 16)));
      check(full);
      check(-reading);
      check(reading / random.between(2, 1440));
      check(Math.round(full));
      check(Math.floor(full / 1e8) * 1e8 - 1);
      if (n % 10 === 0) checkAround(reading);
    }
  });
});
