import pLimit from 'p-limit';
import type { Logger } from 'pino';
import type { Database } from '../engine/database.ts';
import type { Engine } from '../engine/engine.ts';
import { InputError, messageOf, quote } from '../model/errors.ts';
import { LIMITS } from '../model/limits.ts';
import {
  type FlowDefinition,
  FLOWS_TABLE,
  type FlowSource,
  type FlowSpec,
  lastingName,
  type Recipe,
  type StatementReader,
} from './definition.ts';
import { Flow, saveProgress } from './flow.ts';
import { cycleThrough, feeds, inFeedingOrder, type Link } from './graph.ts';
import { checkJsonFlow, checkJsonNames, jsonRecipe } from './json-recipe.ts';
import { Meter, type NodeStatus } from './meter.ts';
import { defineFlow, eraseFlow, releaseOutput, storedFlow, storeFlow } from './register.ts';

/** Changes are gathered for this long, so that a busy input costs one pass and not one a write. */
const TICK_MS = 500;
/** A crash repeats about this much work, and expiry and the log's trimming wait about this long. */
const SAVE_MS = 5000;
/** How soon an instance notices a database that another made. */
const LIST_MS = 10_000;

/** Stored records come back in another order after a restart, and listings should not. */
function byName({ parts: a }: Flow, { parts: b }: Flow): number {
  return a.db.id - b.db.id || a.name.localeCompare(b.name);
}

/** The flows of all databases. They take turns, since two may write to one series. */
export class Flows {
  private flows: Flow[] = [];
  private readonly databases = new Set<Database>();
  private readonly forget: () => void;
  private readonly working = pLimit(1);
  private readonly refreshing = pLimit(1);
  private readonly defining = pLimit(1);
  private timer: NodeJS.Timeout | undefined;
  private savedAt = 0;
  private listedAt = -Infinity;
  private isStopped = false;

  constructor(
    private readonly engine: Engine,
    private readonly log: Logger,
    private readonly readStatement: StatementReader,
  ) {
    this.forget = engine.onDatabase((db) => this.databases.add(db));
  }

  start(): void {
    const tick = async (): Promise<void> => {
      await this.working(() => this.round()).catch((error: unknown) => this.log.warn(`Flows: ${messageOf(error)}`));
      const isBusy = this.flows.some((flow) => flow.isBusy);
      if (!this.isStopped) this.timer = setTimeout(() => void tick(), isBusy ? 0 : TICK_MS).unref();
    };
    void tick();
  }

  async stop(): Promise<void> {
    this.isStopped = true;
    clearTimeout(this.timer);
    this.forget();
    await this.refreshing(() => this.flows.forEach((flow) => flow.end()));
    await this.working(() => {});
  }

  /** Returns once everything written so far has reached the end of its chains. A failing flow is passed over. */
  async settle(): Promise<void> {
    const flows = await this.list();
    for (const flow of flows) {
      const isDone = !(await flow.ownership.renew()) && (await flow.askOwner());
      if (!isDone) await this.working(() => flow.work(true));
    }
    if (flows.length > 0) await this.working(() => this.save());
  }

  status(): NodeStatus[] {
    return this.flows.filter((flow) => flow.isCurrent).map((flow) => flow.status());
  }

  /** Every flow, each after those that feed it. */
  async list(): Promise<readonly Flow[]> {
    await this.engine.databases();
    await this.refresh();
    return this.flows;
  }

