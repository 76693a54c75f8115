import { deflateRawSync, inflateRawSync } from 'node:zlib';
import { mapKeyOf, type MapKey } from '../../model/map-key.ts';
import { ByteReader, ByteWriter } from './bytes.ts';
import { packIntegers, unpackIntegers } from './integers.ts';

const PLAIN = 0;
const DEFLATED = 1;
/** Starting zlib costs more time than a shorter dictionary is worth. */
const LEAST_BYTES_TO_DEFLATE = 160;

/** Packs each different text once, then which of them stands in each place. The count is not written. */
export function packTexts(writer: ByteWriter, values: readonly string[]): void {
  if (values.length === 0) return;
  const dictionary = new ByteWriter();
  const known = new Map<MapKey, number>();
  const indexes = new Float64Array(values.length);
  values.forEach((text, n) => {
    const key = mapKeyOf(text);
    let index = known.get(key);
    if (index === undefined) {
      known.set(key, (index = known.size));
      dictionary.text(text);
    }
    indexes[n] = index;
  });

  const plain = dictionary.finish();
  const deflated = plain.length < LEAST_BYTES_TO_DEFLATE ? plain : deflateRawSync(plain, { level: 4 });
  const isDeflated = deflated.length < plain.length;
  writer.varint(known.size * 2 + (isDeflated ? DEFLATED : PLAIN));
  if (isDeflated) writer.varint(deflated.length);
  writer.bytes(isDeflated ? deflated : plain);
  if (known.size < values.length) packIntegers(writer, indexes, values.length);
}

export function unpackTexts(reader: ByteReader, count: number): string[] {
  if (count === 0) return [];
  const header = reader.varint();
  const size = Math.floor(header / 2);
  if (size > count) throw new RangeError(`a column of ${count} has ${size} different texts`);
  const source = header % 2 === DEFLATED ? new ByteReader(inflateRawSync(reader.bytes(reader.varint()))) : reader;
  const dictionary = Array.from({ length: size }, () => source.text());
  if (size === count) return dictionary;

  const indexes = new Float64Array(count);
  unpackIntegers(reader, indexes, count);
  const texts: string[] = [];
  for (const index of indexes) {
    const text = dictionary[index];
    if (text === undefined) throw new RangeError(`a column of ${size} different texts asks for number ${index}`);
    texts.push(text);
  }
  return texts;
}
