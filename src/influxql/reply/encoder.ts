import type { Heading, Listing, Piece, Table } from '../table.ts';
import type { Output } from './output.ts';

/** Turns the answers to a request's statements into text, which gathers in `output` until the caller takes it. */
export interface Encoder {
  readonly contentType: string;
  readonly output: Output;
  startStatement(id: number): void;
  listing(listing: Listing): void;
  /** Gives the function that takes rows `from` to `to` of each of the table's pieces in turn. */
  table(table: Table): (piece: Piece, from: number, to: number) => void;
  endStatement(warnings: readonly string[], error: string | undefined): void;
  end(): void;
}

export type SeriesHeading = Partial<Heading>;
