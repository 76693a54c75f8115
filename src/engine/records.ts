import { crc32 } from 'node:zlib';

/** Sets a value, or removes it with `null`. Applying one again is harmless, so pages may be newer than the checkpoint. */
export type RecordChange = readonly [table: string, key: string, value: unknown];

export const SERIES_TABLE = 'series';
export const SETTINGS_TABLE = 'settings';
export const DAYS_TABLE = 'days';
export const HOLDS_TABLE = 'holds';

const SERIES_PER_PAGE = 512;
const PAGES_PER_TABLE = 32;
const NO_RECORDS: ReadonlyMap<string, never> = new Map<string, never>();

export interface Page {
  readonly table: string;
  readonly position: number;
  readonly records: readonly (readonly [key: string, value: unknown])[];
}

function pageOf(table: string, key: string): string {
  return `${table}-${table === SERIES_TABLE ? Math.floor(Number(key) / SERIES_PER_PAGE) : crc32(key) % PAGES_PER_TABLE}`;
}

/** Revisions are unique across reloads, so a cache never takes new records for old. */
let lastRevision = 0;

/** The small tables that a database keeps in memory: series, settings, devices, policies, flows. Values never change in place. */
export class Records {
  private readonly tables = new Map<string, { values: Map<string, unknown>; revision: number }>();
  private readonly pages = new Map<string, { table: string; keys: Set<string>; changedAt: number }>();

  table<T>(name: string): ReadonlyMap<string, T> {
    return (this.tables.get(name)?.values as Map<string, T> | undefined) ?? NO_RECORDS;
  }

  revision(name: string): number {
    return this.tables.get(name)?.revision ?? 0;
  }

  apply([name, key, value]: RecordChange, position: number): void {
    const table = this.tables.getOrInsertComputed(name, () => ({ values: new Map(), revision: 0 }));
    const pageName = pageOf(name, key);
    const page = this.pages.getOrInsertComputed(pageName, () => ({ table: name, keys: new Set(), changedAt: 0 }));
    table.revision = ++lastRevision;
    page.changedAt = Math.max(page.changedAt, position);
    if (value === null) {
      table.values.delete(key);
      page.keys.delete(key);
    } else {
      table.values.set(key, value);
      page.keys.add(key);
    }
  }

  /** The pages that changed after `checkpoint`, by name, as they stand at the present `position`. */
  pagesChangedAfter(checkpoint: number, position: number): Map<string, Page> {
    const changed = new Map<string, Page>();
    for (const [name, { table, keys, changedAt }] of this.pages) {
      const values = this.table(table);
      if (changedAt > checkpoint)
        changed.set(name, { table, position, records: Array.from(keys, (key) => [key, values.get(key)]) });
    }
    return changed;
  }
}
