import { mkdir, readdir, realpath, rm, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { ClassicLevel } from 'classic-level';
import { ConflictError, messageOf, UnavailableError } from '../model/errors.ts';

export type Level = ClassicLevel<string, Buffer>;

/** Room for a new manifest and the first writes, beyond the table that replaying the log makes. */
const SPARE_BYTES = 1024 * 1024;

/** A second attempt from the same process would close the lock file, which drops the POSIX lock of the first. */
const lockedHere = new Set<string>();

/** LevelDB has no switch for its ever-growing diary, but does without one when it can neither rotate nor open it. */
async function createFolder(path: string): Promise<void> {
  if ((await mkdir(path, { recursive: true })) === undefined) return;
  await writeFile(join(path, 'LOG.old'), '');
  await mkdir(join(path, 'LOG'));
}

export function diskError(action: string, directory: string, error: unknown): UnavailableError {
  const cause = messageOf((error as Error).cause ?? error);
  const remedy = 'Free some disk space, or check the disk and its permissions.';
  return new UnavailableError('store_unavailable', `Cannot ${action} ${directory}: ${cause}. ${remedy}`, {
    cause: error,
  });
}

/**
 * Takes the folder for this process and returns the way to give it back. The lock is that of a second, empty
 * database, because the real one lets go of its own while it is reopened after a failed write.
 */
export async function lockFolder(directory: string): Promise<() => Promise<void>> {
  await createFolder(directory);
  await createFolder(join(directory, 'owner'));
  const path = await realpath(join(directory, 'owner'));
  const inUse = new ConflictError(
    'data_in_use',
    `The data folder ${directory} is in use by another Varve process. Stop that one, reach it with --url, or choose another folder with --data.`,
  );
  if (lockedHere.has(path)) throw inUse;
  lockedHere.add(path);
  const lock = new ClassicLevel(path);
  try {
    await lock.open();
  } catch (error) {
    lockedHere.delete(path);
    throw (error as { cause?: { code?: string } }).cause?.code === 'LEVEL_LOCKED' ? inUse : error;
  }
  return async () => {
    await lock.close();
    lockedHere.delete(path);
  };
}

export async function openLevel(directory: string): Promise<Level> {
  const level: Level = new ClassicLevel(directory, {
    valueEncoding: 'buffer',
    // The engine caches decoded documents, and the system caches the files.
    cacheSize: 1024 * 1024,
    // Open tables are mapped into memory, so these are as low as LevelDB allows: 64 tables of 1 MB.
    maxOpenFiles: 74,
    maxFileSize: 1024 * 1024,
  });
  await level.open();
  return level;
}

/** The size of the folder's files whose names end in `suffix`. */
async function bytesOfFiles(directory: string, suffix: string): Promise<number> {
  let total = 0;
  for (const name of await readdir(directory)) {
    if (name.endsWith(suffix)) total += (await stat(join(directory, name))).size;
  }
  return total;
}

/** Throws unless the disk takes what reopening will write. Only writing tells: quotas do not show as used space. */
export async function checkRoomToReopen(directory: string): Promise<void> {
  const probe = join(directory, 'probe');
  try {
    await writeFile(probe, Buffer.alloc((await bytesOfFiles(directory, '.log')) + SPARE_BYTES), { flush: true });
  } finally {
    await rm(probe, { force: true });
  }
}
