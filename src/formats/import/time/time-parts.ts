import { cellAt } from '../table/cells.ts';
import type { Cells, Table } from '../table/table.ts';

/** The columns that hold a row's time, and that time as one text. */
export interface TimeText {
  readonly indexes: readonly number[];
  readonly textOf: (cells: Cells) => string;
}

const MILITARY_CLOCK = /^(\d\d)(\d\d UTC)$/;
/** There is no month 19 or 20, so this is never a date with its year first. */
const YEAR_LAST = /^(\d\d?)(\d\d)((?:19|20)\d\d)$/;
const WHOLE_FLOAT = /^(\d+)\.0$/;
const INTERVAL = /(?<=^|[ T])(\d\d?)(:\d\d)? ?[-–] ?(\d\d?)(:\d\d)?$/;
const DAY_OF_YEAR = /^(doy|day|day of year|yday|julian day)$/i;
/** Spreadsheets write this after a date whose time of day is in another column. */
export const MIDNIGHT = /[T ](0?0:00(:00(\.0+)?)?|12:00(:00)? AM)$/;
const SHORT_MONTH = /^\p{L}{3,4}[-']\d\d$/u;
const PART_NAMES = [
  /^(year|yr|(year .*)?yyyy|yy|jahr|año|ano|année)$/,
  /^(month|mon|mo|mm|monat|mes|mois)$/,
  /^(day|dy|dd|da|day of month|tag|día|dia|jour)$/,
  /^(hour|hr|hh|hh24|stunde|hora|heure)$/,
  /^(minute|min|mn|mi( format .*)?|mm)$/,
  /^(second|sec|ss)$/,
] as const;

/** The columns of year, month, day, hour, minute and second, as far as they go. `names` are in lower case. */
export function partsByName(names: readonly string[]): number[] | undefined {
  const parts: number[] = [];
  const take = (pattern: RegExp): boolean => {
    const index = names.findIndex((name, n) => pattern.test(name) && !parts.includes(n));
    return index >= 0 && parts.push(index) > 0;
  };
  const [year, month, day, hour, minute, second] = PART_NAMES;
  if (!take(year)) return undefined;
  const hasInitials = names.includes('m') && names.includes('d');
  const hasDay = take(month) ? take(day) : hasInitials ? take(/^m$/) && take(/^d$/) : take(DAY_OF_YEAR);
  if (parts.length === 1) take(/^(quarter|qtr|week|period)$/);
  else if (hasDay && !take(hour)) take(/^time$/);
  else if (hasDay && take(names.includes('max') ? /^minute$/ : minute)) take(second);
  return parts.length > 1 ? parts : undefined;
}

/** Reads one column. Some spellings can be told only from several cells, and are written out here. */
function cellReader({ sample, names }: Table, index: number): (cells: Cells) => string {
  const read = (cells: Cells): string => cellAt(cells, index);
  const texts = [...new Set(sample.map(read))];
  const mostlyFollow = (test: (text: string, before: string) => boolean): boolean =>
    texts.filter((text, n) => n > 0 && test(text, texts[n - 1]!)).length * 2 >= Math.max(1, texts.length - 1);
  if (MILITARY_CLOCK.test(texts[0]!)) return (cells) => read(cells).replace(MILITARY_CLOCK, '$1:$2');
  if (/dat[eu]/i.test(names[index]!) && YEAR_LAST.test(texts[0]!))
    return (cells) => read(cells).replace(YEAR_LAST, '$1/$2/$3');
  // In "Jan-20, Feb-20" the digits are a year, and in "Jan-20, Jan-21" they may not be.
  if (SHORT_MONTH.test(texts[0]!) && mostlyFollow((text, before) => text.slice(0, -2) !== before.slice(0, -2)))
    return (cells) => read(cells).replace(SHORT_MONTH, '1-$&');
  // "01:00-02:00" has an end, not an offset, if the next row starts there.
  const meet = (first: string, second: string): boolean => {
    const [end, next] = [INTERVAL.exec(first)?.slice(3).join(), INTERVAL.exec(second)];
    return end === next?.slice(1, 3).join() && end !== next?.slice(3).join();
  };
  const isInterval =
    INTERVAL.test(texts[0]!) &&
    (/:\d\d [-–] /.test(texts[0]!) || mostlyFollow((text, before) => meet(before, text) || meet(text, before)));
  if (!isInterval) return read;
  return (cells) => read(cells).replace(INTERVAL, (_, hour: string, minute: string = ':00') => hour + minute);
}

/** Reads the time of day from a clock, from hours, minutes and seconds, or from digits such as 930 for 9:30. */
function clockReader(table: Table, indexes: readonly number[]): (cells: Cells) => string {
  if (indexes.length > 1) return (cells) => indexes.map((index) => cellAt(cells, index).padStart(2, '0')).join(':');
  const readCell = cellReader(table, indexes[0]!);
  const hasPoint = table.sample.some((cells) => WHOLE_FLOAT.test(readCell(cells)));
  const read = hasPoint ? (cells: Cells): string => readCell(cells).replace(WHOLE_FLOAT, '$1') : readCell;
  const longest = Math.max(...table.sample.map((cells) => read(cells).length));
  const digits = longest <= 2 ? 2 : longest <= 4 ? 4 : 6;
  return (cells) => {
    const text = read(cells);
    // A row without its clock must not pass for midnight.
    if (!/^\d+$/.test(text)) return text || '?';
    if (text.length > digits) return `${text}?`;
    return text
      .padStart(digits, '0')
      .padEnd(4, '0')
      .replace(/\d\d(?=\d)/g, '$&:');
  };
}

/** One column; a date and its time of day; or a year and the parts below it. */
export function joinedTime(table: Table, indexes: readonly number[]): TimeText {
  const [first, second, third] = indexes as [number, number?, number?];
  if (second === undefined) return { indexes, textOf: cellReader(table, first) };

  let dateParts = 1;
  let dateOf = (cells: Cells): string => cellAt(cells, first);
  if (MIDNIGHT.test(dateOf(table.sample[0]!))) dateOf = (cells) => cellAt(cells, first).replace(MIDNIGHT, '');
  else if (/^(\d\d){1,2}(\.0)?$/.test(dateOf(table.sample[0]!))) {
    const part = (cells: Cells, index: number): string => cellAt(cells, index).replace(/\.0$/, '') || '?';
    const below = table.names[second]!;
    dateParts = 2;
    if (DAY_OF_YEAR.test(below.replaceAll('_', ' ')))
      dateOf = (cells) => `${part(cells, first)}-${part(cells, second).padStart(3, '0')}`;
    else if (/^week$/i.test(below))
      dateOf = (cells) => `${part(cells, first)}-W${part(cells, second).padStart(2, '0')}`;
    else if (/^period$/i.test(below))
      dateOf = (cells) => `${part(cells, first)}-${part(cells, second).replace(/^Q0/, 'Q').replace(/^\d/, '?')}`;
    else if (/^q/i.test(below)) dateOf = (cells) => `${part(cells, first)}-Q${part(cells, second).replace(/^Q/i, '')}`;
    else {
      dateParts = 3;
      dateOf = (cells) =>
        `${part(cells, first)}-${part(cells, second)}-${third === undefined ? 1 : part(cells, third)}`;
    }
  }
  if (indexes.length <= dateParts) return { indexes, textOf: dateOf };
  const clockOf = clockReader(table, indexes.slice(dateParts));
  return { indexes, textOf: (cells) => (dateOf(cells) ? `${dateOf(cells)} ${clockOf(cells)}` : '') };
}
