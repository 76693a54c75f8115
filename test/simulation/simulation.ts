import assert from 'node:assert/strict';
import { mock } from 'node:test';
import type { Engine } from '../../src/engine/engine.ts';
import { verify } from '../../src/engine/verify.ts';
import { messageOf, VarveError } from '../../src/model/errors.ts';
import { ALL_TIME } from '../../src/model/range.ts';
import { restoreRange } from '../../src/retention/restore.ts';
import { ACTIONS, Client, isExpected } from './client.ts';
import { compare, EVERY_LEVEL, observe } from './compare.ts';
import { closedAround, within } from './model.ts';
import { type Faults, NO_FAULTS, type Process, settle } from './network.ts';
import { DATABASE, World } from './world.ts';

const MAX_STEPS = 400_000;
const WEAK_SPOTS = [
  undefined,
  /^get catalog/,
  /^get series/,
  /^get (year|month)/,
  /^replace series/,
  /^(read|write) /,
  /^read /,
];
const TRACE_LINES_SHOWN = Number(process.env.SIMULATION_TRACE ?? 0);

export interface Scenario {
  readonly seed: number;
  readonly shared: boolean;
  readonly actions?: number;
  /** In place of the faults that the seed would choose. */
  readonly crashAt?: number | 'never';
}

/** Each seed has a mix of its own: with every fault and action in every run, some would hide the others. */
function faultsFor({ random, store }: World): Faults {
  return {
    failure: random.pick([0, 0.005, 0.03]),
    lateCommit: store.shared ? random.pick([0, 0.5]) : 0,
    pause: store.shared ? random.pick([0, 0.003, 0.01]) : 0,
    delay: random.pick([0, 0.005, 0.02]),
    crash: random.pick([0, 0.001, 0.004]),
  };
}

/** Runs the network until `isDone`. */
async function drive(world: World, isDone: () => boolean, eachStep = () => {}) {
  await settle();
  while (world.failures.length === 0 && !isDone()) {
    const hasMoved = await world.network.advance();
    eachStep();
    assert.ok(hasMoved || isDone(), 'everything waits, and nothing is under way');
    assert.ok(world.network.step < MAX_STEPS, 'the run does not end');
  }
  if (world.failures.length > 0) throw world.failures[0];
}

async function complete(world: World, work: (process: Process) => Promise<unknown>) {
  let isDone = false;
  work({ name: 'check', isDead: false, pausedUntil: 0 }).then(
    () => (isDone = true),
    (error) => world.failures.push(error),
  );
  await drive(world, () => isDone);
}

/** Lets clients loose on instances, each started again after a crash. Gives the engines that are left. */
async function runInstances(world: World, count: number, actions: number) {
  const { random, network } = world;
  const weights = { ...ACTIONS };
  for (const action of Object.keys(weights) as (keyof typeof weights)[])
    weights[action] *= random.pick(action === 'write' ? [1, 2] : [0, 1, 1, 1, 3]);
  const tolerate = (error: unknown) => {
    if (!isExpected(error)) world.failures.push(error);
    return undefined;
  };

  const start = (name: string) => {
    const process: Process = { name, isDead: false, pausedUntil: 0 };
    const instance = { process, isDone: false, engine: undefined as Engine | undefined };
    const live = async () => {
      let db;
      while (!db) {
        await network.wait(process, random.below(20));
        instance.engine = await world.openEngine(network.storeFor(process, world.store)).catch(tolerate);
        db = await instance.engine?.database(DATABASE).catch(tolerate);
      }
      const serve = async (client: Client) => {
        while (actions-- > 0) {
          const action = random.weighted(weights);
          world.note(`${name} starts to ${action}`);
          await client[action]().catch(tolerate);
          await network.wait(process, random.below(random.pick([1, 40])));
        }
      };
      const folder = network.folderFor(process, world.files);
      await Promise.all(
        Array.from({ length: 1 + random.below(3) }, () => serve(new Client(world, instance.engine!, db, folder))),
      );
      instance.isDone = true;
    };
    live().catch((error) => world.failures.push(error));
    return instance;
  };
  const instances = Array.from({ length: count }, (_, n) => start(`#${n + 1}`));
  const restart = () => instances.forEach(({ process }, n) => process.isDead && (instances[n] = start(process.name)));
  await drive(world, () => instances.every(({ isDone }) => isDone), restart);
  [network.faults, network.crashAt, network.weakSpot] = [NO_FAULTS, undefined, undefined];
  // Late commits land, and paused folds finish.
  while (await network.advance());
  return instances.map(({ engine }) => engine!);
}

/** Every instance agrees with the model at every level, and all that was archived comes back. */
async function checkAtRest(world: World, survivors: readonly Engine[], process: Process) {
  const { calendar, history, network } = world;
  const check = async (engine: Engine) => {
    const db = await engine.database(DATABASE);
    assert.ok(db.position >= history.acknowledged, 'an acknowledged entry is lost');
    compare(calendar, await observe(db, EVERY_LEVEL), history.states[db.position]);
    return db;
  };
  for (const engine of survivors) await check(engine);
  const engine = await world.openEngine(network.storeFor(process, world.store));
  const db = await check(engine);
  assert.equal(db.position, history.entries.length - 1, 'a new instance does not reach the end of the log');
  assert.deepEqual((await verify(engine, [db])).problems, []);
  await check(engine);

  await restoreRange(db, ALL_TIME, network.folderFor(process, world.files)).catch((error) => {
    if (!(error instanceof VarveError && error.code === 'not_archived')) throw error;
  });
  for (const { values } of history.last.series.values()) {
    const isArchived = (gone: (typeof values)[number]) =>
      values.filter(within(closedAround(calendar, gone))).every(({ archive }) => archive);
    assert.deepEqual(
      values.filter((value) => value.gone && isArchived(value)),
      [],
      'archived points do not come back',
    );
  }
  await db.fold();
  await check(await world.openEngine(network.storeFor(process, world.store)));
}

/** One run. Throws on the first thing that breaks a promise. */
export async function simulate({ seed, shared, actions = 90, crashAt }: Scenario) {
  const world = new World(seed, shared);
  const { network, random } = world;
  // No real timer may fire, and those of crashed instances must not keep the tests waiting.
  const timers = mock.method(globalThis, 'setTimeout', () => undefined);
  try {
    await complete(world, async (process) => {
      const engine = await world.openEngine(network.storeFor(process, world.store));
      const db = await engine.createDatabase(DATABASE, { zone: world.calendar.zone.name });
      if (random.chance(0.6)) await new Client(world, engine, db, network.folderFor(process, world.files)).policy(true);
    });
    while (await network.advance());
    network.operations = 0;
    if (!crashAt) [network.faults, network.weakSpot] = [faultsFor(world), random.pick(WEAK_SPOTS)];
    else if (crashAt !== 'never') network.crashAt = crashAt;
    const survivors = await runInstances(world, shared ? 2 + random.below(4) : 1, actions);
    const { operations } = network;
    await complete(world, (process) => checkAtRest(world, survivors, process));
    return { operations, trace: world.trace, counts: { ...world.history.seen, ...world.done, ...network.injected } };
  } catch (error) {
    const trace = world.trace.slice(world.trace.length - TRACE_LINES_SHOWN).join('\n');
    const scenario = `Seed ${seed}, ${shared ? 'shared' : 'embedded'}${crashAt ? `, crash at operation ${crashAt}` : ''}`;
    throw new Error(`${scenario}, step ${network.step}: ${messageOf(error)}\n${trace}`, { cause: error });
  } finally {
    timers.mock.restore();
    mock.reset();
  }
}
