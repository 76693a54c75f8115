// Full-precision floats have 16 or 17 digits, more than a double holds as a whole number. Carrying the rounding errors
// along settles nearly all of them without making a string.
import { POWERS_OF_TEN, productError } from '../../model/decimal.ts';
import { DOT, ZERO } from './syntax.ts';

const HEAD_LIMIT = 1e14;
const MAX_TAIL_DIGITS = 7;
/** Far above the relative error of the correction below, which is a few times 2^-53. */
const MARGIN = 2 ** -40;

/** The digits from `at` to `end`, any point ignored, over `scale`, correctly rounded; NaN if that is in doubt. */
export function longDecimal(bytes: Uint8Array, at: number, end: number, scale: number): number {
  let head = 0;
  let tail = 0;
  let tailDigits = 0;
  for (; at < end; at++) {
    const byte = bytes[at]!;
    if (byte === DOT) continue;
    if (head < HEAD_LIMIT) {
      head = head * 10 + (byte - ZERO);
    } else {
      tail = tail * 10 + (byte - ZERO);
      tailDigits++;
    }
  }
  if (tailDigits > MAX_TAIL_DIGITS) return NaN;
  // The digits are exactly high + low.
  const high = head * POWERS_OF_TEN[tailDigits]!;
  const low = productError(head, POWERS_OF_TEN[tailDigits]!) + tail;
  const quotient = high / scale;
  const correction = (high - quotient * scale - productError(quotient, scale) + low) / scale;
  const rounded = quotient + correction * (1 + MARGIN);
  return rounded === quotient + correction * (1 - MARGIN) ? rounded : NaN;
}
