import { InputError, quote } from '../../../model/errors.ts';
import { DAY, MS, SECOND } from '../../../time/units.ts';
import type { Moment, TimeFormat, TimeSurvey } from './time-format.ts';

export const EPOCH_UNITS = ['s', 'ms', 'us', 'ns'] as const;
export type EpochUnit = (typeof EPOCH_UNITS)[number];

export const UNIT_NAMES = { s: 'seconds', ms: 'milliseconds', us: 'microseconds', ns: 'nanoseconds' } as const;
const UNIT_MICROS = { s: SECOND, ms: MS, us: 1, ns: 1 / 1000 } as const;
/** Below this (1973 in seconds), a number is as likely to count from the start of an experiment. */
export const LEAST_EPOCH = 1e8;
/** Spreadsheets count days from 30 December 1899. */
const SERIAL_OF_1970 = 25_569;
/** `yyMMddHHmm`, with or without seconds, as loggers write it. */
const SHORT_STAMP = /^\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])([01]\d|2[0-4])([0-5]\d){1,2}$/;
/** One epoch count in 200 looks like such a stamp, but hardly ever this many that are not neighbouring seconds. */
const TELLING_STAMPS = 10;

/** The coarsest unit in which the number is before the year 5000. */
export function epochUnitOf(magnitude: number): EpochUnit {
  return magnitude < 1e11 ? 's' : magnitude < 1e14 ? 'ms' : magnitude < 1e17 ? 'us' : 'ns';
}

export function epochNumber(text: string): number {
  return /^-?\d+([.,]\d+)?(e\+?\d+)?$/i.test(text) ? Number(text.replace(',', '.')) : NaN;
}

function readEpoch(text: string, unit: EpochUnit | 'excel'): Moment | undefined {
  const count = epochNumber(text);
  if (Number.isNaN(count)) return undefined;
  if (unit === 'excel') {
    // A serial is saved with few digits, so it is rounded to what they can tell.
    const step = text.length > 15 ? MS : SECOND;
    const time = Math.round(((count - SERIAL_OF_1970) * DAY) / step) * step;
    return { time, isLocal: true, isDate: Number.isInteger(count) };
  }
  // A double cannot hold nanoseconds, so they are cut off as text.
  if (unit === 'ns' && /^-?\d{4,}$/.test(text))
    return { time: +text.slice(0, -3), isLocal: false, finer: text.slice(-3) };
  return { time: Math.round(count * UNIT_MICROS[unit]), isLocal: false };
}

function isRecent(count: number): boolean {
  const time = count * UNIT_MICROS[epochUnitOf(count)];
  return time > 1e15 && time < 2.2e15;
}

/** Feeds change their unit over the years. Between 2001 and 2039, each count shows its own. */
const MIXED_UNITS: TimeFormat = {
  description: 'epoch counts, each in the unit that its size shows',
  hasLocalTimes: false,
  read(text) {
    const count = epochNumber(text);
    return isRecent(count) ? readEpoch(text, epochUnitOf(count)) : undefined;
  },
};

/** Times written as one number. The unit is settled by the largest. */
export class EpochTimes implements TimeSurvey {
  private least = Infinity;
  private most = 0;
  /** The first different times, while all look like short stamps. */
  private stamps: Set<string> | undefined = new Set();

  constructor(
    private readonly column: string,
    private readonly now: number,
    private readonly unit?: EpochUnit | 'excel',
  ) {}

  add(text: string): number | undefined {
    const count = epochNumber(text);
    if (Number.isNaN(count)) return undefined;
    this.least = Math.min(this.least, Math.abs(count));
    this.most = Math.max(this.most, Math.abs(count));
    if (this.stamps && !SHORT_STAMP.test(text)) this.stamps = undefined;
    if (this.stamps && this.stamps.size < TELLING_STAMPS) this.stamps.add(text);
    return count;
  }

  settle(): TimeFormat {
    if (!this.unit) this.refuseShortStamps();
    if (!this.unit && epochUnitOf(this.least) !== epochUnitOf(this.most) && isRecent(this.least)) return MIXED_UNITS;
    const unit = this.unit ?? this.inferUnit();
    return {
      description: unit === 'excel' ? 'spreadsheet serial days' : `epoch ${UNIT_NAMES[unit]}`,
      hasLocalTimes: unit === 'excel',
      read: (text) => readEpoch(text, unit),
    };
  }

  private refuseShortStamps(): void {
    const { least, most, stamps } = this;
    const [first] = stamps ?? [];
    if (!first) return;
    const isMany = stamps!.size === TELLING_STAMPS && most - least >= 100;
    // As milliseconds, twelve digits are before 2002.
    if (!isMany && first.length === 10 && least * SECOND < this.now + 366 * DAY) return;
    const [pattern, unit] = first.length === 10 ? ['yyMMddHHmm', 's'] : ['yyMMddHHmmss', 'ms'];
    const cause = `The times in ${quote(this.column)}, such as ${quote(first)}, may be dates with a short year or epoch counts`;
    throw new InputError('ambiguous_time', `${cause}. Give --time-format ${pattern} or --time-format ${unit}.`);
  }

  private inferUnit(): EpochUnit | 'excel' {
    const { least, most, column } = this;
    if (least > 10_000 && most < 80_000 && /dat[eu]/i.test(column)) return 'excel';
    if (most >= LEAST_EPOCH) return epochUnitOf(most);
    const cause = `The times in ${quote(column)}, from ${least} to ${most}, are too small to tell what they count`;
    const remedy =
      'Give --time-format s, ms, us, ns, excel or a pattern such as ddMMyyyy, or name another column with --time';
    throw new InputError('ambiguous_time', `${cause}. ${remedy}.`);
  }
}
