import type { Measurement, Series } from '../engine/catalog.ts';
import type { Database } from '../engine/database.ts';
import { compareText } from '../model/compare.ts';
import { type MapKey, mapKeyOf } from '../model/map-key.ts';
import { attributeOf, attributeSources, DEVICES_TABLE } from './devices.ts';
import type { Filter, Group } from './model.ts';

type TagIndex = ReadonlyMap<string, ReadonlySet<number>>;

/** Bounds the cache of one database, in references to series; an entry counts as `ENTRY_WEIGHT` more. */
const MAX_CACHED_SERIES = 1_000_000;
const ENTRY_WEIGHT = 100;

/** What follows from the catalog and the device register alone, until either changes. */
interface Cache {
  readonly catalogRevision: number;
  readonly deviceRevision: number;
  readonly groups: Map<MapKey, readonly Group[]>;
  readonly indexes: Map<string, TagIndex>;
  weight: number;
}

const caches = new WeakMap<Database, Cache>();

function cacheOf(db: Database): Cache {
  const catalogRevision = db.catalog.revision;
  const deviceRevision = db.revision(DEVICES_TABLE);
  let cache = caches.get(db);
  if (
    cache?.catalogRevision !== catalogRevision ||
    cache.deviceRevision !== deviceRevision ||
    cache.weight > MAX_CACHED_SERIES
  ) {
    caches.set(db, (cache = { catalogRevision, deviceRevision, groups: new Map(), indexes: new Map(), weight: 0 }));
  }
  return cache;
}

/** A series' tag, else its device's attribute, else `''`. */
export function tagValue(db: Database, series: Series, key: string): string {
  return series.tags[key] ?? String(attributeOf(db, series.tags, key) ?? '');
}

/** Whether `key` is a tag of the measurement, or an attribute of devices that one of its tags names. */
export function isTagKey(db: Database, measurement: Measurement, key: string): boolean {
  if (measurement.tags.has(key)) return true;
  const sources = attributeSources(db).get(key);
  return sources?.some((tag) => measurement.tags.has(tag)) ?? false;
}

/** The measurement's tags and device attributes, sorted. */
export function tagKeys(db: Database, measurement: Measurement): string[] {
  const keys = new Set([...measurement.tags.keys(), ...attributeSources(db).keys()]);
  return [...keys].filter((key) => isTagKey(db, measurement, key)).toSorted();
}

/** The ids of the series with each value of a tag or device attribute. */
export function tagIndex(db: Database, measurement: Measurement, key: string): TagIndex {
  if (!attributeSources(db).has(key)) return measurement.tags.get(key) ?? new Map();
  const cache = cacheOf(db);
  const cacheKey = JSON.stringify([measurement.name, key]);
  const known = cache.indexes.get(cacheKey);
  if (known) return known;
  const index = new Map<string, Set<number>>();
  for (const series of measurement.series.values()) {
    const value = tagValue(db, series, key);
    if (value) index.set(value, (index.get(value) ?? new Set<number>()).add(series.id));
  }
  cache.indexes.set(cacheKey, index);
  cache.weight += measurement.series.size;
  return index;
}

const valueSets = new WeakMap<Filter, ReadonlySet<string>>();

/** What is left of a filter once a series' tags are known: a verdict, or the conditions on its rows. */
export function narrowFilter(db: Database, filter: Filter, series: Series): Filter | boolean {
  switch (filter.kind) {
    case 'tag':
      return valueSets.getOrInsertComputed(filter, () => new Set(filter.values)).has(tagValue(db, series, filter.key));
    case 'tagTest':
      return filter.test(tagValue(db, series, filter.key));
    case 'series':
      return filter.test(series);
    case 'row':
      return filter;
    case 'not': {
      const inner = narrowFilter(db, filter.filter, series);
      return typeof inner === 'boolean' ? !inner : { kind: 'not', filter: inner };
    }
    default: {
      const decisive = filter.kind === 'or';
      const filters: Filter[] = [];
      for (const part of filter.filters) {
        const inner = narrowFilter(db, part, series);
        if (inner === decisive) return decisive;
        if (typeof inner !== 'boolean') filters.push(inner);
      }
      return filters.length > 0 ? { kind: filter.kind, filters } : !decisive;
    }
  }
}

