import type { JSONValue } from 'json-p3';
import { DateTime } from 'luxon';
import type { FieldValue } from '../model/batch.ts';
import { quote } from '../model/errors.ts';
import { parseTime } from '../time/parse-time.ts';
import { MS, SECOND } from '../time/units.ts';
import type { Zone } from '../time/zone.ts';
import type { MappingConfig } from './config.ts';

export type ValueType = 'number' | 'string' | 'boolean';

/** How feeds and sensors say that they have no value. */
const NO_VALUE = /^(?:|-+|[–—]|n\/?a|n\.a\.|nan|null|nil|none|undefined|unknown|unavailable)$/i;
/** Digits are grouped in threes or, as in India, in twos before the last three. */
const NUMBER = /^[-+]?(?:(?:\d+|[1-9]\d{0,2}(?:[, ']\d{2,3})*[, ']\d{3})(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?$/i;
const DIGITS_AND_SEPARATORS = /^[-+]?[\d.,]+$/;
const BOOLEANS = new Map([
  ...['true', 'on', 'yes', 'open', '1'].map((text) => [text, true] as const),
  ...['false', 'off', 'no', 'closed', '0'].map((text) => [text, false] as const),
]);

/** An integer that a double would change stays text, so that it is whole in a tag and refused as a number. */
export function parseKeepingDigits(text: string): JSONValue {
  // A reviver makes parsing several times slower.
  if (!/\d{16}/.test(text)) return JSON.parse(text);
  return JSON.parse(text, (_key, value: unknown, { source = '' }: { source?: string } = {}) =>
    /^-?\d{16,}$/.test(source) && String(value) !== source ? source : value,
  );
}

function readNumber(text: string, decimal: '.' | ','): number | undefined {
  let plain = text.replace('−', '-').replace(/\s/g, ' ').replace(/ ?%$/, '');
  if (decimal === ',') plain = plain.replace(/[.,]/g, (mark) => (mark === ',' ? '.' : ','));
  if (!NUMBER.test(plain)) return undefined;
  const number = Number(plain.replace(/[, ']/g, ''));
  if (/[.e]/i.test(plain) || Number.isSafeInteger(number)) return number;
  throw new Error(`${quote(text)} is an integer past 2^53, which would lose digits. Give it \`type: string\`.`);
}

/** A value of a feed as a field's value, or `undefined` where the feed has none. */
export function readField(value: unknown, type: ValueType | undefined, decimal: '.' | ','): FieldValue | undefined {
  if (value === undefined || value === null) return undefined;
  if (typeof value !== 'string' && typeof value !== 'number' && typeof value !== 'boolean') {
    throw new Error(`${quote(value)} is not one value. Extend the path to a number or a text in it.`);
  }
  if (type === 'string') return String(value);
  if (typeof value !== 'string' && type !== 'boolean') return type === 'number' ? Number(value) : value;
  const text = String(value).trim();
  if (NO_VALUE.test(text)) return undefined;
  const result = type === 'boolean' ? BOOLEANS.get(text.toLowerCase()) : readNumber(text, decimal);
  if (result !== undefined) return result;
  if (type) throw new Error(`${quote(value)} is not a ${type}.`);
  if (!DIGITS_AND_SEPARATORS.test(text)) return value;
  throw new Error(`${quote(value)} is not a number with the decimal mark "${decimal}". Set \`decimal\` or \`type\`.`);
}

const UNIT_MICROS = { s: SECOND, ms: MS, us: 1, ns: 1 / 1000 } as const;

/** Milliseconds, unless that would be January 1970 or thousands of years away. */
function unitBySize(epoch: number): keyof typeof UNIT_MICROS {
  return epoch >= 1e17 ? 'ns' : epoch >= 1e14 ? 'us' : epoch >= 1e9 && epoch < 1e10 ? 's' : 'ms';
}

export function readTime(
  value: string | number,
  { timeUnit, timeFormat }: Pick<MappingConfig, 'timeUnit' | 'timeFormat'>,
  zone: Zone,
  now: number,
): number {
  if (timeFormat) {
    const time = DateTime.fromFormat(String(value), timeFormat, { zone: zone.name, locale: 'en-US' });
    if (!time.isValid) throw new Error(`The time ${quote(value)} does not have the format ${quote(timeFormat)}.`);
    return time.toMillis() * MS;
  }
  if (typeof value === 'string' && !/^-?\d{5,}(\.\d+)?$/.test(value)) return parseTime(value, zone, now);
  const epoch = Number(value);
  return Math.round(epoch * UNIT_MICROS[timeUnit ?? unitBySize(epoch)]);
}
