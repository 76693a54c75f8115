import { InputError, quote } from '../../../model/errors.ts';
import { Zone } from '../../../time/zone.ts';
import type { Job } from '../job.ts';
import { isMissing } from '../table/cells.ts';
import { columnIndex, type Table } from '../table/table.ts';
import { EPOCH_UNITS, epochNumber, EpochTimes } from './epoch-times.ts';
import { patternTimes } from './pattern-times.ts';
import { StampReader } from './stamps.ts';
import { joinedTime, MIDNIGHT, partsByName, type TimeText } from './time-parts.ts';
import type { TimeSurvey } from './time-format.ts';
import { WrittenTimes } from './written-times.ts';

export interface TimeColumn extends TimeText {
  readonly survey: TimeSurvey;
  /** The zone that the heading states, as in "Time (UTC)". */
  readonly zone: Zone | undefined;
}

const TIME_WORDS =
  'time|timestamp|stamp|date|datetime|ts|t|dt|epoch|unix|utc|zeit|zeitstempel|datum|fecha|data|hora|heure';
const EXACT_NAME = new RegExp(`^((${TIME_WORDS}) ?)+(s|ms|us|ns|gmt|local)?$`);
const LOOSE_NAME =
  /time|date|datum|zeit|epoch|unix|period|\b(ts|day|month|year|week|when|at|start|changed|updated|created)\b/;
const CLOCK = /^\d\d?([:.h]\d\d){1,2}([.,]\d+)?\s*([ap]\.? ?m\.?)?\s*(Z|[A-Z]{3,4}|[+-][\d:]+)?$/i;
const CLOCK_NAME =
  /time|zeit|hora|heure|hour|^(hr|he|hh(:?mm)?(:?ss)?|ora|tijd|tid|čas|stunde|uur|start|from|von|interval)$/;
/** Under other headings, a table with one row a day holds a duration or the time of some event, such as a peak. */
const OWN_CLOCK_NAME =
  /^((start|local|utc|gmt|log|sample|reading|record|measurement|obs\w*) ?)?(time(stamp| of day)?|clock|\p{L}*zeit|h?ora|heure|hour|tij?d|[cč]as|saat|godzina|время|时间|時刻|column\d+)( [a-z]{3,5})?$/u;
/** Under such a heading, bare digits are a time of day too. */
const EXACT_CLOCK_NAME =
  /^(time|uhrzeit|zeit|stunde|uur|h?ora|heure|hour( ending| of day)?|hr|he|hh ?(mm)? ?(ss)?)( utc| gmt| local)?$/;

