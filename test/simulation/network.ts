import { setImmediate } from 'node:timers/promises';
import { UnavailableError } from '../../src/model/errors.ts';
import type { ArchiveFolder } from '../../src/retention/archive-folder.ts';
import type { Store } from '../../src/store/store.ts';
import type { MemoryStore } from '../support/memory-store.ts';
import type { Random } from '../support/random.ts';

/** The chance of each fault, at each operation. */
export interface Faults {
  /** The operation fails, and a write may have taken effect all the same. */
  failure: number;
  /** A write that has failed takes effect later. */
  lateCommit: number;
  /** The whole process stops for a while. */
  pause: number;
  /** This operation alone is held up. */
  delay: number;
  crash: number;
}

export const NO_FAULTS: Faults = { failure: 0, lateCommit: 0, pause: 0, delay: 0, crash: 0 };

/** One life of an instance. Once it is dead it never hears another answer. */
export interface Process {
  readonly name: string;
  isDead: boolean;
  pausedUntil: number;
}

interface Event {
  /** Left out for what no longer depends on any process. */
  readonly process?: Process;
  readonly notBefore: number;
  readonly run: () => unknown;
}

/** Lets everything run that can, until all that is left waits for the network. */
export async function settle() {
  do await setImmediate();
  while (process.getActiveResourcesInfo().includes('Immediate'));
}

/** Carries every operation on the store and the archive, one at a time and in an order that the seed decides. */
export class Network {
  step = 0;
  operations = 0;
  /** Kills the process just before this operation, and so just after the one before has taken effect. */
  crashAt?: number;
  /** Operations that match are held up far more often, which opens windows that chance alone would hardly hit. */
  weakSpot?: RegExp;
  readonly injected = { failure: 0, lateCommit: 0, pause: 0, delay: 0, crash: 0 };
  private events: Event[] = [];

  constructor(
    private readonly random: Random,
    public faults: Faults,
    private readonly trace: (line: string) => void,
  ) {}

  /** Runs one event. False if there is none. */
  async advance() {
    this.events = this.events.filter((event) => !event.process?.isDead);
    if (this.events.length === 0) return false;
    const readyAt = (event: Event) => Math.max(event.notBefore, event.process?.pausedUntil ?? 0);
    this.step++;
    const ready = this.events.filter((event) => readyAt(event) <= this.step);
    if (ready.length === 0) return true;
    const event = this.random.pick(ready);
    this.events.splice(this.events.indexOf(event), 1);
    await event.run();
    await settle();
    return true;
  }

  /** Resolves after some steps, as the time between a client's requests. */
  wait(process: Process, steps: number) {
    return new Promise<void>((run) => this.events.push({ process, notBefore: this.step + steps, run }));
  }

  storeFor(process: Process, store: MemoryStore): Store {
    const read = <T>(what: string, work: () => Promise<T>) => this.carry(process, what, work, false);
    const write = (what: string, work: () => Promise<boolean>) => this.carry(process, what, work, true);
    return {
      shared: store.shared,
      encoding: store.encoding,
      get: (key) => read(`get ${key}`, () => store.get(key)),
      ...(!store.shared && { getSync: (key) => store.documents.get(key) }),
      // Not a snapshot: each key is read at a moment of its own.
      getMany: (keys) => Promise.all(keys.map((key) => read(`get ${key}`, () => store.get(key)))),
      insert: (key, bytes, options) => write(`insert ${key}`, () => store.insert(key, bytes, options)),
      replace: (key, bytes, version, options) =>
        write(`replace ${key}`, () => store.replace(key, bytes, version, options)),
      remove: (key, version) => write(`remove ${key}`, () => store.remove(key, version)),
      close: async () => {},
    };
  }

  folderFor(process: Process, files: Map<string, Buffer>): ArchiveFolder {
    const carry = <T>(what: string, isWrite: boolean, work: () => T) =>
      this.carry(process, what, async () => work(), isWrite);
    return {
      path: 'archive',
      async write(content, name) {
        const chunks: Buffer[] = [];
        for await (const chunk of content) chunks.push(chunk);
        await carry(`write ${name()}`, true, () => void files.set(name(), Buffer.concat(chunks)));
      },
      async *read(name) {
        const bytes = await carry(`read ${name}`, false, () => files.get(name));
        if (!bytes) throw new Error('no such file');
        yield bytes;
      },
      remove: (name) => carry(`remove ${name}`, true, () => void files.delete(name)),
    };
  }

  private strikes(fault: keyof Faults) {
    const strikes = this.faults[fault] > 0 && this.random.chance(this.faults[fault]);
    if (strikes) this.injected[fault]++;
    return strikes;
  }

  /** From a few steps to long enough for the others to fold and trim the log several times. */
  private later() {
    return this.step + this.random.below(this.random.pick([30, 300, 1500]));
  }

  private carry<T>(process: Process, what: string, work: () => Promise<T>, isWrite: boolean): Promise<T> {
    return new Promise((resolve, reject) => {
      if (process.isDead) return;
      const post = (run: () => unknown) => {
        if (this.strikes('pause')) process.pausedUntil = this.later();
        const isHeld = this.strikes('delay') || (this.weakSpot?.test(what) && this.random.chance(0.15));
        this.events.push({ process, notBefore: isHeld ? this.later() : 0, run });
      };
      const apply = async (note = '') => {
        const result = await work();
        this.trace(`${process.name} ${what} -> ${Boolean(result)}${note}`);
        return result;
      };
      const maybeApply = async (takesEffect: boolean) => {
        if (isWrite && this.strikes('lateCommit'))
          this.events.push({ notBefore: this.later(), run: () => apply(' (late)') });
        else if (isWrite && takesEffect) await apply(' (unknown to it)');
      };
      post(async () => {
        const isChosen = ++this.operations === this.crashAt;
        if (isChosen || this.strikes('crash')) {
          this.trace(`${process.name} crashes at ${what}`);
          process.isDead = true;
          await maybeApply(!isChosen && this.random.chance(0.5));
        } else if (this.strikes('failure')) {
          this.trace(`${process.name} ${what} fails`);
          await maybeApply(this.random.chance(0.5));
          post(() => reject(new UnavailableError('injected', 'The simulation has failed this operation.')));
        } else {
          const result = await apply();
          post(() => resolve(result));
        }
      });
    });
  }
}
