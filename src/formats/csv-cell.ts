import type { FieldValue } from '../model/batch.ts';
import { numberText } from './results-number.ts';

/** No value is an empty cell. A text that a spreadsheet would run as a formula gets a leading `'`. */
export function csvCell(value: FieldValue | undefined): string {
  if (typeof value === 'number') return Number.isFinite(value) ? numberText(value) : '';
  if (typeof value !== 'string') return value === undefined ? '' : String(value);
  const text = /^[=+\-@]/.test(value) ? `'${value}` : value;
  // A spreadsheet may part cells at a semicolon or tab too, and run what follows.
  return text === '' || /[",;\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}
