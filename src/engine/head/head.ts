import { ROW_HEADER } from '../../model/batch.ts';
import type { Block, Entry } from '../log/entry.ts';
import type { Slots } from '../series.ts';
import {
  type HeadContents,
  type PlacedEdit,
  returnSegment,
  type Segment,
  SEGMENT_WORDS,
  takeSegment,
} from './segment.ts';

/** What an entry costs besides its rows, so that many small ones bring on a fold too. */
const ENTRY_BYTES = 128;
const RECORD_BYTES = 256;

/** Where the head stood after an entry. */
interface Mark {
  readonly position: number;
  readonly address: number;
  /** Since the head was made. */
  readonly bytes: number;
  readonly rows: number;
  readonly at: number;
}

/** The entries past the checkpoint, in memory. */
export class Head implements HeadContents {
  readonly segments: Segment[] = [];
  readonly edits = new Map<number, PlacedEdit[]>();
  /** Address 0 means no row, so the first segment starts later. */
  base = SEGMENT_WORDS;
  start = SEGMENT_WORDS;
  lastRows: Float64Array = new Float64Array(0);
  /** By series id: the latest time among its rows, and the position of its last change. */
  private latestTimes: Float64Array = new Float64Array(0);
  private changedAt: Float64Array = new Float64Array(0);
  /** By series id: the earliest time among rows that came after `turnedAt`, and among those that came before. */
  private recentEarliest: Float64Array = new Float64Array(0);
  private olderEarliest: Float64Array = new Float64Array(0);
  private turnedAt = 0;
  private end = SEGMENT_WORDS;
  private folded: Mark;
  private marks: Mark[] = [];
  private slotIndexes = new Map<Slots, number>();

  constructor(checkpoint: number) {
    this.folded = { position: checkpoint, address: this.start, bytes: 0, rows: 0, at: 0 };
  }

  get bytes(): number {
    return this.newest.bytes - this.folded.bytes;
  }

  get rowCount(): number {
    return this.newest.rows - this.folded.rows;
  }

  /** When the first and the last entry here were written. */
  get span(): { readonly oldestAt: number; readonly newestAt: number } | undefined {
    return this.marks[0] && { oldestAt: this.marks[0].at, newestAt: this.newest.at };
  }

  private get newest(): Mark {
    return this.marks.at(-1) ?? this.folded;
  }

  touches(series: number): boolean {
    return series < this.changedAt.length && this.changedAt[series]! > this.folded.position;
  }

  startsAfter(series: number, time: number): boolean {
    return this.recentEarliest[series]! >= time && this.olderEarliest[series]! >= time;
  }

  touchedSeries(): number[] {
    const touched = [];
    for (let series = 0; series < this.changedAt.length; series++) if (this.touches(series)) touched.push(series);
    return touched;
  }

  add(position: number, entry: Entry): void {
    let { bytes, rows } = this.newest;
    bytes += ENTRY_BYTES + RECORD_BYTES * entry.records.length;
    for (const { series, edit } of entry.edits) {
      const placed = { ...edit, address: this.end, position };
      for (const id of series) {
        this.touch(id, position);
        this.edits.getOrInsertComputed(id, () => []).push(placed);
      }
      bytes += ENTRY_BYTES * series.length;
    }
    for (const block of entry.blocks) {
      for (let at = 0; at < block.layouts.length; at += 2) this.touch(block.layouts[at]!, position);
      for (let at = 0; at < block.rows.length;) at = this.copyRows(block, entry.slots, at);
      bytes += block.rows.byteLength;
      for (const text of block.texts) bytes += 32 + 2 * text.length;
      rows += block.rowCount;
    }
    this.marks.push({ position, address: this.end, bytes, rows, at: entry.at });
  }

