import { join } from 'node:path';
import { InputError } from '../model/errors.ts';
import type { Store } from './store.ts';

/** Opens the store that `url` names, or without one the embedded store in `dataDir`. Only its driver is loaded. */
export async function openStore({ url, dataDir }: { url?: string; dataDir: string }): Promise<Store> {
  if (url) throw new InputError('unknown_store', 'The store address names no known store. Leave it out.');
  const { LevelStore } = await import('./level.ts');
  return LevelStore.open(join(dataDir, 'store'));
}
