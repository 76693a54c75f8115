import { type Column, EMPTY_COLUMN, floats } from '../model/column.ts';
import { ByteReader, ByteWriter } from './packing/bytes.ts';
import { packNumbers, unpackNumbers } from './packing/numbers.ts';
import { packTexts, unpackTexts } from './packing/texts.ts';
import { packTimes, unpackTimes } from './packing/times.ts';
import { type Run, sameTimes } from './run.ts';

const section = new ByteWriter();
const body = new ByteWriter();

/** Writes a length and then what `write` writes, so that a reader can skip it. Sections do not nest. */
export function writeSection(writer: ByteWriter, write: (section: ByteWriter) => void): void {
  section.reset();
  write(section);
  writer.varint(section.length);
  writer.bytes(section.view());
}

export function skipSection(reader: ByteReader): void {
  const length = reader.varint();
  reader.at += length;
}

function packColumns(run: Run): Uint8Array {
  const timeLists: Float64Array[] = [];
  const columns = Array.from({ length: run.fieldCount }, (_, field) => {
    const { times, values } = run.column(field);
    const known = timeLists.findIndex((list) => sameTimes(list, times));
    return { values, timeList: values.length === 0 ? 0 : known < 0 ? timeLists.push(times) : known + 1 };
  });
  body.reset();
  for (const { values, timeList } of columns) {
    body.varint(2 * timeList + (values instanceof Float64Array ? 0 : 1));
    if (timeList)
      writeSection(body, (out) => (values instanceof Float64Array ? packNumbers(out, values) : packTexts(out, values)));
  }
  for (const times of timeLists) {
    writeSection(body, (out) => {
      out.varint(times.length);
      packTimes(out, times);
    });
  }
  return body.view();
}

export function writeRun(writer: ByteWriter, run: Run): void {
  const packed = run.packed ?? packColumns(run);
  writer.signedVarint(run.start);
  for (const number of [run.end - run.start, run.rowCount, run.weight, run.fieldCount, packed.length])
    writer.varint(number);
  writer.bytes(packed);
}

/** Fields mostly share their times and are read one after another, so the last list is kept. */
let lastTimes: { run?: Run; list: number; times: Float64Array } = { list: 0, times: EMPTY_COLUMN.times };

/** Holds only the packed bytes; a column decodes without its neighbours. */
export class PackedRun implements Run {
  readonly start: number;
  readonly end: number;
  readonly rowCount: number;
  readonly weight: number;
  readonly fieldCount: number;
  readonly packed: Uint8Array;

  constructor(reader: ByteReader) {
    this.start = reader.signedVarint();
    this.end = this.start + reader.varint();
    this.rowCount = reader.varint();
    this.weight = reader.varint();
    this.fieldCount = reader.varint();
    this.packed = reader.bytes(reader.varint());
  }

  column(field: number): Column {
    if (field >= this.fieldCount) return EMPTY_COLUMN;
    const reader = this.readerAt(field);
    const kind = reader.varint();
    if (kind < 2) return EMPTY_COLUMN;
    const times = this.times(kind >>> 1);
    reader.varint();
    if (kind & 1) return { times, values: unpackTexts(reader, times.length) };
    const values = floats(times.length);
    unpackNumbers(reader, values);
    return { times, values };
  }

  private readerAt(field: number): ByteReader {
    const reader = new ByteReader(this.packed);
    for (let skipped = 0; skipped < field; skipped++) if (reader.varint() >= 2) skipSection(reader);
    return reader;
  }

  private times(list: number): Float64Array {
    if (lastTimes.run === this && lastTimes.list === list) return lastTimes.times;
    const reader = this.readerAt(this.fieldCount);
    for (let skipped = 1; skipped < list; skipped++) skipSection(reader);
    reader.varint();
    const times = floats(reader.varint());
    unpackTimes(reader, times);
    lastTimes = { run: this, list, times };
    return times;
  }
}
