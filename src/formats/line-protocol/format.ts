// Writes line protocol that reads back bit for bit, here and in InfluxDB. Times are in nanoseconds.
import { ROW_HEADER, type Batch, type FieldType } from '../../model/batch.ts';
import type { Column } from '../../model/column.ts';
import { escapeName, type SeriesName } from '../../model/series-key.ts';

/** `value` is as a column holds it: a boolean is 0 or 1. */
export function formatValue(type: FieldType, value: number | string): string {
  if (typeof value === 'string') return `"${value.replace(/["\\]/g, '\\$&')}"`;
  if (type === 'boolean') return value === 0 ? 'false' : 'true';
  if (type === 'integer') return `${value}i`;
  return Object.is(value, -0) ? '-0' : `${value}`;
}

/** Two small numbers turn into text much sooner than one large one. */
function formatNanos(micros: number): string {
  if (micros < 1e9) return micros === 0 ? '0' : `${micros}000`;
  const low = micros % 1e8;
  return `${(micros - low) / 1e8}${`${1e8 + low}`.slice(1)}000`;
}

/** Gives a function that writes one point of a field as a line, with its newline. */
export function lineFormatter(
  series: SeriesName,
  field: string,
  type: FieldType,
): (time: number, value: number | string) => string {
  const prefix = `${series.key} ${escapeName('field', field)}=`;
  return (time, value) => `${prefix}${formatValue(type, value)} ${formatNanos(time)}\n`;
}

/** A line for each point, as in InfluxDB's export files. */
export function linesOfColumn(series: SeriesName, field: string, type: FieldType, { times, values }: Column): string {
  const format = lineFormatter(series, field, type);
  let lines = '';
  for (let n = 0; n < times.length; n++) lines += format(times[n]!, values[n]!);
  return lines;
}

/** A line for each row, with all its fields. */
export function linesOfBatch({ layouts, rows, texts }: Batch): string {
  const prefixes = layouts.map(({ series, shape }) =>
    shape.fields.map((field, n) => `${n === 0 ? `${series.key} ` : ','}${escapeName('field', field)}=`),
  );
  let lines = '';
  for (let at = 0; at < rows.length;) {
    const layout = rows[at + 1]!;
    const { types } = layouts[layout]!.shape;
    for (let n = 0; n < types.length; n++) {
      const stored = rows[at + ROW_HEADER + n]!;
      lines += prefixes[layout]![n]! + formatValue(types[n]!, types[n] === 'string' ? texts[stored]! : stored);
    }
    lines += ` ${formatNanos(rows[at]!)}\n`;
    at += ROW_HEADER + types.length;
  }
  return lines;
}
