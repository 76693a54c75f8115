import assert from 'node:assert/strict';
import * as fc from 'fast-check';
import { ByteReader, ByteWriter } from '../../src/documents/packing/bytes.ts';
import { packNumbers, unpackNumbers } from '../../src/documents/packing/numbers.ts';
import { packTexts, unpackTexts } from '../../src/documents/packing/texts.ts';
import { packTimes, unpackTimes } from '../../src/documents/packing/times.ts';
import { Random } from '../support/random.ts';

const RUNS = { seed: 7, numRuns: 1500 };
const START = Date.UTC(2025, 0, 5) * 1000;
const bytesOf = (array) => Buffer.from(array.buffer, array.byteOffset, array.byteLength);

/** Checks that the column comes back bit for bit, alone and between other bytes, and gives its size. */
function roundTrip(values, pack = packNumbers, unpack = unpackNumbers) {
  const column = values instanceof Float64Array ? values : Float64Array.from(values);
  const before = Buffer.from(bytesOf(column));
  const writer = new ByteWriter();
  writer.u8(255);
  pack(writer, column);
  const end = writer.length;
  writer.float64(NaN);
  assert.ok(before.equals(bytesOf(column)), 'the input was changed');
  for (const bytes of [writer.finish(), writer.finish().subarray(0, end)]) {
    const reader = new ByteReader(bytes, 1);
    const out = new Float64Array(column.length + 1).fill(7).subarray(1);
    unpack(reader, out);
    assert.ok(before.equals(bytesOf(out)), 'the column came back changed');
    assert.equal(reader.at, end);
  }
  if (end > 1) {
    const cut = new ByteReader(writer.finish().subarray(0, end - 1), 1);
    assert.throws(() => unpack(cut, new Float64Array(column.length)), RangeError);
  }
  return end - 1;
}

const timesRoundTrip = (values) => roundTrip(values, packTimes, unpackTimes);

/** Walks and noise of any size, step and scale, with repeats, rounding errors and strangers mixed in. */
const columns = fc
  .record({
    seed: fc.nat(),
    length: fc.oneof(fc.nat(40), fc.nat(700)),
    level: fc.oneof(fc.integer(), fc.maxSafeInteger(), fc.constantFrom(0, 2 ** 50, -(2 ** 50))),
    spread: fc.nat(53),
    step: fc.constantFrom(1, 1, 5, 1000, 2 ** 20),
    digits: fc.oneof(fc.nat(3), fc.nat(24)),
    carry: fc.constantFrom(0, 1),
    repeats: fc.constantFrom(0, 0.5, 0.8, 0.99),
    isSkewed: fc.boolean(),
    finish: fc.constantFrom(
      (x) => x,
      Math.fround,
      (x) => x * 0.1 * 10,
      (x) => x / 7,
      Math.abs,
    ),
    strangers: fc.array(fc.tuple(fc.nat(), fc.double()), { maxLength: 5 }),
  })
  .map(({ seed, length, level, spread, step, digits, carry, repeats, isSkewed, finish, strangers }) => {
    const random = new Random(seed);
    let offset = 0;
    const values = Float64Array.from({ length }, () => {
      const move =
        random.next() < repeats
          ? 0
          : Math.round((random.next() - 0.5) * 2 ** (spread * (isSkewed ? random.next() : 1)));
      offset = offset * carry + move * step;
      return finish((level + offset) / 10 ** digits);
    });
    for (const [at, value] of strangers) values[at % length] = value;
    return values;
  });

function walk(length, stride, random = new Random(1)) {
  let at = 100_000;
  return Array.from({ length }, () => (at += Math.round((random.next() + random.next() - 1) * stride)));
}

function entropyBytes(values) {
  const counts = new Map();
  for (const value of values) counts.set(value, (counts.get(value) ?? 0) + 1);
  return [...counts.values()].reduce((sum, count) => sum - (count * Math.log2(count / values.length)) / 8, 0);
}

describe('packed bytes', () => {
  it('reads back what was written', async () => {
    const signed = fc.oneof(fc.maxSafeInteger(), fc.integer(), fc.constantFrom(2 ** 53, -(2 ** 53), 63, 64, -64, -65));
    const text = fc.string({ unit: fc.nat(0xffff).map((code) => String.fromCharCode(code)) });
    const property = fc.property(fc.array(fc.tuple(signed, fc.double(), text)), (items) => {
      const writer = new ByteWriter();
      for (const [whole, double, string] of items) {
        writer.varint(Math.abs(whole));
        writer.signedVarint(whole);
        writer.float64(double);
        writer.text(string);
      }
      const reader = new ByteReader(writer.finish());
      for (const [whole, ...rest] of items) {
        const read = [reader.varint(), reader.signedVarint(), reader.float64(), reader.text()];
        assert.deepEqual(read, [Math.abs(whole), whole, ...rest]);
      }
      assert.throws(() => reader.u8(), RangeError);
    });
    await fc.assert(property, RUNS);
  });

  it('refuses a varint that would not come back', () => {
    for (const value of [-1, 0.5, NaN, 2 ** 54]) assert.throws(() => new ByteWriter().varint(value), RangeError);
  });
});

