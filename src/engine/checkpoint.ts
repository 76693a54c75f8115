import { catalogKey, stateKey } from '../documents/keys.ts';
import { DamagedError } from '../model/errors.ts';
import type { Store } from '../store/store.ts';
import { mapInLanes } from './concurrency.ts';
import { readPlain, updatePlain } from './plain-documents.ts';
import type { Page } from './records.ts';

const PAGE_LANES = 16;

/** How far a database has been folded and its log removed. Each number only ever rises. */
export interface State {
  /** Every document and page reflects the log at least up to here. */
  readonly checkpoint: number;
  /** Entries up to here may be gone, and their positions must not be trusted. Never past the checkpoint. */
  readonly floor: number;
  /** Entries up to here are gone. Never past the floor. */
  readonly trimmed: number;
  /** The names of the catalog's pages. */
  readonly pages: readonly string[];
}

const NEW_STATE: State = { checkpoint: 0, floor: 0, trimmed: 0, pages: [] };

export async function readState(store: Store, database: number): Promise<State> {
  return (await readPlain<State>(store, stateKey(database))) ?? NEW_STATE;
}

export async function raiseState(store: Store, database: number, to: Partial<State>): Promise<State> {
  const { checkpoint, floor, trimmed, pages } = { ...NEW_STATE, ...to };
  const raised = await updatePlain<State>(store, stateKey(database), (state = NEW_STATE) => ({
    checkpoint: Math.max(state.checkpoint, checkpoint),
    floor: Math.max(state.floor, floor),
    trimmed: Math.max(state.trimmed, trimmed),
    pages: [...new Set([...state.pages, ...pages])],
  }));
  return raised!;
}

export function readPages(store: Store, database: number, state: State): Promise<Page[]> {
  return mapInLanes(state.pages, PAGE_LANES, async (name) => {
    const page = await readPlain<Page>(store, catalogKey(database, name));
    if (!page) throw new DamagedError(catalogKey(database, name), 'it is missing');
    return page;
  });
}

export async function writePages(store: Store, database: number, pages: ReadonlyMap<string, Page>): Promise<void> {
  await mapInLanes([...pages], PAGE_LANES, ([name, page]) =>
    updatePlain<Page>(store, catalogKey(database, name), (stored) =>
      stored && stored.position >= page.position ? undefined : page,
    ),
  );
}
