import { numberText } from '../../formats/results-number.ts';
import type { Tags } from '../../model/series-key.ts';
import type { Listing, Piece, Table, Value, ValueType } from '../table.ts';
import type { Encoder, SeriesHeading } from './encoder.ts';
import { timePrinter } from './times.ts';

/** The selection of series hands out the same tag objects until the catalog changes. */
const tagTexts = new WeakMap<Tags, string>();

function tagsText(tags: Tags | undefined): string {
  if (!tags) return '';
  let text = tagTexts.get(tags);
  if (text === undefined) {
    tagTexts.set(tags, (text = Object.keys(tags).length > 0 ? `"tags":${JSON.stringify(tags)},` : ''));
  }
  return text;
}

/** JSON has no infinities, so they are null like any other result that is not a number. */
function valueText(value: Value, type: ValueType): string {
  if (typeof value === 'string') return JSON.stringify(value);
  if (!Number.isFinite(value)) return 'null';
  return type === 'boolean' ? (value ? 'true' : 'false') : numberText(value!);
}

/** Series share their buckets, so the text of this many leading rows' times is kept from one to the next. */
const REMEMBERED_TIMES = 4096;

function rowPrinter(table: Table, epoch: string | undefined): (piece: Piece, from: number, to: number) => string {
  const printTime = timePrinter(table, epoch);
  const types = table.columns.map(({ type }) => type);
  const knownTimes: number[] = [];
  const openings: string[] = [];
  return ({ times, columns }, from, to) => {
    let text = '';
    for (let row = from; row < to; row++) {
      const time = times[row]!;
      let opening = openings[row]!;
      if (knownTimes[row] !== time || row === from) {
        opening = `${row === from ? '[' : '],['}${printTime(time)},`;
        if (row < REMEMBERED_TIMES) [knownTimes[row], openings[row]] = [row === from ? NaN : time, opening];
      }
      text += opening + valueText(columns[0]![row], types[0]);
      for (let n = 1; n < columns.length; n++) text += `,${valueText(columns[n]![row], types[n])}`;
    }
    return `${text}]`;
  };
}

/** InfluxDB's JSON: one document, or with `chunkSize` one a line, each with at most that many rows of one series. */
export class JsonEncoder implements Encoder {
  readonly contentType = 'application/json';
  text = '';
  private id = -1;
  private open: SeriesHeading | undefined;
  private rowsInChunk = 0;
  private name = { value: undefined as string | undefined, text: '' };

  constructor(
    private readonly epoch: string | undefined,
    private readonly chunkSize: number | undefined,
  ) {}

  startStatement(id: number): void {
    this.text += `${this.chunkSize || id === 0 ? '{"results":[' : ','}{"statement_id":${id}`;
    this.id = id;
  }

  listing(listing: Listing): void {
    const { columns, values } = listing;
    const print = (_: Listing, from: number, to: number): string => JSON.stringify(values.slice(from, to)).slice(1, -1);
    const head = `"columns":${JSON.stringify(columns)}`;
    if (values.length > 0) return this.rows(listing, `${head},"values":[`, print, listing, 0, values.length);
    this.startSeries(listing, head);
  }

  table(table: Table): (piece: Piece, from: number, to: number) => void {
    const head = `"columns":${JSON.stringify([table.timeName, ...table.columns.map(({ name }) => name)])},"values":[`;
    const print = rowPrinter(table, this.epoch);
    return (piece, from, to) => this.rows(piece.heading, head, print, piece, from, to);
  }

  endStatement(warnings: readonly string[], error: string | undefined): void {
    if (this.open) this.text += this.rowsInChunk > 0 ? ']}]' : '}]';
    this.open = undefined;
    if (warnings.length > 0) {
      this.text += `,"messages":${JSON.stringify(warnings.map((text) => ({ level: 'warning', text })))}`;
    }
    if (error !== undefined) this.text += `,"error":${JSON.stringify(error)}`;
    this.text += this.chunkSize ? '}]}\n' : '}';
  }

  end(): void {
    if (this.id < 0) this.text += '{}\n';
    else if (!this.chunkSize) this.text += ']}\n';
  }

  private rows<Source>(
    heading: SeriesHeading,
    head: string,
    print: (source: Source, from: number, to: number) => string,
    source: Source,
    from: number,
    to: number,
  ): void {
    const most = this.chunkSize ?? Infinity;
    while (from < to) {
      if (heading !== this.open || this.rowsInChunk === most) this.startSeries(heading, head);
      else this.text += ',';
      const count = Math.min(to - from, most - this.rowsInChunk);
      this.text += print(source, from, from + count);
      this.rowsInChunk += count;
      from += count;
    }
  }

  private startSeries(heading: SeriesHeading, head: string): void {
    if (!this.open) this.text += ',"series":[';
    else if (!this.chunkSize) this.text += this.rowsInChunk > 0 ? ']},' : '},';
    else {
      const ending = `${this.rowsInChunk > 0 ? ']' : ''}${heading === this.open ? ',"partial":true' : ''}`;
      this.text += `${ending}}],"partial":true}]}\n{"results":[{"statement_id":${this.id},"series":[`;
    }
    const { name } = heading;
    if (name !== this.name.value) this.name = { value: name, text: name ? `"name":${JSON.stringify(name)},` : '' };
    this.text += `{${this.name.text}${tagsText(heading.tags)}${head}`;
    this.open = heading;
    this.rowsInChunk = 0;
  }
}
