import { AuthenticationFailureError, type Bucket, type Cluster, type Collection, connect } from 'couchbase';
import { InputError, messageOf, UnavailableError, VarveError } from '../model/errors.ts';
import type { StoreAddress } from './address.ts';

export const DEFAULT_NAME = '_default';
/** The SDK sends a durable write's timeout in 16 bits, so a longer one would wrap around. */
const MAX_TIMEOUT_MS = 70_000;
const DEFAULT_TIMEOUT_MS = 10_000;
/** A read needs no disk sync and no replica. */
const READ_TIMEOUT_SHARE = 0.25;

export interface Connection {
  readonly label: string;
  readonly cluster: Cluster;
  readonly bucket: Bucket;
  readonly scopeName: string;
  readonly collection: Collection;
}

export function couchbaseError(label: string, error: unknown): VarveError {
  if (error instanceof VarveError) return error;
  const remedy =
    error instanceof AuthenticationFailureError
      ? "Check VARVE_STORE_USERNAME and VARVE_STORE_PASSWORD, and the user's role on the bucket."
      : 'Check that the cluster is healthy and reachable, then try again.';
  return new UnavailableError('store_unavailable', `Couchbase at ${label} failed: ${messageOf(error)}. ${remedy}`, {
    cause: error,
  });
}

/** Connects to `couchbase[s]://hosts/bucket[/scope/collection][?options]`. Options but `timeout_ms` are the SDK's. */
export async function connectCouchbase(address: StoreAddress): Promise<Connection> {
  const { scheme, hosts, path, label, username, password } = address;
  if (path.length === 2 || path.length > 3) {
    throw new InputError('bad_store', `The path of ${label} must be /bucket or /bucket/scope/collection.`);
  }
  const options = new URLSearchParams(address.query);
  const timeout = Number(options.get('timeout_ms') ?? DEFAULT_TIMEOUT_MS);
  if (!(Number.isInteger(timeout) && timeout > 0 && timeout <= MAX_TIMEOUT_MS)) {
    throw new InputError('bad_store', `timeout_ms of ${label} must be a whole number from 1 to ${MAX_TIMEOUT_MS}.`);
  }
  options.delete('timeout_ms');
  const [bucketName = 'varve', scopeName = DEFAULT_NAME, collectionName = DEFAULT_NAME] = path;
  try {
    // The SDK does not read `+` as a space.
    const cluster = await connect(`${scheme}://${hosts}?${String(options).replaceAll('+', '%20')}`, {
      username,
      password,
      timeouts: {
        kvTimeout: Math.ceil(timeout * READ_TIMEOUT_SHARE),
        kvDurableTimeout: timeout,
        bootstrapTimeout: timeout,
        managementTimeout: timeout,
      },
      // Orphan reporting must stay on: without it SDK 4.7.1 crashes the process when a connection drops mid-write.
      tracingConfig: { enableTracing: false },
      metricsConfig: { enableMetrics: false },
      appTelemetryConfig: { enabled: false },
    });
    const bucket = cluster.bucket(bucketName);
    return { label, cluster, bucket, scopeName, collection: bucket.scope(scopeName).collection(collectionName) };
  } catch (error) {
    throw couchbaseError(label, error);
  }
}
