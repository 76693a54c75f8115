import { decodeDocument } from '../documents/codec.ts';
import { type Content, ROOT_PERIOD, type SeriesDocument } from '../documents/document.ts';
import { periodKey } from '../documents/keys.ts';
import { decoded, type TableRow } from '../documents/table.ts';
import { DamagedError } from '../model/errors.ts';
import type { Store } from '../store/store.ts';
import type { Period } from '../time/calendar.ts';
import type { Database } from './database.ts';

/** What a branch says of a child. */
export interface ParentRow extends TableRow {
  readonly position: number;
}

export interface Visit {
  readonly key: string;
  readonly period: Period;
  readonly bytes: Uint8Array;
  readonly document: SeriesDocument & { readonly content: Content };
  readonly parent: ParentRow | undefined;
}

/**
 * A folded series' documents as the store has them, parents first, while folds go on. A child may be newer than its
 * parent, as after a crash. Where a fold has unlisted one meanwhile, the parent and all beneath it come again.
 */
export async function* storedTree(store: Store, db: Database, series: number): AsyncGenerator<Visit | DamagedError> {
  const keyOf = (period: Period): string => periodKey(db.id, series, period, db.calendar.zone);

  /** Whether each period of a path from the root is now listed by the one before it. */
  async function isListed(path: readonly Period[]): Promise<boolean> {
    for (const [depth, period] of path.slice(0, -1).entries()) {
      const stored = await store.get(keyOf(period));
      const content = stored && decodeDocument(keyOf(period), stored.bytes, store.encoding).content;
      if (content?.type !== 'branch' || !content.table.periods.some(({ start }) => start === path[depth + 1]!.start))
        return false;
    }
    return true;
  }

  /** Ends with false if the last document of the path is not the one that its parent's row describes. */
  async function* visit(path: readonly Period[], parent?: ParentRow): AsyncGenerator<Visit | DamagedError, boolean> {
    const period = path.at(-1)!;
    const key = keyOf(period);
    for (let stored = await store.get(key); stored;) {
      let document;
      try {
        document = decodeDocument(key, stored.bytes, store.encoding);
      } catch (error) {
        if (!(error instanceof DamagedError)) throw error;
        yield error;
        return true;
      }
      const { content, position } = document;
      if (!content || position < (parent?.position ?? 0)) return false;
      yield { key, period, bytes: stored.bytes, document: { ...document, content }, parent };
      if (content.type === 'leaf') return true;

      const table = decoded(content.table);
      const missing: Period[] = [];
      for (const [row, child] of table.periods.entries()) {
        if (!(yield* visit([...path, child], { table, row, position: content.links[row]!.position })))
          missing.push(child);
      }
      if (missing.length === 0) return true;
      // A fold unlists the top of a subtree, and then removes it from the bottom up.
      if (!(await isListed(path))) return false;
      const { version } = stored;
      stored = await store.get(key);
      if (stored?.version !== version) continue;
      for (const child of missing) yield new DamagedError(keyOf(child), 'it is missing or out of date');
      return true;
    }
    return false;
  }

  if (!(yield* visit([ROOT_PERIOD]))) yield new DamagedError(keyOf(ROOT_PERIOD), 'it is missing');
}
