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

/** Times written as one number. The unit is settled by the largest. */
export class EpochTimes implements TimeSurvey {
  private least = Infinity;
  private most = 0;

  constructor(
    private readonly column: string,
    private readonly unit?: EpochUnit | 'excel',
  ) {}

  add(text: string): number | undefined {
    const count = epochNumber(text);
    if (Number.isNaN(count)) return undefined;
    this.least = Math.min(this.least, Math.abs(count));
    this.most = Math.max(this.most, Math.abs(count));
    return count;
  }

  settle(): TimeFormat {
    const unit = this.unit ?? this.inferUnit();
    return {
      description: unit === 'excel' ? 'spreadsheet serial days' : `epoch ${UNIT_NAMES[unit]}`,
      hasLocalTimes: unit === 'excel',
      read: (text) => readEpoch(text, unit),
    };
  }

  private inferUnit(): EpochUnit | 'excel' {
    const { least, most, column } = this;
    if (least > 10_000 && most < 80_000 && /dat[eu]/i.test(column)) return 'excel';
    const refuse = (cause: string): never => {
      const remedy = 'Give --time-format s, ms, us, ns or excel, or name another column with --time';
      throw new InputError(
        'ambiguous_time',
        `The times in ${quote(column)}, from ${least} to ${most}, ${cause}. ${remedy}.`,
      );
    };
    if (most < LEAST_EPOCH) refuse('are too small to tell what they count');
    const [finest, coarsest] = [epochUnitOf(most), epochUnitOf(least)];
    const isRecent = least * UNIT_MICROS[coarsest] > 1e15 && least * UNIT_MICROS[coarsest] < 2.2e15;
    if (finest !== coarsest && isRecent) refuse(`mix ${UNIT_NAMES[coarsest]} and ${UNIT_NAMES[finest]}`);
    return finest;
  }
}
