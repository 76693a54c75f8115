import { csvCell } from '../../formats/csv-cell.ts';
import { seriesName } from '../../model/series-key.ts';
import { isNull, type Listing, type Piece, type Table } from '../table.ts';
import type { Encoder, SeriesHeading } from './encoder.ts';
import { Output } from './output.ts';
import { timePrinter } from './times.ts';

function headingCells({ name, tags = {} }: SeriesHeading): string {
  const present = Object.fromEntries(Object.entries(tags).filter(([, value]) => value !== ''));
  return `${csvCell(name)},${csvCell(seriesName('', present).key.slice(1) || undefined)}`;
}

/** InfluxDB's CSV: a header for each statement with rows, and an empty line before each but the first. */
export class CsvEncoder implements Encoder {
  readonly contentType = 'text/csv';
  readonly output = new Output();
  private hasHeader = false;
  private isFirst = true;

  constructor(private readonly epoch: string | undefined) {}

  startStatement(): void {
    this.hasHeader = false;
  }

  listing(listing: Listing): void {
    if (!this.hasHeader) this.header(['name', 'tags', ...listing.columns]);
    const lead = headingCells(listing);
    for (const row of listing.values)
      this.output.text(`${lead},${row.map((value) => csvCell(value ?? undefined)).join()}\n`);
  }

  table(table: Table): (piece: Piece, from: number, to: number) => void {
    const printTime = timePrinter(table, this.epoch && this.epoch !== 'rfc3339' ? this.epoch : 'ns');
    return ({ heading, times, columns }, from, to) => {
      if (!this.hasHeader) this.header(['name', 'tags', table.timeName, ...table.columns.map(({ name }) => name)]);
      const lead = headingCells(heading);
      for (let row = from; row < to; row++) {
        const cells = table.columns.map(({ type }, n) => {
          const value = columns[n]![row];
          return isNull(value) ? '' : csvCell(type === 'boolean' ? Boolean(value) : value);
        });
        this.output.text(`${lead},${printTime(times[row]!)},${cells.join()}\n`);
      }
    };
  }

  /** InfluxDB leaves a statement's error out of CSV, where it would pass for an empty answer. */
  endStatement(warnings: readonly string[], error: string | undefined): void {
    if (warnings.length > 0) this.remarks('warning', warnings);
    if (error !== undefined) this.remarks('error', [error]);
  }

  end(): void {}

  private remarks(kind: string, texts: readonly string[]): void {
    this.header([kind]);
    for (const text of texts) this.output.text(`${csvCell(text)}\n`);
  }

  private header(names: readonly string[]): void {
    this.output.text(`${this.isFirst ? '' : '\n'}${names.map(csvCell).join()}\n`);
    this.hasHeader = true;
    this.isFirst = false;
  }
}
