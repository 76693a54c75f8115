// The annotated CSV of InfluxDB 2: tables one after another, each under its own types and header, with a value a row.
import { InputError, quote } from '../../../model/errors.ts';
import type { Job, Reading } from '../job.ts';
import { Collector, type TypedField } from '../points.ts';
import { booleanOf, isMissing, plainNumber } from '../table/cells.ts';
import { linePlace } from '../table/table.ts';
import { csvRows, isBlank } from './csv-rows.ts';

const OWN_COLUMNS = ['_measurement', '_time', '_field', '_value'];
const NO_TAGS = new Set([...OWN_COLUMNS, '', 'result', 'table', '_start', '_stop']);

/** A user who says what the rows or columns are gets an ordinary table instead. */
export function isFluxCsv({ source: { head }, options }: Job): boolean {
  if (options.measurement ?? options.tags ?? options.fields ?? options.time) return false;
  const names = /^(?:#group,.*\r?\n)?#datatype,.*\r?\n(?:#.*\r?\n){0,2}(.*)/.exec(head)?.[1]!.split(',');
  return OWN_COLUMNS.every((name) => names?.includes(name));
}

function typedField(name: string, type: string, text: string): TypedField {
  const number = plainNumber(text, '.');
  const flag = booleanOf(text);
  if (type === 'string') return [name, 'string', text];
  if (type === 'boolean' && flag !== undefined) return [name, 'boolean', flag];
  if (/long$/i.test(type) && Number.isSafeInteger(number)) return [name, 'integer', number];
  if (type === 'double' && /\d/.test(text) && Number.isFinite(+text)) return [name, 'float', +text];
  throw new InputError('bad_number', `${quote(text)} cannot be stored as the ${quote(type)} of ${quote(name)}.`);
}

class FluxTables {
  private types: string[] = [];
  private names: string[] | undefined;

  constructor(private readonly collector: Collector) {}

  add(cells: string[]): void {
    if (cells[0]!.startsWith('#')) {
      if (cells[0] === '#datatype') [this.types, this.names] = [cells, undefined];
    } else if (this.names) this.addPoint(this.names, cells);
    else this.names = cells;
  }

  private addPoint(names: string[], cells: string[]): void {
    const [measurement, time, field, text] = OWN_COLUMNS.map((name) => cells[names.indexOf(name)]);
    if (cells.length !== names.length || !measurement || !time || !field || text === undefined)
      throw new InputError('bad_row', `${quote(cells)} is not a whole row with ${OWN_COLUMNS.join(', ')}.`);
    const type = this.types[names.indexOf('_value')] ?? '';
    if (type !== 'string' && isMissing(text)) return;
    const tags = names.map((name, n): [string, string] => [name, cells[n]!]).filter(([name]) => !NO_TAGS.has(name));
    this.collector.add(measurement, tags, time, [typedField(field, type, text)]);
  }
}

export function readFluxCsv(job: Job): Reading {
  const collector = new Collector(job);
  const tables = new FluxTables(collector);
  const pieces = collector.pieces(
    csvRows(job.source, { delimiter: ',', newline: '\n' }, 1),
    ({ cells: rows, lines }) => {
      for (const [n, cells] of rows.entries()) {
        cells.push(cells.pop()!.replace(/\r$/, ''));
        if (!isBlank(cells)) job.badRows.guard(linePlace(lines[n]!), () => tables.add(cells));
      }
    },
  );
  return { inferred: { format: 'csv', delimiter: ',' }, pieces };
}
