import { POWERS_OF_TEN } from '../../../model/decimal.ts';
import type { Cells } from './table.ts';

export type DecimalMark = '.' | ',';

const MISSING = /^(\?|n\/a|#n\/a|null|nan|unavailable|\\N)?$/i;
/** Among numbers these mean no value too; among words they may be meant. */
const NO_NUMBER =
  /^(<?na>?|\(null\)|#n\/a n\/a|n\.a\.?|none|nil|unknown|undefined|missing|no data|-nan|[-–—.…:*/]+|#[A-Z/0]+[!?])$/i;

const SCIENTIFIC = /^-?\d+(\.\d+)?e[-+]?\d+$/i;
const [MINUS, ZERO] = ['-'.charCodeAt(0), '0'.charCodeAt(0)];

function isVisible(code: number): boolean {
  return code > 0x20 && code < 0x7f;
}

export function cellAt(cells: Cells, index: number): string {
  const cell = cells[index] ?? '';
  // Few cells are padded, and trimming is a call out of the compiled code.
  return cell === '' || (isVisible(cell.charCodeAt(0)) && isVisible(cell.charCodeAt(cell.length - 1)))
    ? cell
    : cell.trim();
}

export function isMissing(text: string): boolean {
  return text.length <= 11 && MISSING.test(text);
}

export function isNoNumber(text: string): boolean {
  return NO_NUMBER.test(text);
}

export function booleanOf(text: string): boolean | undefined {
  const word = text.length <= 5 && text.toLowerCase();
  return word === 'true' ? true : word === 'false' ? false : undefined;
}

/** The fast way for a number with nothing around it. NaN for anything else. */
export function plainNumber(text: string, mark: DecimalMark): number {
  const markCode = mark.charCodeAt(0);
  const start = text.charCodeAt(0) === MINUS ? 1 : 0;
  let digits = 0;
  let markAt = -1;
  for (let at = start; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code >= ZERO && code <= ZERO + 9) digits = digits * 10 + (code - ZERO);
    else if (code === markCode && markAt < 0) markAt = at;
    else return mark === '.' && SCIENTIFIC.test(text) && Number.isFinite(+text) ? +text : NaN;
  }
  if (text.length - start === (markAt < 0 ? 0 : 1)) return NaN;
  const power = POWERS_OF_TEN[markAt < 0 ? 0 : text.length - markAt - 1];
  // Both are exact, so their quotient is the nearest double.
  if (digits <= Number.MAX_SAFE_INTEGER && power) return (start ? -digits : digits) / power;
  return markAt < 0 ? NaN : Number(text.replace(',', '.'));
}

/** A number as people write it, under each decimal mark; NaN where that mark cannot be meant. */
export interface WrittenNumber extends Readonly<Record<DecimalMark, number>> {
  /** The currency or unit beside it, or ''. */
  readonly unit: string;
  /** Whether it ends in K, M, B or T, which the values take into account. */
  readonly isScaled: boolean;
}

const CURRENCY = String.raw`[A-Z]{0,2}\p{Sc}|(?:USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|Rs\.?)`;
const DIGITS = String.raw`[.,]?\d(?:[\d.,'’ ]*\d)?\.?`;
const UNIT = String.raw` ?[%‰°℃℉\p{Sc}][CF]?| [\p{L}µ][\p{L}/²³]{0,7}|[kM]?Wh?|[mk]?[Vg]|[mck]m|[mµn]?s|hPa|ppm|[KMGT]i?B`;
const WRITTEN = new RegExp(
  String.raw`^([-+(])? ?(${CURRENCY})? ?([-+(])? ?(${DIGITS})(?:[eE]([-+]?\d+))?([kKMBT])?(-)?(${UNIT})?(\))?$`,
  'u',
);
const GROUPED = {
  '.': /^(\d*|[1-9]\d{0,2}([,'’ ]\d{3})+|[1-9]\d?(,\d\d)+,\d{3})(\.\d*)?$/,
  ',': /^(\d*|[1-9]\d{0,2}([.'’ ]\d{3})+)(,\d+)?$/,
};
const SCALES: Readonly<Record<string, number>> = { k: 3, K: 3, M: 6, B: 9, T: 12 };
const LONGEST_NUMBER = 400;

/** Reads thousands separators, currency signs, units, K and M, footnote marks, and the signs of typesetters and accountants. */
export function writtenNumber(text: string): WrittenNumber | undefined {
  if (text.length > LONGEST_NUMBER) return undefined;
  const ascii = text
    .replace(/[−–]/g, '-')
    .replace(/\s+/g, ' ')
    .replace(/(?<=\d)[*#†]$/, '')
    .replace(/[！-～]/g, (wide) => wide.normalize('NFKC'));
  const match = WRITTEN.exec(ascii);
  if (!match) return undefined;
  const [, before = '', currency = '', after = '', digits, exponent, scale = '', minus = '', unit = '', close] = match;
  const sign = before + after + minus;
  if (sign.length > 1 || (sign === '(') !== Boolean(close)) return undefined;
  const under = (mark: DecimalMark): number => {
    if (!GROUPED[mark].test(digits!)) return NaN;
    const bare = mark === '.' ? digits!.replace(/[^\d.]/g, '') : digits!.replace(/[^\d,]/g, '').replace(',', '.');
    const value = Number(`${bare}e${Number(exponent ?? 0) + (SCALES[scale] ?? 0)}`);
    const losesDigits = !exponent && !scale && !bare.includes('.') && !Number.isSafeInteger(value);
    return losesDigits || !Number.isFinite(value) ? NaN : sign && sign !== '+' ? -value : value;
  };
  const number = { '.': under('.'), ',': under(','), unit: currency + unit.trim(), isScaled: scale !== '' };
  return Number.isNaN(number['.']) && Number.isNaN(number[',']) ? undefined : number;
}