describe('packed numbers', () => {
  it('keeps every bit of measurements', async () => {
    await fc.assert(
      fc.property(columns, (values) => void roundTrip(values)),
      { ...RUNS, numRuns: 6000 },
    );
  });

  it('keeps every bit of any pattern, NaNs too', async () => {
    const pattern = fc.oneof(fc.bigInt(0n, 2n ** 64n - 1n), fc.constantFrom(0n, 1n, 1n << 63n, 0x7ff0000000000001n));
    const property = fc.property(fc.array(pattern, { maxLength: 80 }), (patterns) => {
      roundTrip(new Float64Array(BigUint64Array.from(patterns).buffer));
    });
    await fc.assert(property, RUNS);
  });

  it('packs a million values', () => {
    assert.ok(roundTrip(walk(1e6, 3).map((value) => value / 10)) < 0.33e6);
  });

  for (const stride of [2, 5, 11, 40, 300]) {
    it(`comes within a tenth of the entropy of a walk with strides up to ${stride}`, () => {
      const values = walk(4000, stride);
      const entropy = entropyBytes(values.slice(1).map((value, n) => value - values[n]));
      assert.ok(roundTrip(values.map((value) => value / 100)) < entropy * 1.1);
    });
  }

  const random = new Random(2);
  const thousand = (value) => Array.from({ length: 1000 }, (_, n) => value(n));
  const sizes = [
    ['one small number', [60], 3],
    ['a constant', thousand(() => 21.5), 4],
    ['a counter', thousand((n) => 5 * n), 4],
    ['a switch that seldom moves', thousand((n) => (n >> 7) & 1), 20],
    ['rare showers', thousand((n) => (n % 97 === 5 ? 0.25 + n / 100 : 0)), 40],
    ['decimals that went through 32 bits', walk(1000, 5).map((value) => Math.fround(value / 100)), 450],
    ['decimals with rounding errors', walk(1000, 5).map((value) => value * 0.01), 600],
    ['Fahrenheit turned into Celsius', walk(1000, 2).map((value) => (value - 99_900) / 1.8 / 10), 700],
    ['32-bit noise', thousand(() => Math.fround(1 + random.next())), 2950],
    ['64-bit noise', thousand(() => Math.sqrt(1 + random.next())), 6500],
  ];
  for (const [name, values, most] of sizes) {
    it(`packs ${String(name)} in ${Number(most)} bytes`, () => {
      const size = roundTrip(values);
      assert.ok(size <= most, `it took ${size}`);
    });
  }
});

describe('packed times', () => {
  it('keeps every bit, whatever the column', async () => {
    const property = fc.property(columns, (values) => {
      timesRoundTrip(values);
      timesRoundTrip([...new Set(values.map(Math.round).toSorted())]);
    });
    await fc.assert(property, RUNS);
  });

  it('keeps times around any clock', async () => {
    const clocks = fc.tuple(fc.nat(), fc.integer({ min: -9e15, max: 8e15 }), fc.nat(40), fc.nat(40), fc.nat(300));
    const property = fc.property(clocks, ([seed, first, periodBits, jitterBits, length]) => {
      const random = new Random(seed);
      const period = Math.ceil(random.next() * 2 ** periodBits);
      timesRoundTrip(
        Array.from({ length }, (_, n) => first + n * period + Math.floor(random.next() * 2 ** jitterBits)),
      );
    });
    await fc.assert(property, RUNS);
  });

  const minutes = Array.from({ length: 4000 }, (_, n) => START + n * 60e6);

  it('packs regular times in a few bytes, and gaps in a few more', () => {
    assert.ok(timesRoundTrip(minutes) <= 7);
    assert.ok(timesRoundTrip(minutes.filter((_, n) => ![17, 900, 901, 2500].includes(n))) <= 36);
  });

  it('packs jitter in little more than its entropy', () => {
    const random = new Random(3);
    const jitter = minutes.map(() => Math.floor(random.next() * 16) * 1000);
    assert.ok(timesRoundTrip(minutes.map((time, n) => time + jitter[n])) < entropyBytes(jitter) * 1.03);
  });
});

describe('packed texts', () => {
  function textsRoundTrip(texts) {
    const writer = new ByteWriter();
    packTexts(writer, texts);
    const reader = new ByteReader(writer.finish());
    assert.deepEqual(unpackTexts(reader, texts.length), texts);
    assert.equal(reader.at, writer.length);
    return writer.length;
  }

  it('keeps any text, lone surrogates too', async () => {
    const text = fc.oneof(fc.string({ unit: 'binary' }), fc.constantFrom('', 'on', '\ud800', 'a\udc00', '\ufeffÿ'));
    await fc.assert(
      fc.property(fc.array(text, { size: 'medium' }), (texts) => void textsRoundTrip(texts)),
      RUNS,
    );
  });

  it('stores a repeated text once, and compresses similar ones', () => {
    assert.ok(textsRoundTrip(Array(1000).fill('heating')) <= 10);
    assert.ok(textsRoundTrip(Array.from({ length: 1000 }, (_, n) => `door ${n} was opened by the porter`)) < 4000);
  });

  it('tells long texts of one length apart', () => {
    textsRoundTrip(['a', 'b', 'a'].map((last) => 'x'.repeat(20_000) + last));
  });
});
