import type { Piece, Table } from '../table.ts';
import { NUMBER_BYTES, writeNumber } from './digits.ts';
import type { Output } from './output.ts';
import { epochUnit, timePrinter } from './times.ts';

const [OPEN, CLOSE, COMMA] = [0x5b, 0x5d, 0x2c];
/** A quoted time with nanoseconds and an offset. */
const TIME_BYTES = 40;
/** Series share their buckets, so the text of this many leading rows' times is kept from one to the next. */
const REMEMBERED_TIMES = 4096;

function writeAscii(bytes: Buffer, at: number, text: string): number {
  for (let n = 0; n < text.length; n++) bytes[at++] = text.charCodeAt(n);
  return at;
}

/** Prints the rows of one table as JSON lists. */
export class RowPrinter {
  private readonly isBoolean: readonly boolean[];
  private readonly unit: number | undefined;
  private readonly printTime: (time: number) => string;
  private readonly knownTimes: number[] = [];
  private readonly knownTexts: string[] = [];

  constructor(
    private readonly output: Output,
    table: Table,
    epoch: string | undefined,
  ) {
    this.isBoolean = table.columns.map(({ type }) => type === 'boolean');
    this.unit = table.fineStart ? undefined : epochUnit(epoch);
    this.printTime = timePrinter(table, epoch);
  }

  /** JSON has no infinities, so they are null like any other result that is not a number. */
  print({ times, columns }: Piece, from: number, to: number): void {
    const { output, isBoolean, unit } = this;
    const rowBytes = TIME_BYTES + columns.length * (NUMBER_BYTES + 1);
    let { bytes, length: at } = output;
    for (let row = from; row < to; row++) {
      if (at + rowBytes > bytes.length) {
        output.length = at;
        bytes = output.reserve(rowBytes * (1 + ((to - row) >> 1)));
      }
      if (row > from) bytes[at++] = COMMA;
      bytes[at++] = OPEN;
      const time = times[row]!;
      at = unit ? writeNumber(bytes, at, Math.trunc(time / unit) + 0) : writeAscii(bytes, at, this.timeText(time, row));
      for (let n = 0; n < columns.length; n++) {
        bytes[at++] = COMMA;
        const value = columns[n]![row];
        if (typeof value === 'string') {
          output.length = at;
          output.text(JSON.stringify(value));
          bytes = output.reserve(rowBytes);
          at = output.length;
        } else if (!Number.isFinite(value)) at = writeAscii(bytes, at, 'null');
        else at = isBoolean[n] ? writeAscii(bytes, at, value ? 'true' : 'false') : writeNumber(bytes, at, value!);
      }
      bytes[at++] = CLOSE;
    }
    output.length = at;
  }

  private timeText(time: number, row: number): string {
    if (this.knownTimes[row] === time) return this.knownTexts[row]!;
    const text = this.printTime(time);
    if (row < REMEMBERED_TIMES) [this.knownTimes[row], this.knownTexts[row]] = [time, text];
    return text;
  }
}
