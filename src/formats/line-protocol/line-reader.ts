// The hot loop: one line of the window into one row, with no string made for a name that was seen before.
import { ROW_HEADER, type Layout } from '../../model/batch.ts';
import { LIMITS } from '../../model/limits.ts';
import { checkSeriesPerWrite } from '../series-per-write.ts';
import { sameBytes, SHARED, skipVisibleWords } from './memory.ts';
import { NameCache, type FieldEntry, type LayoutEntry, type SeriesEntry } from './name-cache.ts';
import { FAILED, Scanner, type Precision } from './scanner.ts';
import * as syntax from './syntax.ts';

const { COMMA, EQUALS, NEWLINE, RETURN, SPACE, nameEnd, skipBlanks } = syntax;
const { BYTES, ROWS } = SHARED;

const names = new NameCache();
let batchCount = 0;

function isLineEnd(at: number): boolean {
  return BYTES[at] === NEWLINE || (BYTES[at] === RETURN && BYTES[at + 1] === NEWLINE);
}

function pickValues(picks: readonly number[], firstSlot: number): void {
  const values = picks.map((place) => ROWS[firstSlot + place]!);
  ROWS.set(values, firstSlot);
}

/** Reads the lines of one batch. */
export class LineReader extends Scanner {
  readonly layouts: Layout[] = [];
  /** How much of ROWS is filled. */
  used = 0;
  /** What the time of the last row had below a microsecond. */
  rowNanos = 0;
  private readonly batch = ++batchCount;
  private lastField: FieldEntry | undefined;

  constructor(
    precision: Precision,
    private readonly now: number,
  ) {
    super(precision);
  }

  /** Adds the point at `start` to ROWS and gives the position of its newline, or FAILED, also if that lies past `furthest`. */
  point(start: number, furthest: number): number {
    const series = this.series(start);
    if (!series) return FAILED;
    let at = this.fields(series, skipBlanks(BYTES, start + series.length));
    if (at === FAILED) return FAILED;

    if (BYTES[at] === SPACE) at = skipBlanks(BYTES, at + 1);
    else if (!isLineEnd(at)) return this.fail('invalid field format');
    const hasTime = !isLineEnd(at);
    at = hasTime ? this.timestamp(at) : BYTES[at] === RETURN ? at + 1 : at;
    if (at === FAILED || at > furthest) return FAILED;

    const entry =
      series.lastLayout?.lastField === this.lastField ? series.lastLayout! : names.layout(series, this.lastField!);
    if (typeof entry === 'string') return this.fail(entry);
    this.addRow(entry, hasTime ? this.time : this.now);
    this.rowNanos = hasTime ? this.nanos : 0;
    return at;
  }

  private series(start: number): SeriesEntry | undefined {
    names.makeRoom();
    const previous = names.lastSeries;
    let series = previous?.next;
    if (!series || !sameBytes(start, series.at, series.length)) {
      const end = nameEnd(BYTES, skipVisibleWords(start), SPACE);
      if (BYTES[end] !== SPACE) return void this.fail('missing fields');
      series = names.series(start, end + 1);
      if (previous) previous.next = series;
    }
    names.lastSeries = series;
    return typeof series.name === 'string' ? void this.fail(series.name) : series;
  }

  private fields(series: SeriesEntry, at: number): number {
    const firstSlot = this.used + ROW_HEADER;
    let before: FieldEntry | undefined;
    let guess = series.firstField;
    for (let slot = firstSlot; slot - firstSlot < LIMITS.fieldsPerSeries; slot++, at++) {
      const keyStart = (this.keyStart = at);
      if (guess && !sameBytes(at, guess.at, guess.length)) guess = undefined;
      const valueStart = guess ? at + guess.length : this.fieldKey(at);
      if (valueStart === FAILED) return FAILED;
      at = this.value(valueStart, slot);
      if (at === FAILED) return FAILED;

      if (!guess || guess.type !== this.type) {
        guess = names.field(before, keyStart, valueStart, this.type);
        if (before) before.next = guess;
        else series.firstField = guess;
      }
      if (BYTES[at] !== COMMA) {
        this.lastField = guess;
        return at;
      }
      before = guess;
      guess = guess.next;
    }
    return this.fail(`the line has more fields than the limit of ${LIMITS.fieldsPerSeries}`);
  }

  private fieldKey(start: number): number {
    const end = nameEnd(BYTES, start, EQUALS);
    if (BYTES[end] !== EQUALS) return this.fail('invalid field format');
    return end === start ? this.fail('missing field key') : end + 1;
  }

  private addRow(entry: LayoutEntry, time: number): void {
    if (entry.batch !== this.batch) {
      entry.batch = this.batch;
      entry.index = this.layouts.push(entry.layout) - 1;
      checkSeriesPerWrite(this.layouts.length);
    }
    const firstSlot = this.used + ROW_HEADER;
    if (entry.picks) pickValues(entry.picks, firstSlot);
    ROWS[this.used] = time;
    ROWS[this.used + 1] = entry.index;
    this.used = firstSlot + entry.layout.shape.fields.length;
  }
}
