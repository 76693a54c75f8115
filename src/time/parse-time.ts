import { DateTime } from 'luxon';
import { InputError, quote } from '../model/errors.ts';
import { isValidTime, MAX_TIME } from '../model/range.ts';
import { parseDuration, shiftTime } from './duration.ts';
import { HOUR, MINUTE, MS, SECOND } from './units.ts';
import type { Zone } from './zone.ts';

/** Split here because luxon drops what is below a millisecond. A space stands for a `+` that a URL lost. */
const ISO =
  /^(\d{4}-\d\d(?:-\d\d)?)(?:[T ](\d\d)(?::(\d\d)(?::(\d\d)(?:[.,](\d+))?)?)?(?:(Z)|([-+ ])(\d\d)(?::?(\d\d))?)?)?$/i;

let lastDate = { text: '', micros: NaN };

/** Points come in runs of one date, so the last answer is kept. NaN if there is no such date. */
function startOfDate(text: string): number {
  if (text !== lastDate.text) lastDate = { text, micros: DateTime.fromISO(text, { zone: 'utc' }).toMillis() * MS };
  return lastDate.micros;
}

function parseIso(text: string, zone: Zone, fail: (cause: string) => never): number {
  const [, date, hour, minute = '0', second = '0', fraction = '', zulu, sign, offsetHours, offsetMinutes = '0'] =
    ISO.exec(text) ?? fail('is not a time. Use ISO 8601 such as 2016-08-25T13:15Z, epoch milliseconds, or now-6h');
  const day = startOfDate(date!);
  if (Number.isNaN(day)) fail('is not a date of the calendar');
  if (hour === undefined) return zone.firstTimeFrom(day);
  const ofDay = +hour * HOUR + +minute * MINUTE + +second * SECOND + +fraction.slice(0, 6).padEnd(6, '0');
  if (+minute > 59 || +second > 59 || ofDay > 24 * HOUR) fail('is not a time of day');
  if (zulu) return day + ofDay;
  if (sign) {
    if (+offsetHours! > 23 || +offsetMinutes > 59) fail('has an offset that does not exist');
    return day + ofDay - (sign === '-' ? -1 : 1) * (+offsetHours! * HOUR + +offsetMinutes * MINUTE);
  }
  return zone.timesAt(day + ofDay)[0] ?? fail(`does not exist in ${zone.name}: the clocks skip it. Give an offset`);
}

/**
 * Reads ISO 8601, epoch milliseconds, `now` or `now-6h`. A time without an offset is read in `zone`, and anything
 * below a microsecond is cut off. `what` names the parameter in an error.
 */
export function parseTime(input: string | number, zone: Zone, now: number, what = 'time'): number {
  const fail = (cause: string): never => {
    throw new InputError('bad_time', `The ${what} ${quote(input)} ${cause}.`);
  };
  let time: number;
  if (typeof input === 'number') time = Math.round(input * MS);
  else if (/^\d{4}$/.test(input) && input >= '1685' && input <= '2255') time = parseIso(`${input}-01`, zone, fail);
  else if (/^-?\d+(\.\d+)?$/.test(input)) time = Math.round(Number(input) * MS);
  else if (input === 'now') time = now;
  else if (/^now[-+ ]/.test(input))
    time = shiftTime(now, parseDuration(input.slice(4), what), input[3] === '-' ? -1 : 1, zone);
  else time = parseIso(input, zone, fail);
  // The end of the last valid year is allowed, to close a range.
  if (!isValidTime(time) && time !== MAX_TIME) fail('is outside the years 1685 to 2254 (a number counts milliseconds)');
  return time + 0;
}
