import { DateTime, Info } from 'luxon';
import { MS } from '../../../time/units.ts';

export const DATE_ORDERS = ['dmy', 'mdy', 'ymd'] as const;
export type DateOrder = (typeof DATE_ORDERS)[number];

/** A date's midnight on the wall clock under each order of its parts; NaN where that gives no date. */
export type DateReadings = Readonly<Record<DateOrder, number>> & {
  readonly text: string;
  /** The spelling itself fixes the order, as ISO dates and most with a month's name do. */
  readonly isPlain: boolean;
};

const LOCALES = ['en', 'de', 'fr', 'es', 'it', 'pt', 'nl', 'sv', 'da', 'cs', 'ru', 'pl', 'tr'];
const FILLERS = ['st', 'nd', 'rd', 'th', 'at', 'of', 'de', 'um', 'uhr', 't', 'm', '年', '月', '日', '년', '월', '일'];
/** A year of two digits is in this century unless that puts it further ahead than this. */
const YEARS_AHEAD = 10;

let words: Map<string, number> | undefined;

/** A month's number, or 0 for a word that adds nothing, such as a weekday. English wins where languages clash. */
function meaningOf(word: string): number | undefined {
  if (!words) {
    const known = (words = new Map<string, number>([['sept', 9], ['mrz', 3], ...FILLERS.map((w) => [w, 0] as const)]));
    const learn = (name: string, meaning: number): void => {
      const key = name.toLowerCase().replace('.', '');
      known.getOrInsert(key, meaning);
    };
    for (const locale of LOCALES) {
      for (const length of ['long', 'short'] as const) {
        for (const list of [Info.months(length, { locale }), Info.monthsFormat(length, { locale })]) {
          list.forEach((name, n) => learn(name, n + 1));
        }
        for (const name of Info.weekdays(length, { locale })) learn(name, 0);
      }
    }
  }
  return words.get(word);
}

function midnight(year: string, month: string | number, day: string | number, now: number): number {
  if (![2, 4].includes(year.length) || `${month}`.length > 2 || `${day}`.length > 2) return NaN;
  const latest = new Date(now / MS).getUTCFullYear() + YEARS_AHEAD;
  const full = year.length === 4 ? +year : latest - ((latest - +year) % 100);
  return DateTime.utc(full, +month, +day).toMillis() * MS;
}

/** Reads a date in any common spelling, or a month, quarter, week or year as its first day. */
export function readDate(text: string, now: number): DateReadings {
  const plain = (time: number): DateReadings => ({ text, isPlain: true, dmy: time, mdy: time, ymd: time });
  const at = (year: string, month: string | number, day: string | number): number => midnight(year, month, day, now);

  if (/^\d{4}-?(W\d\d(-?\d)?|-\d{3})$/.test(text))
    return plain(DateTime.fromISO(text, { zone: 'utc' }).toMillis() * MS);
  const quarter = /^(\d{4})\W?Q([1-4])$|^Q([1-4])\W?(\d{4})$/i.exec(text);
  if (quarter) return plain(at(quarter[1] ?? quarter[4]!, Number(quarter[2] ?? quarter[3]) * 3 - 2, 1));
  const compact = /^(\d{4})(\d\d)?(\d\d)?$/.exec(text);
  if (compact) return plain(at(compact[1]!, compact[2] ?? 1, compact[3] ?? 1));
  if (/^[-+]?\d*[.,]?\d+$|[^\p{L}\d\s.,/_'-]/u.test(text)) return plain(NaN);

  const numbers: string[] = text.match(/\d+/g) ?? [];
  const months = (text.toLowerCase().match(/\p{L}+/gu) ?? []).map(meaningOf).filter((meaning) => meaning !== 0);
  const [a = '', b = '', c = ''] = numbers;
  if (months.length > 1 || months.includes(undefined) || numbers.length + months.length > 3) return plain(NaN);
  const [month] = months;
  if (month) {
    if (numbers.length === 1) return plain(a.length === 4 ? at(a, month, 1) : NaN);
    return plain(a.length === 4 ? at(a, month, b) : at(b, month, a));
  }
  if (a.length === 4) return plain(numbers.length === 1 ? NaN : at(a, b, c || 1));
  if (numbers.length === 2) return plain(b.length === 4 ? at(b, a, 1) : NaN);
  return { text, isPlain: false, dmy: at(c, b, a), mdy: at(c, a, b), ymd: c.length === 4 ? NaN : at(a, b, c) };
}

export function isDate({ dmy, mdy, ymd }: DateReadings): boolean {
  return !(Number.isNaN(dmy) && Number.isNaN(mdy) && Number.isNaN(ymd));
}
