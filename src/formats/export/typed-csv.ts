// The CSV that Varve exports. Its columns are _measurement, the tags, time, then the fields, and each cell shows its
// type: 21 is an integer and 21.0 a float. A leading ' marks text, as in spreadsheets.
import type { FieldType, FieldValue } from '../../model/batch.ts';
import { csvCell } from '../csv-cell.ts';
import { numberText } from '../results-number.ts';

export const MEASUREMENT_HEADING = '_measurement';

const NUMBER = /^-?\d+(\.\d+)?(e[-+]?\d+)?$/i;
const BOOLEAN = /^(true|false)$/i;
/** A spreadsheet skips white space before a formula. */
const NEEDS_MARK = /^('|\s*[=+\-@]|[\t\r])/;

/** A name or tag value as a cell. */
export function guarded(text: string): string {
  return csvCell(NEEDS_MARK.test(text) ? `'${text}` : text);
}

export function unguarded(cell: string): string {
  return cell.startsWith("'") ? cell.slice(1) : cell;
}

/** A whole float gets a fraction, and a large one an exponent, so that neither passes for an integer. */
export function floatText(value: number): string {
  if (!Number.isInteger(value) || Object.is(value, -0)) return numberText(value);
  return Number.isSafeInteger(value) ? `${value}.0` : value.toExponential();
}

export function typedCell(type: FieldType, value: FieldValue): string {
  if (typeof value !== 'string') return type === 'float' ? floatText(value as number) : `${value}`;
  return value === '' || NUMBER.test(value) || BOOLEAN.test(value) ? `'${value}` : guarded(value);
}

export function readTypedCell(cell: string): [FieldType, FieldValue] {
  if (NUMBER.test(cell)) return [/^-?\d+$/.test(cell) && Number.isSafeInteger(+cell) ? 'integer' : 'float', +cell];
  return BOOLEAN.test(cell) ? ['boolean', cell.toLowerCase() === 'true'] : ['string', unguarded(cell)];
}
