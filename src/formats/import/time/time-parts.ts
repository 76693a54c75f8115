import { cellAt } from '../table/cells.ts';
import type { Cells, Table } from '../table/table.ts';

/** The columns that hold a row's time, and that time as one text. */
export interface TimeText {
  readonly indexes: readonly number[];
  readonly textOf: (cells: Cells) => string;
}

const DAY_OF_YEAR = /^(doy|day of year|yday|julian day)$/i;
const PART_NAMES = [
  /^(year|yr|yyyy|yy|jahr|año|ano|année)$/,
  /^(month|mon|mo|mm|monat|mes|mois)$/,
  /^(day|dy|dd|da|day of month|tag|día|dia|jour)$/,
  /^(hour|hr|hh|stunde|hora|heure)$/,
  /^(minute|min|mn|mi|mm)$/,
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
  const hasDay = take(month) ? take(day) : take(DAY_OF_YEAR);
  if (parts.length === 1) take(/^(quarter|qtr)$/);
  else if (hasDay && !take(hour)) take(/^time$/);
  else if (hasDay && take(minute)) take(second);
  return parts.length > 1 ? parts : undefined;
}

/** Reads the time of day from a clock, from hours, minutes and seconds, or from digits such as 930 for 9:30. */
function clockReader(table: Table, indexes: readonly number[]): (cells: Cells) => string {
  if (indexes.length > 1) return (cells) => indexes.map((index) => cellAt(cells, index).padStart(2, '0')).join(':');
  const longest = Math.max(...table.sample.map((cells) => cellAt(cells, indexes[0]!).length));
  const digits = longest <= 2 ? 2 : longest <= 4 ? 4 : 6;
  return (cells) => {
    const text = cellAt(cells, indexes[0]!);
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
  if (second === undefined) return { indexes, textOf: (cells) => cellAt(cells, first) };

  let dateParts = 1;
  let dateOf = (cells: Cells): string => cellAt(cells, first);
  if (/^(\d\d){1,2}(\.0)?$/.test(dateOf(table.sample[0]!))) {
    const part = (cells: Cells, index: number): string => cellAt(cells, index).replace(/\.0$/, '') || '?';
    const below = table.names[second]!;
    dateParts = 2;
    if (DAY_OF_YEAR.test(below.replaceAll('_', ' ')))
      dateOf = (cells) => `${part(cells, first)}-${part(cells, second).padStart(3, '0')}`;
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