  /** Forgets the entries up to `checkpoint`. Their memory stays as it is until `recycle`. */
  dropThrough(checkpoint: number): void {
    const count = checkpoint - this.folded.position;
    this.folded = this.marks[count - 1]!;
    this.marks = this.marks.slice(count);
    this.start = this.folded.address;
    if (checkpoint >= this.turnedAt) {
      [this.olderEarliest, this.recentEarliest] = [this.recentEarliest, this.olderEarliest.fill(Infinity)];
      this.turnedAt = this.newest.position;
    }
    for (const [series, edits] of this.edits) {
      const left = edits.filter((edit) => edit.position > checkpoint);
      if (left.length > 0) this.edits.set(series, left);
      else this.edits.delete(series);
    }
  }

  /** Only while no snapshot is in use. */
  recycle(): void {
    while (this.segments.length > 0 && (this.base + SEGMENT_WORDS <= this.start || this.start === this.end)) {
      returnSegment(this.segments.shift()!);
      this.base += SEGMENT_WORDS;
    }
    if (this.segments.length === 0) this.start = this.end = this.base;
  }

  /** Stays as it is while the head grows. */
  snapshot(): HeadContents {
    const edits = new Map(Array.from(this.edits, ([series, list]) => [series, [...list]]));
    return { segments: [...this.segments], base: this.base, start: this.start, lastRows: this.lastRows.slice(), edits };
  }

  private touch(series: number, position: number): void {
    if (series >= this.changedAt.length) {
      const grown = (array: Float64Array, filler = 0): Float64Array => {
        const larger = new Float64Array(2 * series + 16).fill(filler);
        larger.set(array);
        return larger;
      };
      [this.lastRows, this.latestTimes, this.changedAt] = [
        grown(this.lastRows),
        grown(this.latestTimes),
        grown(this.changedAt),
      ];
      [this.recentEarliest, this.olderEarliest] = [
        grown(this.recentEarliest, Infinity),
        grown(this.olderEarliest, Infinity),
      ];
    }
    this.changedAt[series] = position;
  }

  /** Copies rows from `at` until the block or the segment ends, and gives where it stopped. */
  private copyRows({ layouts, rows, texts }: Block, slotsOfEntry: readonly Slots[], at: number): number {
    if (this.end === this.base + this.segments.length * SEGMENT_WORDS) {
      this.segments.push(takeSegment());
      this.slotIndexes = new Map();
    }
    const { lastRows, latestTimes, recentEarliest, start } = this;
    const segment = this.segments.at(-1)!;
    const { floats, integers } = segment;
    const segmentAddress = this.base + (this.segments.length - 1) * SEGMENT_WORDS;
    let word = (this.end - segmentAddress) | 0;
    let [slotsAt, slotsIndex, width] = [-1, 0, 0];
    let textPlaces: readonly number[] = [];
    while (at < rows.length) {
      const layout = 2 * (rows[at + 1]! | 0);
      if (layouts[layout + 1] !== slotsAt) {
        const slots = slotsOfEntry[(slotsAt = layouts[layout + 1]!)]!;
        slotsIndex = this.slotIndexes.getOrInsert(slots, segment.slots.length);
        segment.slots[slotsIndex] = slots;
        width = ROW_HEADER + slots.fields.length;
        textPlaces = slots.texts;
      }
      if (word + width > SEGMENT_WORDS) {
        this.end = segmentAddress + SEGMENT_WORDS;
        break;
      }
      const series = layouts[layout]!;
      const time = rows[at]!;
      const previous = lastRows[series]!;
      const isLatest = previous < start || time >= latestTimes[series]!;
      if (isLatest) latestTimes[series] = time;
      if (time < recentEarliest[series]!) recentEarliest[series] = time;
      lastRows[series] = segmentAddress + word;
      floats[word] = time;
      integers[2 * word + 2] = previous < start ? 0 : segmentAddress + word - previous;
      integers[2 * word + 3] = 2 * slotsIndex + (isLatest ? 1 : 0);
      for (let n = ROW_HEADER; n < width; n++) floats[word + n] = rows[at + n]!;
      for (let n = 0; n < textPlaces.length; n++) {
        const place = word + ROW_HEADER + textPlaces[n]!;
        floats[place] = segment.texts.push(texts[floats[place]!]!) - 1;
      }
      word += width;
      at += width;
      this.end = segmentAddress + word;
    }
    return at;
  }
}
