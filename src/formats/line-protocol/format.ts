// Writes line protocol that reads back bit for bit, here and in InfluxDB. Times are in nanoseconds.
import type { FieldType } from '../../model/batch.ts';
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
