import { floats } from '../model/column.ts';
import type { Cell } from '../rollup/run-view.ts';
import { Stat, type Summaries } from '../rollup/summaries.ts';
import { type Period, SCALES } from '../time/calendar.ts';
import { MS } from '../time/units.ts';
import { readDeflatedJson, writeDeflatedJson } from './envelope.ts';
import { skipSection, writeSection } from './packed-run.ts';
import { ByteReader, type ByteWriter } from './packing/bytes.ts';
import { packNumbers, unpackNumbers } from './packing/numbers.ts';
import { packTexts, unpackTexts } from './packing/texts.ts';
import { SHORT_FORMS, type ShortForm } from './short-forms.ts';
import { readStatColumn, readTextPairs, STORED_STATS, type StoredStat, summariesFrom } from './stat-columns.ts';
import { EMPTY_TABLE, type Table } from './table.ts';

const HAS_STATS = 1;
const HAS_TEXTS = 2;
const HAS_MEDIANS = 4;

/** The stats of so few rows are written plainly, which takes a tenth of the time and about as much space. */
const MAX_PLAIN_ROWS = 2;

export function readColumn(reader: ByteReader, count: number): Float64Array {
  const values = floats(count);
  unpackNumbers(reader, values);
  return values;
}

/** Periods mostly touch and have one length, so each is written as its difference from that. */
export function writePeriods(writer: ByteWriter, periods: readonly Period[]): void {
  writer.varint(periods.length);
  let [lastEnd, lastLength] = [0, 0];
  for (const { scale, start, end } of periods) {
    writer.u8(SCALES.indexOf(scale));
    writer.signedVarint((start - lastEnd) / MS);
    writer.signedVarint((end - start - lastLength) / MS);
    [lastEnd, lastLength] = [end, end - start];
  }
}

export function readPeriods(reader: ByteReader): Period[] {
  const periods: Period[] = [];
  for (let count = reader.varint(), end = 0, length = 0; count > 0; count--) {
    const scale = SCALES[reader.u8()]!;
    const start = end + reader.signedVarint() * MS;
    length += reader.signedVarint() * MS;
    periods.push({ scale, start, end: (end = start + length) });
  }
  return periods;
}

function writePlain(writer: ByteWriter, column: Float64Array): void {
  for (let row = 0; row < column.length; row++) {
    const value = column[row]!;
    const isSmallWhole = Number.isInteger(value) && value < 2 ** 48 && (value > 0 || Object.is(value, 0));
    writer.varint(isSmallWhole ? value + 1 : 0);
    if (!isSmallWhole) writer.float64(value);
  }
}

function readPlain(reader: ByteReader, column: Float64Array): Float64Array {
  for (let row = 0; row < column.length; row++) {
    const whole = reader.varint();
    column[row] = whole === 0 ? reader.float64() : whole - 1;
  }
  return column;
}

/** The column in a short form, if every value comes back from it bit for bit. Rows that count nothing stay 0. */
function shortened(column: Float64Array, form: ShortForm, stats: Summaries): Float64Array | undefined {
  const short = floats(column.length);
  for (let row = 0; row < column.length; row++) {
    if (stats.get(row, Stat.Count) === 0) continue;
    short[row] = form.shorten(column[row]!, stats, row);
    if (!Object.is(form.restore(short[row]!, stats, row), column[row])) return undefined;
  }
  return short;
}

function writeStat(writer: ByteWriter, stats: Summaries, stored: StoredStat, column: Float64Array): void {
  readStatColumn(stats, stored, column);
  if (column.length <= MAX_PLAIN_ROWS) return writePlain(writer, column);
  const form = SHORT_FORMS.get(stored.stat);
  const short = form && shortened(column, form, stats);
  if (form) writer.u8(short ? 1 : 0);
  packNumbers(writer, short ?? column);
}

function readStat(reader: ByteReader, soFar: Summaries, { stat }: StoredStat, column: Float64Array): Float64Array {
  if (column.length <= MAX_PLAIN_ROWS) return readPlain(reader, column);
  const form = SHORT_FORMS.get(stat);
  const isShort = form && reader.u8() === 1;
  unpackNumbers(reader, column);
  for (let row = 0; isShort && row < column.length; row++) {
    if (soFar.get(row, Stat.Count) > 0) column[row] = form.restore(column[row]!, soFar, row);
  }
  return column;
}

export function writeTable(writer: ByteWriter, table: Table): void {
  writePeriods(writer, table.periods);
  if (table.periods.length === 0) return;
  const column = floats(table.periods.length);
  writer.varint(table.fieldCount);
  for (let field = 0; field < table.fieldCount; field++) {
    const stats = table.stats(field);
    const texts = stats && readTextPairs(stats);
    const medians = table.medians(field);
    writeSection(writer, (out) => {
      out.u8((stats ? HAS_STATS : 0) | (texts ? HAS_TEXTS : 0) | (medians ? HAS_MEDIANS : 0));
      if (medians) packNumbers(out, medians);
      if (stats) for (const stored of STORED_STATS) writeStat(out, stats, stored, column);
      if (texts) packTexts(out, texts);
    });
  }
  writeSection(writer, (out) => table.views.size > 0 && writeDeflatedJson(out, [...table.views]));
}

/** Decodes a field only when it is asked for. */
class PackedTable implements Table {
  readonly fieldCount: number;
  private readonly sections: Uint8Array;
  private cells: Table['views'] | undefined = undefined;

  constructor(
    readonly periods: readonly Period[],
    reader: ByteReader,
  ) {
    this.fieldCount = reader.varint();
    const start = reader.at;
    for (let section = 0; section <= this.fieldCount; section++) skipSection(reader);
    const length = reader.at - start;
    reader.at = start;
    this.sections = reader.bytes(length);
  }

  get views(): Table['views'] {
    if (this.cells) return this.cells;
    const reader = this.readerAt(this.fieldCount);
    return (this.cells = reader.varint() ? new Map(readDeflatedJson(reader) as [string, Cell[]][]) : EMPTY_TABLE.views);
  }

  stats(field: number): Summaries | undefined {
    const { reader, flags } = this.open(field);
    if (!(flags & HAS_STATS)) return undefined;
    const column = floats(this.periods.length);
    if (flags & HAS_MEDIANS) unpackNumbers(reader, column);
    const summaries = summariesFrom(this.periods, (stored, soFar) => readStat(reader, soFar, stored, column));
    if (flags & HAS_TEXTS) summaries.texts = unpackTexts(reader, 2 * this.periods.length);
    return summaries;
  }

  medians(field: number): Float64Array | undefined {
    const { reader, flags } = this.open(field);
    return flags & HAS_MEDIANS ? readColumn(reader, this.periods.length) : undefined;
  }

  private readerAt(section: number): ByteReader {
    const reader = new ByteReader(this.sections);
    for (let skipped = 0; skipped < section; skipped++) skipSection(reader);
    return reader;
  }

  private open(field: number): { reader: ByteReader; flags: number } {
    const reader = this.readerAt(Math.min(field, this.fieldCount));
    reader.varint();
    return { reader, flags: field < this.fieldCount ? reader.u8() : 0 };
  }
}

export function readTable(reader: ByteReader): Table {
  const periods = readPeriods(reader);
  return periods.length ? new PackedTable(periods, reader) : EMPTY_TABLE;
}
