import { join } from 'node:path';
import { InputError, quote } from '../model/errors.ts';
import { parseAddress } from './address.ts';
import { StoreInParts } from './in-parts.ts';
import type { Store } from './store.ts';

/** Opens the store that `url` names, or without one the embedded store in `dataDir`. Only its driver is loaded. */
export async function openStore({ url, dataDir }: { url?: string; dataDir: string }): Promise<Store> {
  if (!url) return (await import('./level.ts')).LevelStore.open(join(dataDir, 'store'));
  const address = parseAddress(url);
  switch (address.scheme) {
    case 'couchbase':
    case 'couchbases':
      return new StoreInParts(await (await import('./couchbase.ts')).CouchbaseStore.open(address));
    case 'mongodb':
    case 'mongodb+srv':
      return new StoreInParts(
        await (await import('./mongodb.ts').catch(explainMissingDriver)).MongoStore.open(address),
      );
    default:
      throw new InputError(
        'bad_store',
        `There is no store of the kind ${quote(address.scheme)}. Use couchbase://, couchbases://, mongodb:// or mongodb+srv://, or leave the address out for the embedded store.`,
      );
  }
}

function explainMissingDriver(error: NodeJS.ErrnoException): never {
  if (error.code !== 'ERR_MODULE_NOT_FOUND') throw error;
  throw new InputError('bad_store', 'The optional MongoDB driver is not installed. Run: npm install mongodb@8');
}
