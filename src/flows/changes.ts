import type { Series } from '../engine/catalog.ts';
import type { Range } from '../model/range.ts';
import { RangeSet } from './range-set.ts';
import type { Windows } from './windows.ts';

/** The rows that writes to one series have made stale. */
export class Written extends RangeSet {
  /** The bucket noted last. The next point nearly always falls into it, and then costs two comparisons. */
  from = 0;
  to = 0;
}

const newWritten = (): Written => new Written();

export interface Removal {
  /** As they were named then. */
  readonly series: readonly Series[];
  readonly rows: Range;
  /** Set when the points live on in these, under another name. */
  readonly movedTo?: readonly Series[];
}

/** What has happened to one measurement and has not reached the output yet. */
export class Changes {
  readonly written = new Map<number, Written>();
  readonly removals: Removal[] = [];
  /** No change, but they give the rows that could not be worked out while their input was only summaries. */
  readonly restores: Removal[] = [];
  /** The first stale row. */
  earliest = Infinity;
  /** Something has come since the last pass, as opposed to being left over from it. */
  isFresh = false;

  constructor(private readonly windows: Windows) {}

  of(id: number): Written {
    return this.written.getOrInsertComputed(id, newWritten);
  }

  notePoint(written: Written, time: number): void {
    const { grid, lookBack } = this.windows;
    written.from = grid.floor(time);
    written.to = grid.next(written.from);
    const bucket = { start: written.from, end: written.to };
    this.note(written, lookBack ? this.windows.rowsOf(bucket) : bucket);
  }

  note(written: Written, rows: Range): void {
    written.add(rows);
    if (rows.start < rows.end && rows.start < this.earliest) this.earliest = rows.start;
  }

  /** Takes back what a pass that failed had taken. */
  absorb({ written, removals, restores }: Changes): void {
    for (const [id, { ranges }] of written) for (const rows of ranges) this.note(this.of(id), rows);
    for (const removal of removals) this.removals.push(removal);
    for (const restore of restores) this.restores.push(restore);
    this.isFresh = true;
  }

  /** For all series together, which is what is stored. */
  summary(): { written: Range[]; removed: Range[] } {
    const all = new RangeSet();
    for (const { ranges } of this.written.values()) for (const rows of ranges) all.add(rows);
    return { written: all.ranges, removed: new RangeSet(this.removals.map(({ rows }) => rows)).ranges };
  }
}
