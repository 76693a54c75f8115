import type { Tags } from '../../model/series-key.ts';
import type { Listing, Piece, Table } from '../table.ts';
import type { Encoder, SeriesHeading } from './encoder.ts';
import { RowPrinter } from './json-rows.ts';
import { Output } from './output.ts';

const NO_TAGS: Tags = {};
const BETWEEN_SERIES = Buffer.from(']},');

/** The selection of series hands out the same tag objects until the catalog changes. */
const openings = new WeakMap<Tags, { readonly name: string | undefined; readonly bytes: Buffer }>();

/** A series' text up to its columns. */
function openingOf({ name, tags = NO_TAGS }: SeriesHeading): Buffer {
  const known = openings.get(tags);
  if (known && known.name === name) return known.bytes;
  const named = name === undefined ? '' : `"name":${JSON.stringify(name)},`;
  const tagged = Object.keys(tags).length > 0 ? `"tags":${JSON.stringify(tags)},` : '';
  const bytes = Buffer.from(`{${named}${tagged}`);
  openings.set(tags, { name, bytes });
  return bytes;
}

function columnsText(names: readonly string[], hasRows: boolean): Buffer {
  return Buffer.from(`"columns":${JSON.stringify(names)}${hasRows ? ',"values":[' : ''}`);
}

interface Printer<Source> {
  print(source: Source, from: number, to: number): void;
}

/** InfluxDB's JSON: one document, or with `chunkSize` one a line, each with at most that many rows of one series. */
export class JsonEncoder implements Encoder {
  readonly contentType = 'application/json';
  readonly output = new Output();
  private id = -1;
  private open: SeriesHeading | undefined;
  private rowsInChunk = 0;

  constructor(
    private readonly epoch: string | undefined,
    private readonly chunkSize: number | undefined,
  ) {}

  startStatement(id: number): void {
    this.output.text(`${this.chunkSize || id === 0 ? '{"results":[' : ','}{"statement_id":${id}`);
    this.id = id;
  }

  listing(listing: Listing): void {
    const { length } = listing.values;
    const columns = columnsText(listing.columns, length > 0);
    if (length === 0) return this.startSeries(listing, columns);
    const print = ({ values }: Listing, from: number, to: number): void =>
      this.output.text(JSON.stringify(values.slice(from, to)).slice(1, -1));
    this.rows(listing, columns, { print }, listing, 0, length);
  }

  table(table: Table): (piece: Piece, from: number, to: number) => void {
    const columns = columnsText([table.timeName, ...table.columns.map(({ name }) => name)], true);
    const printer = new RowPrinter(this.output, table, this.epoch);
    return (piece, from, to) => this.rows(piece.heading, columns, printer, piece, from, to);
  }

  endStatement(warnings: readonly string[], error: string | undefined): void {
    let text = this.open ? `${this.rowsInChunk > 0 ? ']' : ''}}]` : '';
    if (warnings.length > 0) {
      text += `,"messages":${JSON.stringify(warnings.map((warning) => ({ level: 'warning', text: warning })))}`;
    }
    if (error !== undefined) text += `,"error":${JSON.stringify(error)}`;
    this.output.text(text + (this.chunkSize ? '}]}\n' : '}'));
    this.open = undefined;
  }

  end(): void {
    if (this.id < 0) this.output.text('{}\n');
    else if (!this.chunkSize) this.output.text(']}\n');
  }

  private rows<Source>(
    heading: SeriesHeading,
    columns: Buffer,
    printer: Printer<Source>,
    source: Source,
    from: number,
    to: number,
  ): void {
    const most = this.chunkSize ?? Infinity;
    while (from < to) {
      if (heading !== this.open || this.rowsInChunk === most) this.startSeries(heading, columns);
      else this.output.text(',');
      const count = Math.min(to - from, most - this.rowsInChunk);
      printer.print(source, from, from + count);
      this.rowsInChunk += count;
      from += count;
    }
  }

  private startSeries(heading: SeriesHeading, columns: Buffer): void {
    const { output } = this;
    if (!this.open) output.text(',"series":[');
    else if (!this.chunkSize) output.copy(this.rowsInChunk > 0 ? BETWEEN_SERIES : BETWEEN_SERIES.subarray(1));
    else {
      const ending = `${this.rowsInChunk > 0 ? ']' : ''}${heading === this.open ? ',"partial":true' : ''}`;
      output.text(`${ending}}],"partial":true}]}\n{"results":[{"statement_id":${this.id},"series":[`);
    }
    output.copy(openingOf(heading));
    output.copy(columns);
    this.open = heading;
    this.rowsInChunk = 0;
  }
}
