import { ConflictError, InputError, quote } from '../model/errors.ts';
import { LIMITS } from '../model/limits.ts';

const MAX_NAME_BYTES = 200;
const FIRST_POLICY = 'autogen';

/** An InfluxDB retention policy is a database of its own. Of those with one `base`, one at most is the default. */
export interface Listing {
  /** Never reused, so what a dropped database leaves behind cannot show up in another. */
  readonly id: number;
  readonly base: string;
  readonly policy: string;
  readonly isDefault: boolean;
  /** The zone that it was made with. */
  readonly zone: string;
}

/** The `databases` document. */
export interface DatabaseList {
  /** Rises with every change, so that a slow read cannot bring back an older list. */
  readonly revision: number;
  readonly lastId: number;
  readonly live: readonly Listing[];
  /** Their documents are still to be removed. */
  readonly dropped: readonly Listing[];
}

export const EMPTY_LIST: DatabaseList = { revision: 0, lastId: 0, live: [], dropped: [] };

export function fullName({ base, policy, isDefault }: Listing): string {
  return isDefault ? base : `${base}/${policy}`;
}

export function splitName(name: string): { base: string; policy: string | undefined } {
  const slash = name.indexOf('/');
  return slash < 0 ? { base: name, policy: undefined } : { base: name.slice(0, slash), policy: name.slice(slash + 1) };
}

export function findListing(list: DatabaseList, name: string): Listing | undefined {
  const { base, policy } = splitName(name);
  return list.live.find(
    (listing) => listing.base === base && (policy === undefined ? listing.isDefault : listing.policy === policy),
  );
}

function checkName(name: string, part: string): void {
  if (part !== '' && !/^\.\.?$|[/\\\p{Cc}\p{Surrogate}]/u.test(part) && Buffer.byteLength(part) <= MAX_NAME_BYTES)
    return;
  const rule = `Use db or db/policy, each of 1 to ${MAX_NAME_BYTES} bytes without slashes or control characters`;
  throw new InputError('bad_database_name', `${quote(name)} cannot name a database. ${rule}.`);
}

/** Undefined if it is there already. `db/rp` brings the default `db` with it, if that is missing. */
export function withDatabase(
  list: DatabaseList,
  name: string,
  options: { zone: string; policy?: string },
): DatabaseList | undefined {
  if (findListing(list, name)) return undefined;
  const { base, policy: named } = splitName(name);
  const policy = named ?? options.policy ?? FIRST_POLICY;
  for (const part of [base, policy]) checkName(name, part);
  if (named === undefined && findListing(list, `${base}/${policy}`)) return withDefault(list, `${base}/${policy}`);
  if (named !== undefined && !list.live.some((listing) => listing.base === base)) {
    const withBase = withDatabase(list, base, { zone: options.zone })!;
    return withDatabase(withBase, name, options) ?? withBase;
  }
  if (list.live.length >= LIMITS.databases) {
    throw new ConflictError(
      'too_many_databases',
      `${quote(name)} would pass the limit of ${LIMITS.databases} databases. Drop some first.`,
    );
  }
  const id = list.lastId + 1;
  return {
    ...list,
    lastId: id,
    live: [...list.live, { id, base, policy, isDefault: named === undefined, zone: options.zone }],
  };
}

export function withDefault(list: DatabaseList, name: string): DatabaseList | undefined {
  const chosen = findListing(list, name);
  const mark = (listing: Listing): Listing =>
    listing.base === chosen?.base ? { ...listing, isDefault: listing === chosen } : listing;
  return chosen && { ...list, live: list.live.map(mark) };
}

export function withoutDatabase(list: DatabaseList, name: string): DatabaseList | undefined {
  const { base, policy } = splitName(name);
  const goes = (listing: Listing): boolean =>
    listing.base === base && (policy === undefined || listing.policy === policy);
  if (!list.live.some(goes)) return undefined;
  return {
    ...list,
    live: list.live.filter((listing) => !goes(listing)),
    dropped: [...list.dropped, ...list.live.filter(goes)],
  };
}
