import { HOUR, MINUTE, SECOND } from '../../../time/units.ts';
import { type DateReadings, isDate, readDate } from './dates.ts';

/** A time as it is written: nothing about the column is assumed yet. */
export interface Stamp {
  readonly date: DateReadings;
  /** Undefined for a date alone. */
  readonly ofDay: number | undefined;
  readonly offset: number | undefined;
  /** An abbreviation that stands for several zones, such as IST. */
  readonly zoneWord: string | undefined;
  /** The digits below a microsecond. */
  readonly finer: string;
}

/** What follows the clock's digits. */
interface Tail extends Pick<Stamp, 'offset' | 'zoneWord'> {
  readonly text: string;
  readonly half: string | undefined;
  /** A part of the date, as in "Mon Jan 15 10:00:00 2024". */
  readonly rest: string;
}

/** Hours east of UTC, for abbreviations with one meaning. */
// prettier-ignore
const ZONE_WORDS = new Map(Object.entries({
  Z: 0, UT: 0, UTC: 0, GMT: 0, WET: 0, WEST: 1, CET: 1, MEZ: 1, CEST: 2, MESZ: 2, EET: 2, EEST: 3, JST: 9, AEST: 10,
  AEDT: 11, NZST: 12, NZDT: 13, EDT: -4, EST: -5, CDT: -5, MDT: -6, MST: -7, PDT: -7, PST: -8,
}));

// Each gives the date, hour, minute, second, fraction and tail.
const SPELLINGS = [
  /^(.*?)(?<!\d)(\d\d?):(\d\d)(?::(\d\d)(?:[.,:](\d+))?)?(?![\d:])(.*)$/,
  /^(\d{8})[T _:-]?(\d\d)(\d\d)?(\d\d)?(?:(?:[.,]|(?<=\D\d{6}))(\d+))?(?!\d)(.*)$/,
  /^(\d{1,4}[-/.]\w{1,9}[-/.]\d{1,4}[T ,_]+)(\d\d?)(?:[.h-](\d\d)(?:[.-](\d\d)(?:[.,](\d+))?)?)?(?!\d)(.*)$/,
  /^(.*\d{4},? )(\d\d?)()()()( ?[AP]M.*)$/i,
];
const ISO = /^(\d{4}-\d\d-\d\d)[T ](\d\d):(\d\d)(?::(\d\d)(?:[.,](\d+))?)?(?![\d:])(.*)$/;
const TAIL =
  /^(?:[\s-]?([AaPp])\.?\s?[Mm]\b\.?)?\s*(?:(?:UTC|GMT)?([+-])(\d\d?)(?::?([0-5]\d))?\b(?: [A-Z]{3,5})?|([A-Z]{3,5}|UT|[Zz])\b)?(?:\s*[([].*)?(?:\s*-\s+\d.*)?(.*)$/;
const LONGEST_STAMP = 100;
const MAX_CACHED_DATES = 20_000;

function readTail(text: string): Tail {
  const [, half, sign, hours, minutes = 0, word, rest] = TAIL.exec(text)!;
  const named = word === undefined ? undefined : ZONE_WORDS.get(word.toUpperCase());
  const east = sign ? Number(`${sign}1`) * (+hours! + +minutes / 60) : named;
  const offset = east === undefined ? undefined : Math.abs(east) > 18 ? NaN : Math.round(east * 60) * MINUTE;
  return { text, half: half?.toLowerCase(), offset, zoneWord: named === undefined ? word : undefined, rest: rest! };
}

/** Splits times into their parts. Luxon is asked once a date, and neighbouring rows mostly share all but the clock. */
export class StampReader {
  private readonly dates = new Map<string, DateReadings>();
  private lastText = '';
  private lastDate: DateReadings | undefined;
  private lastTail = readTail('');

  constructor(private readonly now: number) {}

  read(text: string): Stamp | undefined {
    if (text.length > LONGEST_STAMP) return undefined;
    let match = ISO.exec(text);
    for (let n = 0; !match && n < SPELLINGS.length; n++) match = SPELLINGS[n]!.exec(text);
    if (!match) {
      const date = this.date(text);
      return date && { date, ofDay: undefined, offset: undefined, zoneWord: undefined, finer: '' };
    }
    if (match[6] !== this.lastTail.text) this.lastTail = readTail(match[6]!);
    const { half, offset, zoneWord, rest } = this.lastTail;
    const date = this.date(rest ? `${match[1]!} ${rest}` : match[1]!);
    const [hour, minute, second, fraction] = [+match[2]!, +(match[3] ?? 0), +(match[4] ?? 0), match[5]];
    const hours = half ? (hour % 12) + (half === 'p' ? 12 : 0) : hour;
    const micros = fraction ? +fraction.slice(0, 6).padEnd(6, '0') : 0;
    const ofDay = hours * HOUR + minute * MINUTE + second * SECOND + micros;
    const isClock = minute < 60 && second < 60 && ofDay <= 24 * HOUR && !(half === 'a' && hour > 12) && hour <= 24;
    if (!date || !isClock || Number.isNaN(offset)) return undefined;
    return { date, ofDay, offset, zoneWord, finer: fraction ? fraction.slice(6) : '' };
  }

  private date(text: string): DateReadings | undefined {
    if (text !== this.lastText) {
      let date = this.dates.get(text);
      if (!date) {
        if (this.dates.size >= MAX_CACHED_DATES) this.dates.clear();
        // A copy, since a slice would keep its whole chunk of the file alive.
        const key = structuredClone(text);
        this.dates.set(key, (date = readDate(key.replace(/(?<=\d)T$|[\s:,_@-]+$/, '').trim(), this.now)));
      }
      this.lastText = text;
      this.lastDate = isDate(date) ? date : undefined;
    }
    return this.lastDate;
  }
}
