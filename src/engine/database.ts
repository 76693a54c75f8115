import { type Batch, ROW_HEADER } from '../model/batch.ts';
import { messageOf, NotFoundError, quote, UnavailableError } from '../model/errors.ts';
import type { Calendar } from '../time/calendar.ts';
import type { Clock } from '../time/units.ts';
import type { Catalog } from './catalog.ts';
import { readState } from './checkpoint.ts';
import { fullName, type Listing } from './database-list.ts';
import { Folder } from './fold/folder.ts';
import { Follower, loadReplica, type LogSource } from './follower.ts';
import type { Host } from './host.ts';
import { AppliedEntry } from './log/applied-entry.ts';
import type { Entry } from './log/entry.ts';
import type { Log } from './log/log.ts';
import { readAtOnePosition } from './read/read.ts';
import type { Reader } from './read/reader.ts';
import type { DayChange, Replica } from './replica.ts';
import type { Change } from './write/change.ts';
import { type WriteResult, Writer } from './write/writer.ts';

export type { AppliedEntry } from './log/applied-entry.ts';
export type { Change } from './write/change.ts';

/** One database: its log, what is in memory of it, and its documents. */
export class Database {
  readonly id: number;
  readonly clock: Clock;
  /** It is no longer listed, and takes no more changes. */
  dropped = false;
  private readonly follower: Follower;
  private readonly folder: Folder;
  private readonly writer: Writer;
  private readonly listeners = new Set<(entry: AppliedEntry) => void>();
  private background: Promise<void> | undefined = undefined;
  private isClosed = false;

  private constructor(
    private readonly host: Host,
    public listing: Listing,
    private readonly source: LogSource,
    replica: Replica,
  ) {
    ({ clock: this.clock } = host);
    this.id = listing.id;
    this.follower = new Follower(source, replica, (entry) => this.applied(entry));
    this.folder = new Folder(host, this.id, source.log, this.follower, () => !this.dropped);
    this.writer = new Writer(this.follower, host, () => (this.folder.isFull ? this.waitForRoom() : undefined));
  }

  static async open(host: Host, listing: Listing, log: Log): Promise<Database> {
    const source = { store: host.store, log, database: listing.id, zone: listing.zone };
    return new Database(host, listing, source, await loadReplica(source));
  }

  /** `db` for the default retention policy, otherwise `db/rp`. */
  get name(): string {
    return fullName(this.listing);
  }

  get base(): string {
    return this.listing.base;
  }

  get policy(): string {
    return this.listing.policy;
  }

  get isDefault(): boolean {
    return this.listing.isDefault;
  }

  get calendar(): Calendar {
    return this.follower.replica.calendar;
  }

  get catalog(): Catalog {
    return this.follower.replica.catalog;
  }

  get position(): number {
    return this.follower.replica.position;
  }

  get checkpoint(): number {
    return this.follower.replica.checkpoint;
  }

  get headBytes(): number {
    return this.follower.replica.head.bytes;
  }

  /** When the oldest entry that is not yet folded was written. */
  get unfoldedSince(): number | undefined {
    return this.follower.replica.head.span?.oldestAt;
  }

  records<T>(table: string): ReadonlyMap<string, T> {
    return this.follower.replica.records.table(table);
  }

  /** Changes whenever that table does. */
  revision(table: string): number {
    return this.follower.replica.records.revision(table);
  }

  /** The last write or delete in each day that has had data, by the day's start. */
  changedDays(): ReadonlyMap<string, DayChange> {
    return this.follower.replica.days;
  }

  /** Durable when it resolves. All or nothing unless `partial`. */
  async write(batch: Batch, options?: { partial?: boolean }): Promise<WriteResult> {
    this.checkOpen();
    const result = await this.writer.write(batch, options?.partial ?? false);
    const stored = batch.rowCount - result.refused.length;
    this.host.counters.pointsWritten += stored;
    if (stored > 0)
      this.host.counters.valuesWritten += Math.round((batch.rows.length / batch.rowCount - ROW_HEADER) * stored);
    return result;
  }

  /** Logs one change and gives its position. `prepare` sees the state just before it, and runs again after a lost race. */
  async commit(prepare: () => Change | undefined): Promise<number> {
    this.checkOpen();
    await this.catchUp();
    return (await this.writer.commit(prepare)).position;
  }

