import { DesignDocument, DesignDocumentNamespace, type DesignDocumentView, StorageBackend } from 'couchbase';
import { InputError } from '../model/errors.ts';
import type { StoreAddress } from './address.ts';
import { connectCouchbase, couchbaseError, DEFAULT_NAME } from './couchbase-connection.ts';

/** Creates or replaces a production design document, where the bucket can run one. */
export async function publishDesign(
  address: StoreAddress,
  name: string,
  views: Record<string, DesignDocumentView>,
): Promise<void> {
  const refusal = (cause: string): InputError =>
    new InputError(
      'no_native_views',
      `Cannot publish a view to ${address.label}: ${cause}. Use /service/views instead.`,
    );
  if (!address.scheme.startsWith('couchbase')) throw refusal('only Couchbase runs design documents');
  if (address.path.slice(1).some((part) => part !== DEFAULT_NAME)) {
    throw refusal('Couchbase runs views over the default collection only');
  }
  const { cluster, bucket } = await connectCouchbase(address);
  try {
    const { storageBackend } = await cluster.buckets().getBucket(bucket.name);
    if (storageBackend === StorageBackend.Magma) throw refusal('a Magma bucket runs no views');
    await bucket
      .viewIndexes()
      .upsertDesignDocument(new DesignDocument({ name, views }), DesignDocumentNamespace.Production);
  } catch (error) {
    throw couchbaseError(address.label, error);
  } finally {
    await cluster.close();
  }
}
