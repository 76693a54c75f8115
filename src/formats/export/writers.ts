import type { FieldType, FieldValue } from '../../model/batch.ts';
import { escapeName, seriesName, type Tags } from '../../model/series-key.ts';
import { formatTime } from '../../time/format-time.ts';
import type { Zone } from '../../time/zone.ts';
import { formatValue } from '../line-protocol/format.ts';
import { floatText, guarded, MEASUREMENT_HEADING, typedCell } from './typed-csv.ts';

export interface ExportColumn {
  readonly name: string;
  readonly type: FieldType;
}

/** Writes the rows of one series. `values` follow its columns, and at least one is there. */
export type RowWriter = (time: string, values: readonly (FieldValue | undefined)[]) => string;

export interface Writer {
  readonly contentType: string;
  readonly extension: string;
  readonly header: string;
  timeText(time: number): string;
  /** What must come before the first row, which has this time. */
  preamble?(time: number): string;
  series(measurement: string, tags: Tags, columns: readonly ExportColumn[]): RowWriter;
}

/** The cells that are there, each after its prefix, parted by commas. */
function joinPresent(
  prefixes: readonly string[],
  values: readonly (FieldValue | undefined)[],
  format: (value: FieldValue, column: number) => string,
): string {
  let text = '';
  for (let n = 0; n < values.length; n++) {
    if (values[n] !== undefined) text += `${text ? ',' : ''}${prefixes[n]!}${format(values[n]!, n)}`;
  }
  return text;
}

export function csvWriter(zone: Zone, tagKeys: readonly string[], fieldNames: readonly string[]): Writer {
  const places = new Map(fieldNames.map((name, n) => [name, n]));
  return {
    contentType: 'text/csv; charset=utf-8',
    extension: 'csv',
    header: `${[MEASUREMENT_HEADING, ...tagKeys, 'time', ...fieldNames].map(guarded).join()}\n`,
    timeText: (time) => formatTime(time, zone),
    series(measurement, tags, columns) {
      const tagCells = tagKeys.map((key) => (Object.hasOwn(tags, key) ? guarded(tags[key]!) : ''));
      const start = [guarded(measurement), ...tagCells].join();
      const cells = fieldNames.map(() => '');
      const placeOf = columns.map(({ name }) => places.get(name)!);
      return (time, values) => {
        values.forEach(
          (value, n) => (cells[placeOf[n]!] = value === undefined ? '' : typedCell(columns[n]!.type, value)),
        );
        return `${start},${time},${cells.join()}\n`;
      };
    },
  };
}

/** The shape of POST /api/v1/write. JSON has one kind of number, so integer fields are listed under `integers`. */
export function jsonLinesWriter(zone: Zone): Writer {
  return {
    contentType: 'application/x-ndjson',
    extension: 'jsonl',
    header: '',
    timeText: (time) => formatTime(time, zone),
    series(measurement, tags, columns) {
      const start = JSON.stringify({ measurement, tags }).slice(0, -1);
      const keys = columns.map(({ name }) => `${JSON.stringify(name)}:`);
      const integers = columns.filter(({ type }) => type === 'integer').map(({ name }) => name);
      const end = integers.length > 0 ? `,"integers":${JSON.stringify(integers)}}\n` : '}\n';
      const format = (value: FieldValue, n: number): string =>
        columns[n]!.type === 'float' ? floatText(value as number) : JSON.stringify(value);
      return (time, values) => `${start},"time":"${time}","fields":{${joinPresent(keys, values, format)}}${end}`;
    },
  };
}

/** Closer to 1970 than this, nanoseconds could be taken for a coarser unit. */
const UNMISTAKABLE_MICROS = 1e14;

export const lineWriter: Writer = {
  contentType: 'text/plain; charset=utf-8',
  extension: 'lp',
  header: '',
  timeText: (time) => (time === 0 ? '0' : `${time}000`),
  preamble: (time) => (Math.abs(time) < UNMISTAKABLE_MICROS ? '# precision: ns\n' : ''),
  series(measurement, tags, columns) {
    const { key } = seriesName(measurement, tags);
    const keys = columns.map(({ name }) => `${escapeName('field', name)}=`);
    const format = (value: FieldValue, n: number): string =>
      formatValue(columns[n]!.type, typeof value === 'boolean' ? Number(value) : value);
    return (time, values) => `${key} ${joinPresent(keys, values, format)} ${time}\n`;
  },
};
