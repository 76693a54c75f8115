import { Calendar } from '../time/calendar.ts';
import { Zone } from '../time/zone.ts';
import { Catalog } from './catalog.ts';
import { Head } from './head/head.ts';
import type { Entry } from './log/entry.ts';
import type { Tree } from './read/tree.ts';
import { DAYS_TABLE, type Page, type RecordChange, Records, SERIES_TABLE, SETTINGS_TABLE } from './records.ts';
import { Series, type SeriesRecord } from './series.ts';

export interface DayChange {
  readonly position: number;
  readonly at: number;
}

/** What one instance knows of a database at one position of its log. */
export class Replica {
  readonly records = new Records();
  readonly head: Head;
  /** The documents that have been read, by series id. */
  readonly trees = new Map<number, Tree>();
  position: number;
  private indexed: Catalog | undefined = undefined;
  private zoneCalendar: Calendar;

  constructor(
    private readonly firstZone: string,
    public checkpoint: number,
    pages: readonly Page[],
  ) {
    this.position = checkpoint;
    this.head = new Head(checkpoint);
    this.zoneCalendar = new Calendar(Zone.named(firstZone));
    for (const { table, records } of pages) for (const [key, value] of records) this.set([table, key, value], 0);
  }

  /** Built on first use: pages may be ahead of the checkpoint, so the records agree only once the log is replayed. */
  get catalog(): Catalog {
    if (this.indexed) return this.indexed;
    this.indexed = new Catalog();
    for (const series of this.records.table<Series>(SERIES_TABLE).values()) this.indexed.set(series.id, series);
    return this.indexed;
  }

  get calendar(): Calendar {
    return this.zoneCalendar;
  }

  get lastSeriesId(): number {
    return this.records.table<number>(SETTINGS_TABLE).get('lastSeriesId') ?? 0;
  }

  get days(): ReadonlyMap<string, DayChange> {
    return this.records.table<DayChange>(DAYS_TABLE);
  }

  /** Takes in the entry that follows `position`. */
  apply(entry: Entry): void {
    const position = ++this.position;
    for (const change of entry.records) this.set(change, position);
    for (const day of entry.days)
      this.set([DAYS_TABLE, String(day), { position, at: entry.at } satisfies DayChange], position);
    this.head.add(position, entry);
  }

  /** Learns that the documents reflect the log up to `checkpoint`. */
  advance(checkpoint: number): void {
    checkpoint = Math.min(checkpoint, this.position);
    if (checkpoint <= this.checkpoint) return;
    // These were read while the head made up for what they lacked.
    for (const [series, tree] of this.trees) if (this.head.touches(series)) tree.forget();
    this.head.dropThrough(checkpoint);
    this.checkpoint = checkpoint;
  }

  forgetTrees(): void {
    for (const tree of this.trees.values()) tree.forget();
  }

  private set(change: RecordChange, position: number): void {
    const [table, key, value] = change;
    if (table === SERIES_TABLE) {
      const series = value === null ? undefined : Series.from(Number(key), value as SeriesRecord);
      this.indexed?.set(Number(key), series);
      change = [table, key, series ?? null];
    } else if (table === SETTINGS_TABLE && key === 'zone') {
      this.zoneCalendar = new Calendar(Zone.named((value as string | null) ?? this.firstZone));
    }
    this.records.apply(change, position);
  }
}