/** A heading in lower case, without its unit or punctuation. */
export function plainName(name: string): string {
  const words = name.replace(/[([].*/s, '').replace(/([a-z])([A-Z])/g, '$1 $2');
  return words
    .toLowerCase()
    .replace(/[^\p{L}\d]+/gu, ' ')
    .trim();
}

/** 2 for a heading such as "timestamp", 1 for one such as "last_changed", else 0. */
export function timeNameRank(name: string): number {
  const plain = plainName(name);
  return plain.length < 30 && EXACT_NAME.test(plain) ? 2 : Number(LOOSE_NAME.test(plain));
}

/** Digits such as 20240115 are a date only in years that rule out an epoch count. */
export function isWrittenTime(text: string, stamps: StampReader): boolean {
  const earliest = text.length === 10 ? '1880' : '1685';
  return !(/^\d+$/.test(text) && (text < earliest || text > '2255')) && stamps.read(text) !== undefined;
}

/** Judges columns by the first rows; the whole file settles their format afterwards. */
class Finder {
  private readonly stamps: StampReader;

  constructor(
    private readonly table: Table,
    now: number,
  ) {
    this.stamps = new StampReader(now);
  }

  cells({ textOf }: Pick<TimeText, 'textOf'>): string[] {
    return this.table.sample.map(textOf).filter((text) => !isMissing(text));
  }

  distinct(time: TimeText): number {
    return new Set(this.cells(time)).size;
  }

  isWritten(time: TimeText): boolean {
    return mostly(this.cells(time), (text) => isWrittenTime(text, this.stamps));
  }

  isNumber(time: TimeText): boolean {
    return mostly(this.cells(time), (text) => !Number.isNaN(epochNumber(text)));
  }

  find(): TimeText | undefined {
    const candidates = this.table.names.flatMap((name, index) => {
      const alone = joinedTime(this.table, [index]);
      const cells = this.cells(alone);
      const isNumber = this.isNumber(alone);
      const isWritten = this.isWritten(alone);
      const named = timeNameRank(name);
      // Any large number looks like an epoch count, so that needs a time's name or the first column too.
      const isEpoch = isNumber && mostly(cells, (text) => /^1\d{9}(\d{3}){0,3}([.,]\d+)?$/.test(text));
      const isCompact = isWritten && cells[0]!.length >= 8;
      const isSure = isNumber ? isCompact || (isEpoch && (named > 0 || index === 0)) : isWritten;
      const isPossible = isNumber && (named === 2 || (isWritten && (named > 0 || name === 'column1')));
      if (!isSure && !isPossible) return [];
      const isDate = isWritten && cells.every((text) => this.stamps.read(text)?.ofDay === undefined);
      const isMidnight = isWritten && cells.every((text) => MIDNIGHT.test(text));
      const time = isDate || isMidnight ? this.withClock(index, isMidnight) : alone;
      const hasClock = !isDate || time.indexes.length > 1;
      // A leading id can look like an epoch count or a compact date, so it gives way to any other time.
      const mayBeId = isNumber && named === 0 && (!isCompact || /(^| )id$/.test(plainName(name)));
      const rank = mayBeId ? -1 : Math.max(named, Number(index === 0));
      return [{ time, isSure, hasClock, rank, distinct: this.distinct(time) }];
    });
    candidates.sort((a, b) => +b.isSure - +a.isSure || b.rank - a.rank || b.distinct - a.distinct);
    const [best] = candidates;
    const parts = partsByName(this.table.names.map(plainName));
    const joined = parts && joinedTime(this.table, parts);
    const fromNumbers = joined && this.isWritten(joined) ? joined : candidates.find(({ isSure }) => !isSure)?.time;
    if (!best?.isSure) return fromNumbers;
    // The date on which a table was last updated gives way to the years or months of its rows.
    const isStamp = best.rank < 2 && best.distinct === 1;
    if (isStamp && fromNumbers && this.isWritten(fromNumbers) && this.distinct(fromNumbers) > 1) return fromNumbers;
    // A column of dates gives way to one that tells the same rows apart within the day.
    const finer = candidates.find(
      (other) => other.isSure && other.hasClock && other.rank > 0 && other.distinct > best.distinct,
    );
    return ((!best.hasClock && finer) || best).time;
  }

  /** A column of dates, with the columns that hold the time of day if there are any. */
  private withClock(date: number, isMidnight: boolean): TimeText {
    const names = this.table.names.map(plainName);
    const dates = joinedTime(this.table, [date]);
    const isDaily = this.distinct(dates) > 1 && this.distinct(dates) === this.cells(dates).length;
    const clock = names.findIndex((name, index) => {
      if (isDaily && !OWN_CLOCK_NAME.test(name) && !EXACT_CLOCK_NAME.test(name)) return false;
      const isLikely = isMidnight ? EXACT_CLOCK_NAME.test(name) : CLOCK_NAME.test(name) || index === date + 1;
      if (!isLikely || index === date || /sun|duration|elapsed|max|min|gust/.test(name)) return false;
      const cells = this.cells(joinedTime(this.table, [index]));
      if (mostly(cells, (text) => CLOCK.test(text) && /[:h]|\.\d\d\./.test(text))) return true;
      const isDigits = (text: string): boolean => /^(\d{1,6}(\.0)?|\d\d?\.[0-5]\d|\d\d? ?([ap]m|h))$/i.test(text);
      return EXACT_CLOCK_NAME.test(name) && mostly(cells, isDigits);
    });
    // In "Date, High, Time, Low, Time" each clock belongs to a value, and none to the row.
    if (isDaily && clock >= 0 && this.hasTwin(clock)) {
      if (clock > date + 1) return dates;
      const [day, ofDay] = [date, clock].map((index) => this.table.names[index]!);
      const cause = `There is one row a day, and several columns named like ${quote(ofDay)} that may hold its time`;
      throw new InputError(
        'ambiguous_time',
        `${cause}. Give --time ${quote(day)} or --time ${quote(`${day},${ofDay}`)}.`,
      );
    }
    const minute = /^(hour|hr|hh)$/.test(names[clock] ?? '') ? names.findIndex((name) => /^minutes?$/.test(name)) : -1;
    const joined = joinedTime(
      this.table,
      [date, clock, minute].filter((index) => index >= 0),
    );
    return this.isWritten(joined) ? joined : dates;
  }

  /** Whether the heading comes again, numbered as in "Time_2" or "Time.1", over clocks. */
  private hasTwin(column: number): boolean {
    const { names } = this.table;
    return names.some(
      (name, index) =>
        index > column &&
        name.replace(/[_.]\d+$/, '') === names[column] &&
        mostly(this.cells(joinedTime(this.table, [index])), (text) => CLOCK.test(text)),
    );
  }
}

function mostly(cells: readonly string[], test: (text: string) => boolean): boolean {
  return cells.length > 0 && cells.filter(test).length * 2 >= cells.length;
}

export function findTimeColumn(table: Table, job: Job): TimeColumn {
  const { time: given, time_format: format } = job.options;
  const finder = new Finder(table, job.now);
  const named = table.names.findIndex((name) => timeNameRank(name) === 2);
  const time = given?.length
    ? joinedTime(
        table,
        given.map((name) => columnIndex(table, name, '--time')),
      )
    : (finder.find() ?? (named >= 0 || format ? joinedTime(table, [Math.max(named, 0)]) : undefined));
  if (!time) {
    const cause = `None of the columns ${quote(table.names)} looks like a time; the first row is ${quote(table.sample[0])}`;
    throw new InputError('no_time_column', `${cause}. Name it with --time, and its format with --time-format.`);
  }
  const heading = time.indexes.map((index) => table.names[index]).join(' ');
  const unit = [...EPOCH_UNITS, 'excel' as const].find((name) => name === format);
  let survey: TimeSurvey;
  if (format && !unit) survey = patternTimes(format);
  else if (unit || (finder.isNumber(time) && !finder.isWritten(time))) survey = new EpochTimes(heading, job.now, unit);
  else survey = new WrittenTimes(job, table.placeOf);
  const stated = /(?<![a-z])(?:UTC|GMT)(?![a-z]) ?([+-]\d\d?(?::\d\d)?)?/i.exec(heading);
  return { ...time, survey, zone: stated ? Zone.named(stated[1] ?? 'UTC') : undefined };
}
