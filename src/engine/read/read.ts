import { DamagedError } from '../../model/errors.ts';
import type { Follower } from '../follower.ts';
import type { Host } from '../host.ts';
import { Loader, MissingChild } from './loader.ts';
import { Reader } from './reader.ts';

/**
 * Runs `work` until one run finds all its documents in memory. That run does not yield, so it sees one position:
 * documents at or past the checkpoint, none past the replica, and the head for whatever they may lack.
 */
export async function readAtOnePosition<T>(
  host: Host,
  database: number,
  follower: Follower,
  work: (reader: Reader) => T,
): Promise<T> {
  let loader = new Loader(host, database, follower.replica);
  let missed: Set<string> | undefined;
  const isCurrent = (): boolean =>
    loader.replica === follower.replica && loader.checkpoint === loader.replica.checkpoint;
  for (;;) {
    try {
      if (!isCurrent()) loader = new Loader(host, database, follower.replica);
      try {
        const result = work(new Reader(loader));
        if (loader.wanted.size === 0) return result;
      } catch (error) {
        // A run that lacked documents may fail for that alone.
        if (loader.wanted.size === 0) throw error;
      } finally {
        host.cache.shrink();
      }
      await loader.load(async (position) => {
        if (position > follower.replica.position) await follower.catchUp();
        return isCurrent();
      });
    } catch (error) {
      if (!(error instanceof MissingChild)) throw error;
      // A fold unlists a document before it removes it, so one that the same parent lists twice over is lost.
      const place = `${error.key} ${error.parentVersion}`;
      if (missed?.has(place)) throw new DamagedError(error.key, 'it is missing or out of date');
      (missed ??= new Set()).add(place);
      // The cached tree need not be the one that this read held, and may be just as old.
      follower.replica.trees.get(error.series)?.forget();
      loader = new Loader(host, database, follower.replica);
    }
  }
}
