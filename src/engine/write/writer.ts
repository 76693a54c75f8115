import type { Batch } from '../../model/batch.ts';
import { UnavailableError } from '../../model/errors.ts';
import type { Follower } from '../follower.ts';
import type { Host } from '../host.ts';
import { addChange, type Change } from './change.ts';
import { Draft, type Refusal } from './draft.ts';

/** One entry takes in waiting batches up to this size, and always at least one. */
const GROUP_BYTES = 4 * 2 ** 20;
/** Positions lost in a row before the writers are told to come back. */
const MAX_LOST_RACES = 200;

export interface WriteResult {
  readonly refused: readonly Refusal[];
  /** The write is part of the log up to here. */
  readonly position: number;
}

interface Request {
  /** Only batches share an entry. */
  readonly batch: Batch | undefined;
  /** Runs again after a lost race, since the other entry may have changed the answer. */
  addTo(draft: Draft): Refusal[];
  resolve(result: WriteResult): void;
  reject(error: unknown): void;
}

/** Puts a database's changes into its log one entry at a time. What arrives while one is being synced shares the next. */
export class Writer {
  private readonly waiting: Request[] = [];
  private working: Promise<void> | undefined = undefined;

  constructor(
    private readonly follower: Follower,
    private readonly host: Pick<Host, 'clock' | 'report'>,
    /** Resolves once the head has room for more points; absent if it has now. */
    private readonly roomInHead: () => Promise<void> | undefined,
  ) {}

  write(batch: Batch, partial: boolean): Promise<WriteResult> {
    return this.enqueue(batch, (draft) => draft.addBatch(batch, partial));
  }

  commit(prepare: () => Change | undefined): Promise<WriteResult> {
    return this.enqueue(undefined, (draft) => {
      addChange(draft, prepare() ?? {});
      return [];
    });
  }

  /** Resolves when nothing is waiting or being written. */
  async drained(): Promise<void> {
    await this.working;
  }

  private enqueue(batch: Batch | undefined, addTo: Request['addTo']): Promise<WriteResult> {
    return new Promise((resolve, reject) => {
      this.waiting.push({ batch, addTo, resolve, reject });
      this.working ??= this.work();
    });
  }

  private async work(): Promise<void> {
    // Requests that arrived together are read in one turn of the event loop; waiting for its end lets them share an entry.
    await new Promise(setImmediate);
    while (this.waiting.length > 0) {
      const room = this.waiting[0]!.batch && this.roomInHead();
      const failure =
        room &&
        (await room.then(
          () => undefined,
          (error: unknown) => ({ error }),
        ));
      if (failure) {
        const [batches, others] = [
          this.waiting.filter(({ batch }) => batch),
          this.waiting.filter(({ batch }) => !batch),
        ];
        this.waiting.splice(0, Infinity, ...others);
        for (const request of batches) request.reject(failure.error);
        continue;
      }
      const group = this.takeGroup();
      await this.writeGroup(group).catch((error: unknown) => {
        this.host.report('Writing to the log', error);
        for (const request of group) request.reject(error);
      });
    }
    this.working = undefined;
  }

  private takeGroup(): Request[] {
    let count = 1;
    for (let bytes = this.waiting[0]!.batch?.rows.byteLength ?? Infinity; count < this.waiting.length; count++) {
      bytes += this.waiting[count]!.batch?.rows.byteLength ?? Infinity;
      if (bytes > GROUP_BYTES) break;
    }
    return this.waiting.splice(0, count);
  }

  private async writeGroup(group: readonly Request[]): Promise<void> {
    const { follower } = this;
    for (let lost = 0; lost < MAX_LOST_RACES; lost++) {
      const draft = new Draft(follower.replica);
      const outcomes = group.map((request) => {
        try {
          return request.addTo(draft);
        } catch (error) {
          return { error };
        }
      });
      // A change that threw may have left part of itself in the draft; it is alone there.
      const entry = outcomes.some(Array.isArray) ? draft.finish(this.host.clock()) : undefined;
      const position = draft.replica.position + (entry ? 1 : 0);
      if (entry && !(await follower.append(position, entry))) continue;
      return outcomes.forEach((outcome, n) => {
        if (Array.isArray(outcome)) group[n]!.resolve({ refused: outcome, position });
        else group[n]!.reject(outcome.error);
      });
    }
    throw new UnavailableError(
      'busy',
      'Other instances are writing to this database too fast for this one to get a turn. Send again.',
    );
  }
}
