import { setImmediate } from 'node:timers/promises';
import { encodePlain } from '../documents/envelope.ts';
import { encodePacked } from '../documents/packed.ts';
import { DamagedError, quote, UnavailableError, VarveError } from '../model/errors.ts';
import type { Store } from '../store/store.ts';
import { DAY } from '../time/units.ts';
import { readPages, readState } from './checkpoint.ts';
import type { Database } from './database.ts';
import { encodeEntry } from './log/entry.ts';
import { HOLDS_TABLE, SERIES_TABLE } from './records.ts';
import { encodeFrames, type Frame } from './snapshot-frames.ts';
import { storedTree } from './stored-tree.ts';

/** A backup's hold on the log is named `backup:<its start>:<its position>`. */
const HOLD_PREFIX = 'backup:';
/** After this long, the instance that holds the log is taken to have died. If not, its backup fails and says so. */
const MAX_HOLD = DAY;
/** How many backups of each database this process is taking. */
const running = new WeakMap<Database, number>();

export function isBackupHold(table: string, key: string): boolean {
  return table === HOLDS_TABLE && key.startsWith(HOLD_PREFIX);
}

/** Lets go of the log for backups whose process has crashed. */
export async function releaseAbandonedHolds(store: Store, db: Database): Promise<void> {
  if (running.get(db)) return;
  const isAbandoned = (key: string): boolean =>
    isBackupHold(HOLDS_TABLE, key) && (!store.shared || Math.abs(db.clock() - Number(key.split(':')[1])) > MAX_HOLD);
  const abandoned = [...db.records(HOLDS_TABLE).keys()].filter(isAbandoned);
  if (abandoned.length > 0) await db.commit(() => ({ records: abandoned.map((key) => [HOLDS_TABLE, key, null]) }));
}

/**
 * Copies the documents as they come, and then the log from before the oldest of them to after the newest. That is
 * what a crash could have left, so opening the copy brings it to the last entry's position.
 */
async function* framesOfDatabase(store: Store, db: Database): AsyncGenerator<Frame> {
  let hold: string | undefined;
  // What others hold of the log belongs in the copy too.
  const held = (): number => {
    const others = [...db.records<number>(HOLDS_TABLE)].filter(([key]) => !isBackupHold(HOLDS_TABLE, key));
    return Math.min(db.checkpoint, ...others.map(([, position]) => position));
  };
  running.set(db, (running.get(db) ?? 0) + 1);
  try {
    let name = '';
    await db.commit(() => ({
      records: [[HOLDS_TABLE, (name = `${HOLD_PREFIX}${db.clock()}:${db.position + 1}`), held()]],
    }));
    hold = name;
    // An instance that has not seen the hold can raise the floor up to it, so the copy starts from beyond.
    await db.fold();
    const state = await readState(store, db.id);
    const floor = Math.max(state.floor, Math.min(state.checkpoint, held()));
    const pages = await readPages(store, db.id, state);
    yield { header: { type: 'database', zone: db.calendar.zone.name, floor, checkpoint: state.checkpoint } };
    for (const [n, page] of pages.entries()) {
      yield { header: { type: 'page', name: state.pages[n]! }, body: encodePlain(page, 'packed') };
    }
    // Pages are written after their series' documents. Any other series is wholly in the log.
    for (const [id] of pages.flatMap((page) => (page.table === SERIES_TABLE ? page.records : []))) {
      for await (const visit of storedTree(store, db, Number(id))) {
        if (visit instanceof DamagedError) throw visit;
        yield {
          header: { type: 'document', series: Number(id), ...(visit.parent && { period: visit.period }) },
          body: store.encoding === 'packed' ? visit.bytes : encodePacked(visit.document),
        };
      }
      await setImmediate();
    }
    await db.catchUp();
    if (!db.records(HOLDS_TABLE).has(hold)) {
      throw new UnavailableError(
        'backup_too_slow',
        `The copy of ${quote(db.name)} took more than a day. Take it again.`,
      );
    }
    for await (const entry of db.rawEntriesAfter(floor)) {
      yield { header: { type: 'entry' }, body: Buffer.concat(encodeEntry(entry)) };
    }
  } finally {
    running.set(db, running.get(db)! - 1);
    // If this fails, the hold counts as abandoned.
    await db.commit(() => (hold ? { records: [[HOLDS_TABLE, hold, null]] } : undefined)).catch(() => undefined);
  }
}

async function* framesOf(store: Store, databases: readonly Database[]): AsyncGenerator<Frame> {
  const listings = databases.map(({ base, policy, isDefault, listing: { zone } }) => ({
    base,
    policy,
    isDefault,
    zone,
  }));
  yield { header: { type: 'start', databases: listings } };
  try {
    for (const db of databases) yield* framesOfDatabase(store, db);
    yield { header: { type: 'end' } };
  } catch (error) {
    if (error instanceof VarveError) {
      yield { header: { type: 'failure', status: error.status, code: error.code, message: error.message } };
    }
    // Breaks the connection, so that a client which does not check the frames fails too.
    throw error;
  }
}

/** A copy of each database at one position of its log, taken while it is in use. */
export function writeSnapshot(store: Store, databases: readonly Database[]): AsyncGenerator<Buffer> {
  return encodeFrames(framesOf(store, databases));
}
