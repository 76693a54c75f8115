import { InputError, quote } from '../../../model/errors.ts';
import { MS } from '../../../time/units.ts';
import type { Job } from '../job.ts';
import { DATE_ORDERS, type DateOrder, type DateReadings } from './dates.ts';
import { StampReader } from './stamps.ts';
import type { TimeFormat, TimeSurvey } from './time-format.ts';

const ORDER_NAMES = { dmy: 'day first', mdy: 'month first', ymd: 'year first' } as const;
/** Years first is dropped where it makes the dates jump about this much more than another order does. */
const IMPLAUSIBLE_TRAVEL = 5;

/** How well one order of day, month and year fits the column. */
class Fit {
  misses = 0;
  /** The sum of the steps from date to date. */
  travel = 0;
  /** The distinct dates, while each is the first of a month. */
  months: Set<number> | undefined = new Set();
  private last = NaN;

  add(time: number): void {
    if (Number.isNaN(time)) {
      this.misses++;
      return;
    }
    this.travel += Math.abs(time - this.last) || 0;
    this.last = time;
    if (this.months && new Date(time / MS).getUTCDate() !== 1) this.months = undefined;
    this.months?.add(time);
  }
}

/** Times written as dates and clocks. The order of day and month is settled by every row. */
export class WrittenTimes implements TimeSurvey {
  private readonly stamps: StampReader;
  private readonly fits = { dmy: new Fit(), mdy: new Fit(), ymd: new Fit() };
  private lastDate: DateReadings | undefined;
  private example: string | undefined;
  /** The first date whose meaning depends on the order. */
  private unclear: { text: string; line: number } | undefined;
  private needsOrder = false;
  private hasLocalTimes = false;

  constructor(
    private readonly job: Job,
    private readonly placeOf: (line: number) => string,
  ) {
    this.stamps = new StampReader(job.now);
  }

  add(text: string, line: number): number | undefined {
    const stamp = this.stamps.read(text);
    if (!stamp) return undefined;
    const { date, offset, zoneWord } = stamp;
    this.example ??= text;
    if (offset === undefined) this.hasLocalTimes = true;
    if (zoneWord && !this.job.options.tz) {
      const cause = `${this.placeOf(line)}: ${quote(zoneWord)} in ${quote(text)} does not name one zone`;
      throw new InputError('ambiguous_zone', `${cause}. Name it with --tz, such as --tz Europe/London.`);
    }
    if (!date.isPlain && date !== this.lastDate) {
      this.lastDate = date;
      this.needsOrder = true;
      for (const order of DATE_ORDERS) this.fits[order].add(date[order]);
      const readings = new Set(DATE_ORDERS.map((order) => date[order]).filter((time) => !Number.isNaN(time)));
      if (readings.size > 1) this.unclear ??= { text: date.text, line };
    }
    return (date.dmy || date.mdy || date.ymd || 0) + (stamp.ofDay ?? 0) - (offset ?? 0);
  }

  settle(): TimeFormat {
    const order = this.job.options.date_order ?? this.order();
    return {
      description: `like ${this.example}${this.needsOrder ? `, ${ORDER_NAMES[order]}` : ''}`,
      hasLocalTimes: this.hasLocalTimes,
      read: (text) => {
        const stamp = this.stamps.read(text);
        if (!stamp || Number.isNaN(stamp.date[order])) return undefined;
        const { date, ofDay, offset, finer } = stamp;
        const time = date[order] + (ofDay ?? 0) - (offset ?? 0);
        return { time, isLocal: offset === undefined, isDate: ofDay === undefined, finer };
      },
    };
  }

  private order(): DateOrder {
    const { fits, unclear } = this;
    // Where no order fits every row, the rows that the best one misses are named as bad.
    const fewest = Math.min(...DATE_ORDERS.map((order) => fits[order].misses));
    let orders = DATE_ORDERS.filter((order) => fits[order].misses === fewest);
    const narrow = (test: (order: DateOrder) => boolean): void => {
      if (orders.some(test)) orders = orders.filter(test);
    };
    if (!unclear) return orders[0]!;
    const travel = Math.min(...orders.map((order) => fits[order].travel));
    narrow((order) => order !== 'ymd' || fits.ymd.travel <= travel * IMPLAUSIBLE_TRAVEL);
    // More than a year of first days of months would otherwise be a few days of each January.
    narrow((order) => (fits[order].months?.size ?? 0) > 12);
    // No country writes the month first with dots.
    if (/^\d+\. ?\d+\./.test(unclear.text)) narrow((order) => order === 'dmy');
    if (orders.length === 1) return orders[0]!;
    const choices = orders.map((order) => `--date-order ${order} (${ORDER_NAMES[order]})`).join(' or ');
    const cause = `${this.placeOf(unclear.line)}: the date ${quote(unclear.text)} is ambiguous`;
    throw new InputError('ambiguous_date', `${cause}, and no other row settles the order. Give ${choices}.`);
  }
}
