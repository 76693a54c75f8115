import type { Database } from '../engine/database.ts';
import { rawTtlOf, setRawTtl } from '../retention/policies.ts';
import { DAY, HOUR, MINUTE, SECOND } from '../time/units.ts';
import { allPolicies, type Context, invalid, openDatabase, openPolicies, policiesOf } from './context.ts';
import type { PolicyOptions, PolicyStatement } from './syntax/ast.ts';
import type { Listing } from './table.ts';

/** Varve has no shards or replicas of its own. These are kept only so that clients read back what they set. */
interface Nominal {
  readonly shardMicros: number;
  readonly replication: number;
}

const NOMINAL_TABLE = 'influxql';
const NOMINAL_KEY = 'policy';

function microsOf(nanos: bigint | undefined): number {
  return Number((nanos ?? 0n) / 1000n);
}

function nominalOf(db: Database): Nominal {
  const ttl = rawTtlOf(db);
  const stored = db.records<Nominal>(NOMINAL_TABLE).get(NOMINAL_KEY);
  const usual = ttl === 0 || ttl >= 180 * DAY ? 7 * DAY : ttl >= 2 * DAY ? DAY : HOUR;
  return { shardMicros: stored?.shardMicros || usual, replication: stored?.replication ?? 1 };
}

/** As Go prints it: `168h0m0s`. */
function durationText(micros: number): string {
  if (micros === 0) return '0s';
  return `${Math.floor(micros / HOUR)}h${Math.floor((micros % HOUR) / MINUTE)}m${(micros % MINUTE) / SECOND}s`;
}

function checkOptions(names: readonly (string | undefined)[], { duration, replication }: PolicyOptions): void {
  if (names.some((name) => name === '' || name?.includes('/'))) throw invalid('invalid name');
  if (duration && microsOf(duration) < HOUR) throw invalid('retention policy duration must be at least 1h0m0s');
  if (replication === 0) throw invalid('replication factor must be greater than 0');
}

async function applyOptions(db: Database, { duration, shardDuration, replication }: PolicyOptions): Promise<void> {
  if (duration !== undefined) await setRawTtl(db, microsOf(duration));
  if (shardDuration === undefined && replication === undefined) return;
  await db.commit(() => {
    const before = db.records<Nominal>(NOMINAL_TABLE).get(NOMINAL_KEY);
    const given = microsOf(shardDuration);
    const nominal: Nominal = {
      shardMicros: shardDuration === undefined ? (before?.shardMicros ?? 0) : given && Math.max(given, HOUR),
      replication: replication ?? before?.replication ?? 1,
    };
    return { records: [[NOMINAL_TABLE, NOMINAL_KEY, nominal]] };
  });
}

export async function createDatabase(
  name: string,
  options: PolicyOptions | undefined,
  context: Context,
): Promise<void> {
  // A first write creates a database too, so a collector's token is enough, unless the statement sets a TTL.
  context.authorize(options ? 'admin' : 'write', name);
  checkOptions([name, options?.name], options ?? {});
  const policies = await policiesOf(context, name);
  if (policies.length === 0) {
    return applyOptions(await context.engine.createDatabase(name, { policy: options?.name }), options ?? {});
  }
  if (!options) return;
  const same = policies.find(({ policy }) => policy === (options.name ?? 'autogen'));
  if (!same?.isDefault || (options.duration !== undefined && rawTtlOf(same) !== microsOf(options.duration))) {
    throw invalid('retention policy conflicts with an existing policy');
  }
}

export async function createPolicy({ name, database, options }: PolicyStatement, context: Context): Promise<void> {
  const policies = await openPolicies(context, 'admin', database);
  checkOptions([name], options);
  if (options.duration === undefined) throw invalid('CREATE RETENTION POLICY needs a DURATION, such as 30d or INF');
  const existing = policies.find(({ policy }) => policy === name);
  if (existing && rawTtlOf(existing) !== microsOf(options.duration)) throw invalid('retention policy already exists');
  if (!existing) await applyOptions(await context.engine.createDatabase(`${database}/${name}`), options);
  if (options.isDefault) await context.engine.setDefaultPolicy(`${database}/${name}`);
}

export async function alterPolicy({ name, database, options }: PolicyStatement, context: Context): Promise<void> {
  const db = await openDatabase(context, 'admin', { database, policy: name });
  checkOptions([name], options);
  if (options.name !== undefined) throw invalid('renaming a retention policy is not supported');
  // The default policy decides where everyone's writes go, which is more than a right to one policy allows.
  if (options.isDefault) context.authorize('admin', database);
  await applyOptions(db, options);
  if (options.isDefault) await context.engine.setDefaultPolicy(`${database}/${name}`);
}

/** Drops a database, or one of its policies. What is not there is no error. */
export async function drop(database: string, policy: string | undefined, context: Context): Promise<void> {
  const name = policy === undefined ? database : `${database}/${policy}`;
  context.authorize('admin', name);
  const policies = await policiesOf(context, database);
  if (policies.some((db) => policy === undefined || db.policy === policy)) await context.engine.dropDatabase(name);
}

export async function showDatabases(context: Context): Promise<Listing[]> {
  const all = await allPolicies(context);
  const visible = all.filter(({ name }) => context.may('read', name) || context.may('write', name));
  const names = new Set(visible.map(({ base }) => base));
  return [{ name: 'databases', columns: ['name'], values: [...names].map((name) => [name]) }];
}

export async function showPolicies(database: string | undefined, context: Context): Promise<Listing[]> {
  const values = (await openPolicies(context, 'read', database)).map((db) => {
    const { shardMicros, replication } = nominalOf(db);
    return [db.policy, durationText(rawTtlOf(db)), durationText(shardMicros), replication, db.isDefault];
  });
  return [{ columns: ['name', 'duration', 'shardGroupDuration', 'replicaN', 'default'], values }];
}