/** The ids of at least all series that match, or `undefined` where the index cannot narrow them. */
function candidates(db: Database, measurement: Measurement, filter: Filter): number[] | undefined {
  if (filter.kind === 'tag' || filter.kind === 'tagTest') {
    if (filter.kind === 'tag' ? filter.values.includes('') : filter.test('')) return undefined;
    const index = tagIndex(db, measurement, filter.key);
    const values = filter.kind === 'tag' ? filter.values : [...index.keys()].filter((value) => filter.test(value));
    return [...new Set(values)].flatMap((value) => [...(index.get(value) ?? [])]);
  }
  if (filter.kind !== 'and' && filter.kind !== 'or') return undefined;
  const parts = filter.filters.map((part) => candidates(db, measurement, part)).filter((part) => part !== undefined);
  if (filter.kind === 'and') return parts.toSorted((a, b) => a.length - b.length)[0];
  return parts.length === filter.filters.length ? [...new Set(parts.flat())] : undefined;
}

function matching(db: Database, measurement: Measurement, filter: Filter | undefined): readonly Series[] {
  if (!filter) return measurement.sorted();
  const indexed = candidates(db, measurement, filter)?.map((id) => measurement.series.get(id)!);
  const sorted = indexed?.toSorted((a, b) => compareText(a.key, b.key)) ?? measurement.sorted();
  return sorted.filter((series) => narrowFilter(db, filter, series) !== false);
}

/** Text that is equal for filters that select the same series, or `undefined` if a test has no id. */
function identify(filter: Filter): string | undefined {
  if (filter.kind === 'row') return 'row';
  if (filter.kind === 'series') return undefined;
  if (filter.kind === 'tag') return JSON.stringify([filter.key, filter.values]);
  if (filter.kind === 'tagTest') return filter.id === undefined ? undefined : JSON.stringify([filter.key, filter.id]);
  const parts = (filter.kind === 'not' ? [filter.filter] : filter.filters).map(identify);
  return parts.includes(undefined) ? undefined : `${filter.kind}(${parts.join()})`;
}

function partition(db: Database, selected: readonly Series[], keys: readonly string[]): Group[] {
  const groups = new Map<MapKey, { id: string; tags: Record<string, string>; series: Series[] }>();
  for (const series of selected) {
    // NUL sorts before all else, so the joined texts sort as the lists do; one inside a value is escaped.
    const id = keys.map((key) => tagValue(db, series, key).replaceAll('\0', '\0\x01')).join('\0\0');
    let group = groups.get(mapKeyOf(id));
    if (!group) {
      groups.set(mapKeyOf(id), (group = { id, tags: Object.setPrototypeOf({}, null), series: [] }));
      for (const key of keys) group.tags[key] = tagValue(db, series, key);
    }
    group.series.push(series);
  }
  return [...groups.values()].toSorted((a, b) => compareText(a.id, b.id)).map(({ tags, series }) => ({ tags, series }));
}

/**
 * The series that can match, parted by the values of `groupBy` (`*` is every tag) and sorted by them. The same
 * objects come back until the catalog or the devices change, so a caller may key a `WeakMap` by them.
 */
export function selectGroups(
  db: Database,
  measurement: Measurement,
  filter: Filter | undefined,
  groupBy: readonly string[] = [],
): readonly Group[] {
  const cache = cacheOf(db);
  const filterId = filter ? identify(filter) : '';
  const cacheKey =
    filterId === undefined ? undefined : mapKeyOf(JSON.stringify([measurement.name, groupBy]) + filterId);
  const known = cacheKey === undefined ? undefined : cache.groups.get(cacheKey);
  if (known) return known;
  const keys = new Set(groupBy.flatMap((key) => (key === '*' ? [...measurement.tags.keys()] : key)));
  const selected = matching(db, measurement, filter);
  const groups = partition(db, selected, [...keys].toSorted());
  if (cacheKey !== undefined) {
    cache.groups.set(cacheKey, groups);
    cache.weight += selected.length + groups.length * keys.size + filterId!.length + ENTRY_WEIGHT;
  }
  return groups;
}

/** The series that can match, sorted by key. */
export function selectSeries(db: Database, measurement: Measurement, filter?: Filter): readonly Series[] {
  return selectGroups(db, measurement, filter)[0]?.series ?? [];
}
