import { AuthenticationFailureError, type Bucket, type Cluster, type Collection, connect } from 'couchbase';
import { InputError, messageOf, UnavailableError, VarveError } from '../model/errors.ts';
import type { StoreAddress } from './address.ts';

export const DEFAULT_NAME = '_default';
/** A read needs no disk sync and no replica. */
const READ_TIMEOUT_SHARE = 0.25;

export interface Connection {
  readonly label: string;
  readonly cluster: Cluster;
  readonly bucket: Bucket;
  readonly scopeName: string;
  readonly collection: Collection;
}

function remedyFor(label: string, error: unknown): string {
  if (error instanceof AuthenticationFailureError) {
    return "Check VARVE_STORE_USERNAME and VARVE_STORE_PASSWORD, and the user's role on the bucket.";
  }
  // The SDK reports a certificate that it does not trust as a timeout.
  const trust = label.startsWith('couchbases:') ? ' and that trust_certificate names its root certificate' : '';
  return `Check that the cluster is healthy and reachable${trust}, then try again.`;
}

export function couchbaseError(label: string, error: unknown): VarveError {
  if (error instanceof VarveError) return error;
  const remedy = remedyFor(label, error);
  return new UnavailableError('store_unavailable', `Couchbase at ${label} failed: ${messageOf(error)}. ${remedy}`, {
    cause: error,
  });
}

/** Connects to `couchbase[s]://hosts/bucket[/scope/collection][?options of the SDK]`. */
export async function connectCouchbase(address: StoreAddress): Promise<Connection> {
  const { scheme, hosts, path, query, timeoutMs, label, username, password } = address;
  if (path.length === 2 || path.length > 3) {
    throw new InputError('bad_store', `The path of ${label} must be /bucket or /bucket/scope/collection.`);
  }
  const [bucketName = 'varve', scopeName = DEFAULT_NAME, collectionName = DEFAULT_NAME] = path;
  try {
    const cluster = await connect(`${scheme}://${hosts}?${query}`, {
      username,
      password,
      timeouts: {
        kvTimeout: Math.ceil(timeoutMs * READ_TIMEOUT_SHARE),
        kvDurableTimeout: timeoutMs,
        bootstrapTimeout: timeoutMs,
        managementTimeout: timeoutMs,
      },
      // Orphan reporting must stay on: without it SDK 4.8.1 crashes the process when a connection drops mid-write.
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