  /** `work` sees one position. It must change nothing, since it runs again until all that it asks for has been loaded. */
  read<T>(work: (reader: Reader) => T): Promise<T> {
    return readAtOnePosition(this.host, this.id, this.follower, work);
  }

  /** Afterwards everything written so far is in documents. */
  fold(): Promise<void> {
    return this.folder.fold();
  }

  async catchUp(): Promise<void> {
    if (this.host.store.shared) await this.follower.catchUp();
  }

  /** Hears of each entry as it is applied. An instance that has to reload skips some, which shows in their positions. */
  onEntry(listener: (entry: AppliedEntry) => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  /** The entries up to the present position. The log keeps them while a record in the `holds` table is at or below `position`. */
  async *entriesAfter(position: number): AsyncGenerator<AppliedEntry> {
    for await (const entry of this.rawEntriesAfter(position)) yield new AppliedEntry(++position, entry, this.catalog);
  }

  async *rawEntriesAfter(position: number): AsyncGenerator<Entry> {
    const last = this.position;
    const gone = (): Error =>
      new UnavailableError('log_trimmed', `The log of ${quote(this.name)} no longer has entry ${position + 1}.`);
    if (position >= last) return;
    if ((await readState(this.host.store, this.id)).floor > position) throw gone();
    for await (const entry of this.source.log.readFrom(position + 1)) {
      yield entry;
      if (++position === last) return;
    }
    throw gone();
  }

  /** Catches up, and folds and trims if that is due. */
  async upkeep(mustFold: boolean): Promise<void> {
    await this.catchUp();
    this.folder.recycle();
    // A long fold would outlast its lease.
    if (this.background) await this.host.leases.hold(this.leaseName);
    if (mustFold || this.folder.isDue) this.inBackground(() => this.folder.fold());
    else if (this.checkpoint > 0) this.inBackground(() => this.folder.trim());
  }

  /** Waits for the writes under way. A fold may be cut short: the next one repeats it. */
  async close(): Promise<void> {
    this.isClosed = true;
    await this.writer.drained();
    await this.source.log.close?.();
    this.follower.replica.forgetTrees();
  }

  /** Resolves once no fold or trim is running in the background. */
  async settled(): Promise<void> {
    await this.background;
  }

  private get leaseName(): string {
    return `fold ${this.id}`;
  }

  private checkOpen(): void {
    if (this.dropped) throw new NotFoundError('unknown_database', `The database ${quote(this.name)} has been dropped.`);
    if (this.isClosed) throw new UnavailableError('stopping', 'The service is stopping. Send again when it is back.');
  }

  private applied(entry: Entry): void {
    if (this.listeners.size > 0) {
      const applied = new AppliedEntry(this.position, entry, this.catalog);
      for (const listener of this.listeners) {
        try {
          listener(applied);
        } catch (error) {
          this.host.report(`Following ${this.name}`, error);
        }
      }
    }
    this.folder.recycle();
    if (this.folder.isLarge && !this.folder.current) this.inBackground(() => this.folder.fold());
  }

  private inBackground(work: () => Promise<void>): void {
    if (this.isClosed) return;
    this.background ??= this.host.leases
      .hold(this.leaseName)
      .then((isOwner) => (isOwner ? work() : undefined))
      .catch((error: unknown) => (this.isClosed ? undefined : this.host.report(`Folding ${this.name}`, error)))
      .finally(() => (this.background = undefined));
  }

  /** Joins the fold under way, or starts one even without the lease, whose owner may be gone. */
  private async waitForRoom(): Promise<void> {
    let timer: NodeJS.Timeout | undefined;
    const timeout = new Promise(
      (_, reject) => (timer = setTimeout(reject, this.host.tuning.writeWaitMs, 'it takes too long')),
    );
    try {
      await Promise.race([this.folder.current ?? this.folder.fold(), timeout]);
    } catch (error) {
      throw new UnavailableError(
        'busy',
        `Too many points are waiting to be folded (${messageOf(error)}). Send again shortly.`,
      );
    } finally {
      clearTimeout(timer);
    }
  }
}
