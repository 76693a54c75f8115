import * as fc from 'fast-check';
import { checkedSeriesName, checkedShape } from '../../src/model/batch.ts';

function passes(check) {
  try {
    return Boolean(check());
  } catch {
    return false;
  }
}

const name = fc.string({
  unit: fc.constantFrom(...Array.from('aabb1, =\\"#°😀\r\t'), '__proto__'),
  minLength: 1,
  maxLength: 5,
});

/** Any series that may be stored, thick with signs that need an escape. */
export const seriesNames = fc
  .tuple(name, fc.array(fc.tuple(name, name), { maxLength: 3 }).map(Object.fromEntries))
  .filter(([measurement, tags]) => passes(() => checkedSeriesName(measurement, tags)))
  .map(([measurement, tags]) => checkedSeriesName(measurement, tags));

export const fieldNames = name.filter((field) => passes(() => checkedShape([field], ['float'])));

/** A type, and a value as a column holds it. */
export const typedValues = fc.oneof(
  fc.tuple(fc.constant('float'), fc.oneof(fc.double({ noNaN: true, noDefaultInfinity: true }), fc.constant(-0))),
  fc.tuple(fc.constant('integer'), fc.oneof(fc.maxSafeInteger(), fc.constantFrom(2 ** 53, -(2 ** 53)))),
  fc.tuple(fc.constant('boolean'), fc.constantFrom(0, 1)),
  fc.tuple(fc.constant('string'), fc.string({ unit: fc.constantFrom(...Array.from('an\\"\n\r, =é')) })),
);

export const times = fc.oneof(fc.integer({ min: -8.9e15, max: 8.9e15 }), fc.integer(), fc.constant(0));
