// Any doubles at all, by their bit patterns. The high halves of neighbours are close, and the low halves of values
// that were 32-bit floats share a large step, so both pack as whole numbers.
import { viewOf, type ByteReader, type ByteWriter } from './bytes.ts';
import { packIntegers, unpackIntegers } from './integers.ts';
import { scratch } from './scratch.ts';

/** Up to this many, the doubles are shorter as they are. */
const MOST_PLAIN = 3;

const halvesOf = scratch();

/** Packs all the values, or those at `indexes`. Copying words, not doubles, keeps every bit of a NaN. */
export function packHalves(writer: ByteWriter, values: Float64Array, indexes?: ArrayLike<number>): void {
  const count = (indexes ?? values).length;
  const words = viewOf(values);
  const halves = halvesOf(count);
  for (let offset = 0; offset < 8; offset += 4) {
    for (let n = 0; n < count; n++) halves[n] = words.getUint32(8 * (indexes ? indexes[n]! : n) + offset, true);
    if (count > MOST_PLAIN) packIntegers(writer, halves, count);
    else
      for (let n = 0; n < count; n++, writer.length += 4) writer.reserve(4).setUint32(writer.length, halves[n]!, true);
  }
}

export function unpackHalves(reader: ByteReader, out: Float64Array, indexes?: ArrayLike<number>): void {
  const count = (indexes ?? out).length;
  const words = viewOf(out);
  const halves = halvesOf(count);
  for (let offset = 0; offset < 8; offset += 4) {
    if (count > MOST_PLAIN) unpackIntegers(reader, halves, count);
    else for (let n = 0; n < count; n++) halves[n] = reader.view.getUint32(reader.skip(4), true);
    for (let n = 0; n < count; n++) words.setUint32(8 * (indexes ? indexes[n]! : n) + offset, halves[n]!, true);
  }
}
