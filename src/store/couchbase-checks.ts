import {
  BucketNotFoundError,
  BucketType,
  DurabilityImpossibleError,
  DurabilityLevel,
  DurabilityLevelNotAvailableError,
} from 'couchbase';
import { InputError, quote } from '../model/errors.ts';
import type { Connection } from './couchbase-connection.ts';

/** On disk on a majority: at any lower level a failover together with a crash can lose an acknowledged write. */
export const DURABILITY = DurabilityLevel.PersistToMajority;

const PROBE_KEY = 'probe';

const PROBLEMS = {
  noDisk:
    'the bucket keeps its documents in memory only (it is ephemeral or memcached), so a restart would lose them. Use a bucket of the type Couchbase',
  maxTtl:
    "a maxTTL makes Couchbase delete documents that Varve still needs. Set the collection's maxTTL to -1, or both the bucket's and the collection's to 0, and expire data with a retention policy",
  replicas:
    "durable writes are impossible, because too few data nodes hold the bucket's replicas. On a single node set its replicas to 0; otherwise use 1 or 2 replicas, bring the missing nodes back and rebalance",
};

function unfit({ label }: Connection, problem: string): InputError {
  return new InputError('unfit_store', `Cannot use ${label}: ${problem}.`);
}

/** Refuses a bucket that would lose data or block writes, and says which setting to change. */
export async function checkBucket(connection: Connection): Promise<void> {
  const hasSettings = await checkSettings(connection);
  const { collection } = connection;
  try {
    await collection.upsert(PROBE_KEY, { type: 'probe' }, { durabilityLevel: DURABILITY });
  } catch (error) {
    if (error instanceof DurabilityImpossibleError) throw unfit(connection, PROBLEMS.replicas);
    if (error instanceof DurabilityLevelNotAvailableError) throw unfit(connection, PROBLEMS.noDisk);
    throw error;
  }
  // A maxTTL also shows as an expiry that nobody asked for.
  if (!hasSettings && (await collection.get(PROBE_KEY, { withExpiry: true })).expiryTime) {
    throw unfit(connection, PROBLEMS.maxTtl);
  }
}

/** False if the settings cannot be read, as when only the data port is open to this machine. */
async function checkSettings(connection: Connection): Promise<boolean> {
  const { cluster, bucket, scopeName, collection } = connection;
  let settings, scopes;
  try {
    settings = await cluster.buckets().getBucket(bucket.name);
    scopes = await bucket.collections().getAllScopes();
  } catch (error) {
    if (!(error instanceof BucketNotFoundError)) return false;
    throw unfit(connection, `there is no bucket ${quote(bucket.name)}. Create it, or name another in the address`);
  }
  if (settings.bucketType !== BucketType.Couchbase) throw unfit(connection, PROBLEMS.noDisk);
  const found = scopes.find(({ name }) => name === scopeName)?.collections.find(({ name }) => name === collection.name);
  if (!found) {
    throw unfit(connection, `there is no collection ${quote(`${scopeName}.${collection.name}`)}. Create it first`);
  }
  // A collection's 0 inherits from the bucket, and its -1 opts out.
  if ((found.maxExpiry || settings.maxExpiry || 0) > 0) throw unfit(connection, PROBLEMS.maxTtl);
  return true;
}
