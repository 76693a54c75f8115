// Converted readings, such as Fahrenheit turned into Celsius, fill every digit but take few different values.
import { lowerBound } from '../../model/column.ts';
import type { ByteReader, ByteWriter } from './bytes.ts';
import { packHalves, unpackHalves } from './halves.ts';
import { packIntegers, unpackIntegers } from './integers.ts';

const SAMPLES = 64;

/** Whether a dictionary is worth a try, and can tell the values apart by comparing them. */
export function suitsDictionary(values: Float64Array): boolean {
  const size = Math.min(values.length, SAMPLES);
  const stride = Math.floor(values.length / size);
  let repeats = 0;
  for (let n = 1; n < size; n++) {
    let earlier = 0;
    while (earlier < n && values[earlier * stride] !== values[n * stride]) earlier++;
    if (earlier < n) repeats++;
  }
  return repeats >= 2 && !values.some((value) => Number.isNaN(value) || Object.is(value, -0));
}

/** Packs the different values in rising order, then the rank of each value. */
export function packDictionary(writer: ByteWriter, values: Float64Array): void {
  const entries = Float64Array.from(new Set(values)).toSorted();
  const ranks = values.map((value) => lowerBound(entries, value));
  writer.varint(entries.length);
  packHalves(writer, entries);
  packIntegers(writer, ranks, ranks.length);
}

export function unpackDictionary(reader: ByteReader, out: Float64Array): void {
  const size = reader.varint();
  if (size > out.length) throw new RangeError(`a column of ${out.length} has ${size} different values`);
  const entries = new Float64Array(size);
  unpackHalves(reader, entries);
  unpackIntegers(reader, out, out.length);
  for (let n = 0; n < out.length; n++) out[n] = entries[out[n]!]!;
}
