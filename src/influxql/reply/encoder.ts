import type { Heading, Listing, Piece, Table } from '../table.ts';

/** Turns the answers to a request's statements into text, which gathers in `text` until the caller takes it. */
export interface Encoder {
  readonly contentType: string;
  text: string;
  startStatement(id: number): void;
  listing(listing: Listing): void;
  /** Gives the function that takes rows `from` to `to` of each of the table's pieces in turn. */
  table(table: Table): (piece: Piece, from: number, to: number) => void;
  endStatement(warnings: readonly string[], error: string | undefined): void;
  end(): void;
}

export type SeriesHeading = Partial<Heading>;