  /** Creates or replaces a flow. It is refused if it would feed itself. */
  put(db: Database, name: string, spec: FlowSpec, target: Database): Promise<void> {
    return this.defining(async () => {
      if (Buffer.byteLength(name) > LIMITS.nameBytes) {
        throw new InputError(
          'bad_name',
          `The flow ${quote(name)} has a name past the limit of ${LIMITS.nameBytes} bytes.`,
        );
      }
      const { source } = spec;
      if ('query' in source) checkJsonFlow(db, source.query, source.passThrough, spec.into!);
      const old = storedFlow(db, name);
      const definition = defineFlow(db, name, spec, target);
      if (definition === old) return;
      const link = { db, name, definition, recipe: await this.recipeOf(source) };
      const others = await this.checkAcyclic(link);
      // A flow that feeds this one may not have written all of its fields yet.
      const isFed = others.some((other) => feeds(other, link));
      if ('query' in source && !isFed) await checkJsonNames(db, source.query, source.passThrough);
      await storeFlow(db, name, definition, link.recipe);
      try {
        // Another instance may have closed the circle in the meantime.
        await this.checkAcyclic(link);
      } catch (error) {
        if (!(error instanceof InputError)) throw error;
        await (old ? storeFlow(db, name, old, await this.recipeOf(old.source)) : eraseFlow(db, name));
        throw error;
      }
      if (old && old.lineage !== definition.lineage) await releaseOutput(this.engine, db, old);
    });
  }

  /** What the flow has written stays. */
  remove({ db, name, definition }: Link): Promise<void> {
    return this.defining(async () => {
      await eraseFlow(db, name);
      await this.refresh();
      await releaseOutput(this.engine, db, definition);
    });
  }

  private async checkAcyclic(link: Link): Promise<Link[]> {
    const all = (await this.list()).map(({ parts }) => parts);
    const others = all.filter(({ db, name }) => db !== link.db || name !== link.name);
    const cycle = cycleThrough(link, [...others, link]);
    if (!cycle) return others;
    const cause = `The flow ${quote(link.name)} would feed itself, in the cycle ${cycle.map(quote).join(' → ')}`;
    throw new InputError('flow_cycle', `${cause}. Write into another measurement.`);
  }

  private async recipeOf(source: FlowSource): Promise<Recipe> {
    return 'query' in source ? jsonRecipe(source.query, source.passThrough) : this.readStatement(source.statement);
  }

  /** Brings `flows` in line with what the open databases hold. */
  private refresh(): Promise<void> {
    return this.refreshing(async () => {
      if (this.isStopped) return;
      const current = new Map<string, Flow>();
      for (const flow of this.flows) {
        if (flow.isCurrent) current.set(`${flow.parts.db.id} ${flow.parts.name}`, flow);
        else flow.end();
      }
      const added: Flow[] = [];
      for (const db of this.databases) {
        if (db.dropped) this.databases.delete(db);
        for (const [name, definition] of db.dropped ? [] : db.records<FlowDefinition>(FLOWS_TABLE)) {
          if (!current.has(`${db.id} ${name}`)) added.push(await this.open(db, name, definition));
        }
      }
      if (added.length > 0 || current.size < this.flows.length)
        this.flows = inFeedingOrder([...current.values(), ...added].toSorted(byName));
    });
  }

  private async open(db: Database, name: string, definition: FlowDefinition): Promise<Flow> {
    const { intoDb, source } = definition;
    const meter = new Meter(db.clock, this.log.child({ flow: name }));
    const targetName = (): string =>
      intoDb === null ? db.name : ([...this.databases].find((other) => lastingName(other) === intoDb)?.name ?? intoDb);
    const flow = new Flow(this.engine, {
      db,
      name,
      definition,
      recipe: await this.recipeOf(source),
      meter,
      targetName,
    });
    await flow.ownership.renew();
    return flow;
  }

  private async round(): Promise<void> {
    if (performance.now() - this.listedAt > LIST_MS) {
      this.listedAt = performance.now();
      await this.engine.databases();
    }
    await this.refresh();
    for (const flow of this.flows) if (!flow.isResting) await flow.work(false);
    const isAwaited = this.flows.some((flow) => flow.isCurrent && flow.run && flow.run.answered > flow.saved.answered);
    if (isAwaited || performance.now() - this.savedAt > SAVE_MS) await this.save();
  }

  private async save(): Promise<void> {
    this.savedAt = performance.now();
    for (const db of new Set(this.flows.map(({ parts }) => parts.db))) {
      await saveProgress(
        db,
        this.flows.filter(({ parts }) => parts.db === db),
      );
    }
  }
}
