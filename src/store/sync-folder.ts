import { open } from 'node:fs/promises';

/** Makes the names in a folder durable: syncing a new or renamed file does not. */
export async function syncFolder(path: string): Promise<void> {
  // Windows cannot open a folder, and needs no such sync.
  if (process.platform === 'win32') return;
  await using folder = await open(path);
  await folder.sync();
}
