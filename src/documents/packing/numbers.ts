import type { ByteReader, ByteWriter } from './bytes.ts';
import { chooseDigits, NO_DIGITS, packDecimals, SINGLE, unpackDecimals } from './decimals.ts';
import { packDictionary, suitsDictionary, unpackDictionary } from './dictionary.ts';
import { packHalves, unpackHalves } from './halves.ts';

/** The first byte of a column is one of these, or a form of decimals. */
const DICTIONARY = 30;
const HALVES = 31;
/** Values that need this many digits may well have come from a 32-bit float or a conversion. */
const SUSPECT_DIGITS = 7;
/** Fewer exceptions than this share are not worth a second try. */
const FEW_EXCEPTIONS = 1 / 200;

function packAs(writer: ByteWriter, values: Float64Array, form: number): void {
  if (form !== HALVES && form !== DICTIONARY) return void packDecimals(writer, values, form);
  writer.u8(form);
  if (form === HALVES) packHalves(writer, values);
  else packDictionary(writer, values);
}

/** The column is already written from `start` on. Replaces it if it is shorter in `form`. */
function tryForm(writer: ByteWriter, start: number, values: Float64Array, form: number): void {
  const end = writer.length;
  packAs(writer, values, form);
  writer.keepShorter(start, end);
}

/** Packs any doubles, bit for bit. The count is not written. */
export function packNumbers(writer: ByteWriter, values: Float64Array): void {
  if (values.length === 0) return;
  const start = writer.length;
  const digits = chooseDigits(values, false);
  let isPoorFit = digits >= SUSPECT_DIGITS;
  if (digits === NO_DIGITS) {
    packAs(writer, values, HALVES);
  } else {
    const exceptions = packDecimals(writer, values, digits);
    if (exceptions.length > values.length * FEW_EXCEPTIONS) {
      // The sample can miss what matters, such as the few showers in a column of rainfall.
      const missed = exceptions.map((index) => values[index]!);
      const moreDigits = chooseDigits(missed, false);
      if (moreDigits > digits && moreDigits < NO_DIGITS) tryForm(writer, start, values, moreDigits);
      if (exceptions.length > values.length / 4) tryForm(writer, start, values, HALVES);
      isPoorFit = true;
    }
  }
  if (!isPoorFit) return;
  if (suitsDictionary(values)) tryForm(writer, start, values, DICTIONARY);
  if (values.every((value) => Math.fround(value) === value)) {
    const singleDigits = chooseDigits(values, true);
    if (singleDigits < NO_DIGITS) tryForm(writer, start, values, singleDigits | SINGLE);
  }
}

/** Fills `out`, which is as long as the column that was packed. */
export function unpackNumbers(reader: ByteReader, out: Float64Array): void {
  if (out.length === 0) return;
  const form = reader.u8();
  if (form === HALVES) unpackHalves(reader, out);
  else if (form === DICTIONARY) unpackDictionary(reader, out);
  else unpackDecimals(reader, out, form);
}
