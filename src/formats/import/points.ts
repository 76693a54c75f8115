// Files whose every row says what it is: JSON in the shape of POST /api/v1/write, and the CSV that Varve exports.
import {
  BatchBuilder,
  checkedSeriesName,
  checkedShape,
  type FieldType,
  type FieldValue,
  type Layout,
  typeOf,
} from '../../model/batch.ts';
import { InputError, quote } from '../../model/errors.ts';
import { isObject } from '../../model/json.ts';
import { parseTime } from '../../time/parse-time.ts';
import { MEASUREMENT_HEADING, readTypedCell, unguarded } from '../export/typed-csv.ts';
import { csvRows, isBlank } from './csv/csv-rows.ts';
import { BATCH_SIZE, type Job, type Piece, type Reading, weightOf } from './job.ts';
import type { JsonItems } from './json/json-items.ts';
import { type Json, type JsonObject } from './json/json-parser.ts';
import { linePlace } from './table/table.ts';

export type TypedField = readonly [name: string, type: FieldType, value: FieldValue];

export class Collector {
  private size = 0;
  private builder = new BatchBuilder();
  private readonly layouts = new Map<string, Layout>();

  constructor(private readonly job: Job) {}

  add(measurement: string, tags: [string, string][], time: string | number, fields: TypedField[]): void {
    const at = parseTime(time, this.job.zone, this.job.now);
    if (fields.length === 0) return;
    const [names, types] = [fields.map(([name]) => name), fields.map(([, type]) => type)];
    const key = JSON.stringify([measurement, tags, names, types]);
    let layout = this.layouts.get(key);
    if (!layout) {
      const series = checkedSeriesName(measurement, Object.fromEntries(tags.filter(([, value]) => value !== '')));
      this.layouts.set(key, (layout = structuredClone({ series, shape: checkedShape(names, types) })));
    }
    this.builder.addRow(
      layout,
      at,
      fields.map(([, , value]) => value),
    );
    for (const [, , value] of fields) this.size += weightOf(value);
  }

  /** What `read` adds for each chunk of a file, in batches. */
  async *pieces<Chunk>(chunks: AsyncIterable<Chunk>, read: (chunk: Chunk) => void): AsyncGenerator<Piece> {
    for await (const chunk of chunks) {
      read(chunk);
      if (this.size >= BATCH_SIZE) yield this.take();
    }
    yield this.take();
  }

  private take(): Piece {
    const batch = this.builder.finish();
    this.builder = new BatchBuilder();
    this.layouts.clear();
    this.size = 0;
    return { batch };
  }
}

export function isPoint(value: Json | undefined): value is JsonObject & { measurement: string; fields: JsonObject } {
  return isObject(value) && typeof value.measurement === 'string' && isObject(value.fields);
}

function addJsonPoint(collector: Collector, point: Json): void {
  const refuse = (cause: string): never => {
    throw new InputError('bad_point', cause);
  };
  if (!isPoint(point)) return refuse('It is not a point with "measurement", "time" and "fields", as the first is.');
  const scalars = (members: Json | undefined): [string, FieldValue][] =>
    Object.entries(members ?? {}).flatMap(([name, value]) => {
      if (typeof value === 'bigint')
        refuse(`${quote(name)} is the integer ${value}, past 2^53, and would lose digits.`);
      if (typeof value === 'object' && value !== null) refuse(`${quote(name)} is not a number, a string or a boolean.`);
      return value === null ? [] : [[name, value as FieldValue]];
    });
  const { measurement, tags = {}, time, fields, integers } = point;
  if (!isObject(tags)) refuse('Its "tags" are not an object.');
  if (typeof time !== 'string' && typeof time !== 'number')
    return refuse('Its "time" is not ISO 8601 or epoch milliseconds.');
  const typed = scalars(fields).map(([name, value]): TypedField => {
    const isInteger = Array.isArray(integers) && integers.includes(name) && Number.isSafeInteger(value);
    return [name, isInteger ? 'integer' : typeOf(value), value];
  });
  collector.add(
    measurement,
    scalars(tags).map(([name, value]) => [name, `${value}`]),
    time,
    typed,
  );
}

export function readJsonPoints(items: JsonItems, job: Job): Reading {
  const collector = new Collector(job);
  const pieces = collector.pieces(items.read(job.badRows), (chunk) => {
    for (const { value, line } of chunk) job.badRows.guard(items.placeOf(line), () => addJsonPoint(collector, value));
  });
  return { inferred: items.inferred, pieces };
}

export function isTypedCsv(head: string): boolean {
  return head.startsWith(`${MEASUREMENT_HEADING},`) && /^.*,time,/.test(head);
}

export function readTypedCsv(job: Job): Reading {
  const collector = new Collector(job);
  const newline = /^.*\r\n/.test(job.source.head) ? '\r\n' : '\n';
  let names: string[] | undefined;
  const addRow = (headings: string[], cells: string[]): void => {
    if (cells.length !== headings.length) {
      throw new InputError(
        'bad_row',
        `${quote(cells)} has ${cells.length} cells where ${headings.length} were expected.`,
      );
    }
    const timeAt = headings.indexOf('time');
    const tags = cells.slice(1, timeAt).map((cell, n): [string, string] => [headings[n + 1]!, unguarded(cell)]);
    const fields: TypedField[] = [];
    for (let n = timeAt + 1; n < cells.length; n++)
      if (cells[n]) fields.push([headings[n]!, ...readTypedCell(cells[n]!)]);
    collector.add(unguarded(cells[0]!), tags, cells[timeAt]!, fields);
  };
  const pieces = collector.pieces(csvRows(job.source, { delimiter: ',', newline }, 1), ({ cells: rows, lines }) => {
    for (const [n, cells] of rows.entries()) {
      if (!names) names = cells.map(unguarded);
      else if (!isBlank(cells)) job.badRows.guard(linePlace(lines[n]!), () => addRow(names!, cells));
    }
  });
  return { inferred: { format: 'csv', delimiter: ',', headerLine: 1 }, pieces };
}
