import { ROOT_PERIOD } from '../documents/document.ts';
import { catalogKey, stateKey } from '../documents/keys.ts';
import { Calendar } from '../time/calendar.ts';
import { Zone } from '../time/zone.ts';
import { readState } from './checkpoint.ts';
import { mapInLanes } from './concurrency.ts';
import { removeTrees } from './fold/documents.ts';
import type { LogSource } from './follower.ts';
import { readPlain } from './plain-documents.ts';
import { type Page, type RecordChange, SETTINGS_TABLE } from './records.ts';

const LANES = 32;

/** Removes all that a dropped database has stored. What says where things are goes last, so it can be resumed. */
export async function purgeDatabase({ store, log, database, zone }: LogSource, now: number): Promise<void> {
  const state = await readState(store, database);
  const settings = new Map<string, unknown>([['zone', zone]]);
  const note = ([table, key, value]: RecordChange): unknown => table === SETTINGS_TABLE && settings.set(key, value);
  for (const name of state.pages.filter((page) => page.startsWith(SETTINGS_TABLE))) {
    const page = await readPlain<Page>(store, catalogKey(database, name));
    for (const [key, value] of page?.records ?? []) note([SETTINGS_TABLE, key, value]);
  }
  let last = state.checkpoint;
  for await (const entry of log.readFrom(last + 1)) {
    entry.records.forEach(note);
    last++;
  }
  const calendar = new Calendar(Zone.named(settings.get('zone') as string));
  const ids = Array.from({ length: Number(settings.get('lastSeriesId') ?? 0) }, (_, n) => n + 1);
  await mapInLanes(ids, LANES, (id) => {
    const series = { measurement: '', tags: {}, fields: [], types: [], database, id };
    return removeTrees({ store, calendar, series, job: { database, now } }, [ROOT_PERIOD], Number.MAX_SAFE_INTEGER);
  });
  await (log.erase?.() ?? log.trim(state.trimmed, last));
  for (const key of [...state.pages.map((name) => catalogKey(database, name)), stateKey(database)]) {
    const stored = await store.get(key);
    if (stored) await store.remove(key, stored.version);
  }
}
