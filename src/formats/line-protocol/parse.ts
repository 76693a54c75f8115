import type { Batch } from '../../model/batch.ts';
import { floats, joinFloats, lowerBound } from '../../model/column.ts';
import { LIMITS } from '../../model/limits.ts';
import { CLASH_REASON, findClashes } from '../clashes.ts';
import { LineReader } from './line-reader.ts';
import { fillWindow, SHARED } from './memory.ts';
import { FAILED, type Precision } from './scanner.ts';
import { HASH, lineEnd, NEWLINE, RETURN, skipIndent } from './syntax.ts';

export { parseSeriesKey } from './names.ts';
export type { Precision } from './scanner.ts';
export { wholeLinesLength } from './syntax.ts';

const { BYTES, ROWS } = SHARED;

const MAX_ERRORS = 100;
const MAX_QUOTED_BYTES = 1024;
const TOO_LONG = `the line is past the limit of ${LIMITS.lineBytes} bytes, or a string in it lacks its closing quote`;

export interface ParseOptions {
  readonly precision: Precision;
  /** The time of lines without one, in microseconds. */
  readonly now: number;
}

export interface LineError {
  /** From 1. Blank lines, comments and newlines inside strings count, as they do in an editor. */
  readonly line: number;
  /** Cut short if it is long. */
  readonly text: string;
  readonly reason: string;
}

export interface ParsedLines {
  /** The good lines. */
  readonly batch: Batch;
  /** The first hundred of the `errorCount` bad ones. */
  readonly errors: LineError[];
  readonly errorCount: number;
  readonly lineOf: (row: number) => number;
}

/** One pass over a body. Positions without a prefix are in the window, which starts at `offset` in the body. */
class Pass {
  readonly errors: LineError[] = [];
  errorCount = 0;
  /** By row, what times had below a microsecond; empty while none had any. */
  readonly nanos: number[] = [];
  /** From each of these rows on, a row's line is its index plus the shift. */
  readonly shiftRows: number[] = [];
  readonly shifts: number[] = [];
  private shift = 0;
  private line = 1;
  private rowCount = 0;
  private offset = 0;
  private readonly reader: LineReader;

  constructor(
    private readonly body: Buffer,
    { precision, now }: ParseOptions,
    private readonly clashingLines?: ReadonlySet<number>,
  ) {
    this.reader = new LineReader(precision, now);
  }

  read(): Batch {
    const { body, reader } = this;
    const parts: Float64Array[] = [];
    while (this.offset < body.length) {
      const size = fillWindow(body, this.offset);
      reader.enterWindow(size);
      reader.used = 0;
      this.offset += this.readWindow(this.offset + size === body.length ? size : size - LIMITS.lineBytes - 4);
      parts.push(copyRows(reader.used));
    }
    const rows = parts.length === 1 ? parts[0]! : joinFloats(parts);
    return { layouts: reader.layouts, rows, rowCount: this.rowCount, texts: reader.texts };
  }

  /** Reads the lines that start before `stop`, and gives the start of the next. */
  private readWindow(stop: number): number {
    const { reader } = this;
    let at = 0;
    while (at < stop) {
      const textCount = reader.texts.length;
      const first = skipIndent(BYTES, at);
      const byte = BYTES[first];
      if (byte === HASH || byte === NEWLINE || (byte === RETURN && BYTES[first + 1] === NEWLINE)) {
        at = this.skipLine(at, undefined);
      } else if (this.clashingLines?.has(this.line)) {
        at = this.skipLine(at, CLASH_REASON);
      } else {
        const end = reader.point(first, at + LIMITS.lineBytes);
        if (end === FAILED) {
          reader.texts.length = textCount;
          at = this.skipLine(at, reader.reason);
        } else {
          this.noteRow();
          this.line += reader.texts.length > textCount ? countLines(BYTES, at, end) : 1;
          at = end + 1;
        }
      }
    }
    return at;
  }

  private noteRow(): void {
    const row = this.rowCount++;
    if (this.line - row !== this.shift) {
      this.shiftRows.push(row);
      this.shifts.push((this.shift = this.line - row));
    }
    if (this.reader.rowNanos === 0) return;
    while (this.nanos.length < row) this.nanos.push(0);
    this.nanos.push(this.reader.rowNanos);
  }

  /** Works on the body, since a line that is too long goes on past the window. */
  private skipLine(at: number, reason: string | undefined): number {
    const bodyStart = this.offset + at;
    const bodyEnd = lineEnd(this.body, bodyStart);
    if (bodyEnd - bodyStart > LIMITS.lineBytes) reason = TOO_LONG;
    if (reason !== undefined && this.errorCount++ < MAX_ERRORS) {
      const quotedEnd = Math.min(bodyEnd, bodyStart + MAX_QUOTED_BYTES);
      const text = this.body.toString('utf8', bodyStart, quotedEnd).trim() + (quotedEnd < bodyEnd ? '…' : '');
      this.errors.push({ line: this.line, text, reason });
    }
    this.line += countLines(this.body, bodyStart, bodyEnd);
    return bodyEnd + 1 - this.offset;
  }
}

function countLines(bytes: Buffer, at: number, end: number): number {
  let lines = 1;
  for (; at < end; at++) if (bytes[at] === NEWLINE) lines++;
  return lines;
}

/** A loop copies a few values sooner than a view of them can be made. */
function copyRows(length: number): Float64Array {
  if (length > 64) return ROWS.slice(0, length);
  const rows = floats(length);
  for (let n = 0; n < length; n++) rows[n] = ROWS[n]!;
  return rows;
}

function lineFinder({ shiftRows, shifts }: Pass): (row: number) => number {
  return (row) => row + shifts[lowerBound(shiftRows, row + 1) - 1]!;
}

/** Parses InfluxDB's line protocol. Bad lines are reported and the others kept. Nothing refers to `body` afterwards. */
export function parseLines(body: Buffer, options: ParseOptions): ParsedLines {
  let pass = new Pass(body, options);
  let batch = pass.read();
  const clashes = pass.nanos.length > 0 ? findClashes(batch, pass.nanos) : undefined;
  if (clashes?.length) {
    // Rare enough that reading the body again is simpler than taking rows out.
    pass = new Pass(body, options, new Set(clashes.map(lineFinder(pass))));
    batch = pass.read();
  }
  return { batch, errors: pass.errors, errorCount: pass.errorCount, lineOf: lineFinder(pass) };
}
