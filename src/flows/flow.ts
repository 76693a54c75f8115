import { setTimeout as sleep } from 'node:timers/promises';
import type { Database } from '../engine/database.ts';
import type { Engine } from '../engine/engine.ts';
import { HOLDS_TABLE } from '../engine/records.ts';
import { quote, UnavailableError } from '../model/errors.ts';
import { LIMITS } from '../model/limits.ts';
import { FLOW_PROGRESS } from '../retention/flow-progress.ts';
import { FLOWS_TABLE, type FlowDefinition, holdKey, type Progress, REQUESTS_TABLE } from './definition.ts';
import type { NodeStatus } from './meter.ts';
import { SupersededError } from './output.ts';
import { Ownership } from './ownership.ts';
import { type FlowParts, Run } from './run.ts';

const RETRY_MS = 5000;
const ASK_MS = 50;
/** A bulk load goes first for this long: its windows are still filling, and would be worked out over and over. */
const LOAD_WAIT_SECONDS = 10;

/** One version of a flow, as this instance sees it. It does the work only while it has the lease. */
export class Flow {
  readonly ownership: Ownership;
  run: Run | undefined;
  private readonly ending = new AbortController();
  private isWaiting = false;
  private failedAt: number | undefined;
  private dueSince: number | undefined;

  constructor(
    private readonly engine: Engine,
    readonly parts: FlowParts,
  ) {
    this.ownership = new Ownership(engine, `flow ${parts.definition.lineage}`, (error) => parts.meter.fail(error));
    this.ownership.start();
  }

  /** False once it has been replaced or removed. */
  get isCurrent(): boolean {
    const { db, name, definition } = this.parts;
    return !db.dropped && db.records<FlowDefinition>(FLOWS_TABLE).get(name)?.version === definition.version;
  }

  get saved(): Progress {
    return this.parts.db.records<Progress>(FLOW_PROGRESS).get(this.parts.name)!;
  }

  /** The requests of other instances to catch up. */
  get requested(): number {
    return this.parts.db.records<number>(REQUESTS_TABLE).get(this.parts.name) ?? 0;
  }

  /** A flow that has just failed is left alone for a while. */
  get isResting(): boolean {
    return this.failedAt !== undefined && performance.now() - this.failedAt < RETRY_MS;
  }

  /** It has more to do at once. */
  get isBusy(): boolean {
    return this.run?.isBackfilling === true && !this.isResting && !this.isWaiting;
  }

  end(): void {
    this.ending.abort();
    this.endRun();
    void this.ownership.stop();
  }

  /** Does what is due, with one step of a backfill or, `toTheEnd`, all of it. A failure is counted, not thrown. */
  async work(toTheEnd: boolean): Promise<void> {
    const { db, meter } = this.parts;
    const { signal } = this.ending;
    if (!this.ownership.isHeld || !this.isCurrent || signal.aborted) return this.endRun();
    try {
      await db.catchUp();
      const { requested } = this;
      const run = await this.currentRun();
      const isAsked = requested > run.answered;
      if (isAsked) [run.answered, run.isUnsaved] = [requested, true];
      const mayWait = !toTheEnd && !isAsked && meter.secondsSince(this.dueSince) < LOAD_WAIT_SECONDS;
      this.isWaiting = run.isBeingLoaded() && mayWait;
      if (this.isWaiting) return void (this.dueSince ??= db.clock());
      for (let isWanted = run.isDue(); isWanted; isWanted = (toTheEnd || isAsked) && run.isBackfilling) {
        this.dueSince ??= db.clock();
        await run.pass(await this.target(), signal);
      }
      this.failedAt = undefined;
      if (!run.isBackfilling) this.dueSince = undefined;
    } catch (error) {
      if (error instanceof SupersededError || signal.aborted) return this.endRun();
      this.failedAt = performance.now();
      meter.fail(error);
    }
  }

  /** Has the instance that owns the flow catch up. Gives false if this one has become the owner meanwhile. */
  async askOwner(): Promise<boolean> {
    const { db, name } = this.parts;
    let ticket = 0;
    await db.commit(() => ({ records: [[REQUESTS_TABLE, name, (ticket = this.requested + 1)]] }));
    const deadline = performance.now() + LIMITS.queryMs;
    while (this.isCurrent && !this.ending.signal.aborted && this.saved.answered < ticket) {
      if (this.ownership.isHeld) return false;
      if (performance.now() > deadline) {
        throw new UnavailableError('flow_behind', `The flow ${quote(name)} is still catching up. Ask again later.`);
      }
      await sleep(ASK_MS);
      await db.catchUp();
    }
    return true;
  }

  status(): NodeStatus {
    const { db, name, definition, recipe, meter } = this.parts;
    const matched = recipe.hasPattern ? [...db.catalog.measurements.keys()].filter((one) => recipe.reads(one)) : [];
    const inputs = [...new Set([...recipe.names, ...matched])];
    const working = this.run?.isBackfilling ? 'backfilling' : 'running';
    return {
      name,
      kind: 'flow',
      database: db.name,
      inputs: inputs.map((measurement) => ({ database: db.name, measurement })),
      outputs: (definition.into === null ? inputs : [definition.into]).map((measurement) => ({
        database: this.parts.targetName(),
        measurement,
      })),
      state: !this.ownership.isHeld ? 'standby' : this.failedAt === undefined ? working : 'failing',
      lagSeconds: meter.secondsSince(this.dueSince),
      ...meter.figures(),
    };
  }

  private async target(): Promise<Database> {
    const { db, definition } = this.parts;
    return definition.intoDb === null ? db : this.engine.database(definition.intoDb);
  }

  private async currentRun(): Promise<Run> {
    if (this.run && !this.run.isBroken) return this.run;
    this.endRun();
    const run = new Run(this.parts, this.saved);
    try {
      await run.catchUp();
      this.ending.signal.throwIfAborted();
    } catch (error) {
      run.end();
      throw error;
    }
    return (this.run = run);
  }

  private endRun(): void {
    this.run?.end();
    this.run = undefined;
  }
}

/**
 * Stores the progress of one database's flows, if any is behind. One entry carries all of it and counts itself as
 * seen, so nothing is left for the log to keep.
 */
export async function saveProgress(db: Database, flows: readonly Flow[]): Promise<void> {
  const isSound = (flow: Flow): boolean => flow.isCurrent && flow.run?.isBroken === false;
  if (!flows.some((flow) => isSound(flow) && flow.run!.isUnsaved)) return;
  try {
    await db.commit(() => ({
      records: flows.filter(isSound).flatMap(({ run, parts: { name } }) => {
        run!.isUnsaved = false;
        return [
          [FLOW_PROGRESS, name, run!.progress(db.position + 1)],
          [HOLDS_TABLE, holdKey(name), db.position + 1],
        ];
      }),
    }));
  } catch (error) {
    for (const { run } of flows) if (run) run.isUnsaved = true;
    throw error;
  }
}
