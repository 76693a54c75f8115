import { decodeDocument, encodeDocument } from '../documents/codec.ts';
import { ROOT_PERIOD } from '../documents/document.ts';
import { decodePlain } from '../documents/envelope.ts';
import { periodKey } from '../documents/keys.ts';
import { ConflictError, quote } from '../model/errors.ts';
import { LIMITS } from '../model/limits.ts';
import type { Store } from '../store/store.ts';
import { Zone } from '../time/zone.ts';
import { raiseState, writePages } from './checkpoint.ts';
import { mapInLanes } from './concurrency.ts';
import { type DatabaseList, fullName, type Listing } from './database-list.ts';
import type { Engine } from './engine.ts';
import { decodeEntry } from './log/entry.ts';
import type { Log } from './log/log.ts';
import { writeOver } from './plain-documents.ts';
import { type Page, SERIES_TABLE } from './records.ts';
import type { SeriesRecord } from './series.ts';
import { badBackup, decodeFrames, type Frame, type Header } from './snapshot-frames.ts';
import { isBackupHold } from './snapshot.ts';

/** Documents are written this many at a time, so that they share their syncs. */
const LANES = 64;

/** Stores one database's frames under an id that is not listed yet. */
class Filler {
  private readonly pages = new Map<string, Page>();
  private readonly series = new Map<number, SeriesRecord>();
  private readonly documents = new Map<string, Uint8Array>();
  private hasState = false;
  private position: number;

  constructor(
    private readonly store: Store,
    private readonly database: number,
    readonly log: Log,
    private readonly start: Extract<Header, { type: 'database' }>,
  ) {
    this.position = start.floor;
  }

  async take({ header, body }: Required<Frame>): Promise<void> {
    const { store, database } = this;
    if (header.type === 'page') {
      const page = decodePlain(header.name, body, 'packed') as Page;
      this.pages.set(header.name, { ...page, records: page.records.filter(([key]) => !isBackupHold(page.table, key)) });
      if (page.table === SERIES_TABLE)
        for (const [id, record] of page.records) this.series.set(+id, record as SeriesRecord);
    } else if (header.type === 'document') {
      const key = periodKey(database, header.series, header.period ?? ROOT_PERIOD, Zone.named(this.start.zone));
      const document = decodeDocument(key, body, 'packed');
      const label = { ...this.series.get(header.series)!, database, id: header.series };
      this.documents.set(key, store.encoding === 'packed' ? body : encodeDocument(document, store.encoding, label));
      if (this.documents.size >= LANES) await this.flush();
    } else {
      await this.flush();
      const entry = decodeEntry(`entry ${++this.position} of the backup`, body);
      const records = entry.records.filter(([table, key]) => !isBackupHold(table, key));
      await this.log.append(this.position, { ...entry, records });
    }
  }

  /** The state and the pages go first: by them, what a failed restore has written is found and removed. */
  async flush(): Promise<void> {
    const { store, database, pages, start } = this;
    if (!this.hasState) {
      await raiseState(store, database, { ...start, trimmed: start.floor, pages: [...pages.keys()] });
      await writePages(store, database, pages);
      this.hasState = true;
    }
    await mapInLanes([...this.documents], LANES, async ([key, bytes]) => {
      if (!(await store.insert(key, bytes))) await writeOver(store, key, await store.get(key), bytes);
    });
    this.documents.clear();
  }
}

function checkRoom({ live }: DatabaseList, listings: readonly Omit<Listing, 'id'>[]): void {
  const taken = live.find(({ base }) => listings.some((listing) => listing.base === base));
  if (taken) {
    const remedy = 'Restore into an empty data folder or store, or drop that database first.';
    throw new ConflictError('database_exists', `The backup holds ${quote(taken.base)}, which exists here. ${remedy}`);
  }
  if (live.length + listings.length > LIMITS.databases) {
    throw new ConflictError(
      'too_many_databases',
      `The backup would pass the limit of ${LIMITS.databases} databases. Drop some first.`,
    );
  }
}

/** Restores a backup. One write lists all its databases, after the last byte has been checked and stored. */
export async function readSnapshot(engine: Engine, source: AsyncIterable<Buffer>): Promise<{ databases: string[] }> {
  let listings: Listing[] = [];
  let filled = 0;
  let filler: Filler | undefined;
  try {
    for await (const frame of decodeFrames(source)) {
      const { header } = frame;
      if (header.type === 'start') {
        let reserved: Listing[] = [];
        await engine.registry.changeList((list) => {
          checkRoom(list, header.databases);
          reserved = header.databases.map((listing, n) => ({ ...listing, id: list.lastId + 1 + n }));
          return { ...list, lastId: list.lastId + reserved.length };
        });
        listings = reserved;
      } else if (header.type === 'database' && listings[filled]) {
        await filler?.flush();
        await filler?.log.close?.();
        const listing = listings[filled++]!;
        filler = new Filler(engine.store, listing.id, await engine.registry.logOf(listing), header);
      } else if (filler) await filler.take(frame);
      else throw badBackup('has its parts out of order');
    }
    await filler?.flush();
    await filler?.log.close?.();
    await engine.registry.changeList(
      (list) => (checkRoom(list, listings), { ...list, live: [...list.live, ...listings] }),
    );
  } catch (error) {
    await discard(engine, listings.slice(0, filled), filler).catch(() => undefined);
    throw error;
  }
  await engine.databases();
  return { databases: listings.map(fullName) };
}

/** Leaves the removal to the engine. After an unknown outcome the databases may be listed after all, and are whole. */
async function discard(engine: Engine, listings: readonly Listing[], filler: Filler | undefined): Promise<void> {
  if (!filler) return;
  await filler.log.close?.();
  await engine.registry.changeList((list) =>
    list.live.some(({ id }) => id === listings[0]!.id)
      ? undefined
      : { ...list, dropped: [...list.dropped, ...listings] },
  );
}
