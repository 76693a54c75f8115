import type { ByteReader, ByteWriter } from './bytes.ts';
import { chooseDigits, NO_DIGITS, packDecimals, SINGLE, unpackDecimals } from './decimals.ts';
import { packHalves, unpackHalves } from './halves.ts';

/** The first byte of a column that is packed by bit patterns. Any other is a form of decimals. */
const HALVES = 31;
/** A 32-bit float that needs this many digits is more likely a rounded decimal than an exact one. */
const SUSPECT_DIGITS = 7;
/** Fewer exceptions than this share are not worth a second try. */
const FEW_EXCEPTIONS = 1 / 200;

function packAs(writer: ByteWriter, values: Float64Array, form: number): void {
  if (form === HALVES) {
    writer.u8(HALVES);
    packHalves(writer, values);
  } else {
    packDecimals(writer, values, form);
  }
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
  let mayBeSingle = digits >= SUSPECT_DIGITS;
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
      mayBeSingle = true;
    }
  }
  if (mayBeSingle && values.every((value) => Math.fround(value) === value)) {
    const singleDigits = chooseDigits(values, true);
    if (singleDigits < NO_DIGITS) tryForm(writer, start, values, singleDigits | SINGLE);
  }
}

/** Fills `out`, which is as long as the column that was packed. */
export function unpackNumbers(reader: ByteReader, out: Float64Array): void {
  if (out.length === 0) return;
  const form = reader.u8();
  if (form === HALVES) unpackHalves(reader, out);
  else unpackDecimals(reader, out, form);
}
