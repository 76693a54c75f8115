import { UnavailableError } from '../model/errors.ts';
import type { Store } from '../store/store.ts';
import { readPages, readState } from './checkpoint.ts';
import { coalesce } from './concurrency.ts';
import type { Entry } from './log/entry.ts';
import type { Log } from './log/log.ts';
import { Replica } from './replica.ts';

/** Entries are held back until the floor has been read again, so this bounds a catch-up's memory. */
const FETCH_BYTES = 16 * 2 ** 20;

export interface LogSource {
  readonly store: Store;
  readonly log: Log;
  readonly database: number;
  readonly zone: string;
}

/** Reads the catalog and replays the log past the checkpoint. */
export async function loadReplica({ store, log, database, zone }: LogSource): Promise<Replica> {
  for (;;) {
    const state = await readState(store, database);
    const replica = new Replica(zone, state.checkpoint, await readPages(store, database, state));
    for await (const entry of log.readFrom(state.checkpoint + 1)) replica.apply(entry);
    const { floor, checkpoint } = await readState(store, database);
    if (floor > state.checkpoint || checkpoint > replica.position) continue;
    replica.advance(checkpoint);
    return replica;
  }
}

/**
 * Keeps a replica in step with the log.
 *
 * A position at or below the floor may have been removed and then filled again by a late insert. So whatever was read
 * or written there counts only after the floor has been read again and found lower.
 */
export class Follower {
  /** Afterwards the replica has every entry that was acknowledged before the call. */
  readonly catchUp = coalesce(() => this.fetch());

  constructor(
    private readonly source: LogSource,
    public replica: Replica,
    private readonly onApplied: (entry: Entry) => void,
  ) {}

  /** False if another entry took the position; the replica has then caught up. */
  async append(position: number, entry: Entry): Promise<boolean> {
    const { store, log, database } = this.source;
    const won = await log.append(position, entry);
    const state = store.shared ? await readState(store, database) : undefined;
    if (state && state.floor >= position) {
      await this.catchUp();
      throw new UnavailableError(
        'outcome_unknown',
        'This instance had fallen behind, and cannot tell whether the write was stored. Send it again.',
      );
    }
    if (won) this.apply(position, entry);
    else await this.catchUp();
    if (state) this.replica.advance(state.checkpoint);
    return won;
  }

  /** A catch-up and an append may both bring the same entry. */
  private apply(position: number, entry: Entry): void {
    if (position !== this.replica.position + 1) return;
    this.replica.apply(entry);
    this.onApplied(entry);
  }

  private async fetch(): Promise<void> {
    const { store, log, database } = this.source;
    for (let isDone = false; !isDone;) {
      const first = this.replica.position + 1;
      const entries = [];
      let bytes = 0;
      for await (const entry of log.readFrom(first)) {
        entries.push(entry);
        bytes += entry.blocks.reduce((sum, { rows }) => sum + rows.byteLength, 1024);
        if (bytes > FETCH_BYTES) break;
      }
      const state = await readState(store, database);
      if (state.floor >= first) return this.reload();
      entries.forEach((entry, n) => this.apply(first + n, entry));
      this.replica.advance(state.checkpoint);
      isDone = bytes <= FETCH_BYTES;
    }
  }

  private async reload(): Promise<void> {
    const replica = await loadReplica(this.source);
    // An append may have moved the old replica on meanwhile, and a position must never go back.
    if (replica.position < this.replica.position) return;
    this.replica.forgetTrees();
    this.replica = replica;
  }
}
