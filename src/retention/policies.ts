import { z } from 'zod';
import type { Series } from '../engine/catalog.ts';
import type { Database } from '../engine/database.ts';
import { InputError, NotFoundError, quote } from '../model/errors.ts';
import { LIMITS } from '../model/limits.ts';
import { tagValue } from '../query/select.ts';
import { type Level, LEVELS } from '../time/calendar.ts';
import { approximateMicros, formatDuration, parseDuration } from '../time/duration.ts';

export const POLICIES = 'policies';

/** The policy behind InfluxQL's `DURATION`. */
const DURATION_POLICY = 'duration';

/** How long each level is kept. One left out is kept for ever. */
export type Keep = Readonly<Partial<Record<Level, string>>>;

export interface Policy {
  readonly name: string;
  readonly measurement?: string;
  /** Pairs rather than an object, so that any text is safe as a tag key. */
  readonly where: readonly (readonly [tag: string, values: readonly string[]])[];
  readonly keep: Keep;
  readonly archive: boolean;
}

/** What holds for a series: the merged terms of the equally specific policies that match it. */
export interface Terms {
  /** The one that keeps detail longest comes first. */
  readonly policies: readonly string[];
  readonly keep: Keep;
  readonly archive: boolean;
}

const nameText = z.string().min(1).max(LIMITS.nameBytes);
const ttl = z.string({ error: 'expected a duration such as "30d", or "forever"' }).nullish();
const isObject = (value: unknown): value is object =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

export const policyBody = z.strictObject({
  /** Accepted so that a policy can be read, edited and put back. */
  name: z.string().optional(),
  db: z.string().optional(),
  measurement: nameText.optional(),
  // Checked by `whereOf`: zod's records drop a key named `__proto__`, which would widen the policy.
  where: z.unknown().optional().describe('A value or a list of values for each tag.'),
  keep: z.strictObject({ raw: ttl, hour: ttl, day: ttl, month: ttl, year: ttl }),
  archive: z.boolean().default(false),
});

function whereOf(where: unknown = {}): Policy['where'] {
  if (!isObject(where)) {
    throw new InputError('bad_policy', `The where ${quote(where)} is not an object. Write it like {"room": "attic"}.`);
  }
  return Object.entries(where).map(([tag, value]) => {
    const values: unknown[] = [value].flat();
    if (values.length > 0 && values.every((item) => typeof item === 'string')) return [tag, values];
    const cause = `The tag ${quote(tag)} in where is ${quote(value)}.`;
    throw new InputError('bad_policy', `${cause} Give it a text, or a list of at least one.`);
  });
}

function lengthOf(keep: Keep, level: Level): number {
  const text = keep[level];
  return text === undefined ? Infinity : Math.round(approximateMicros(parseDuration(text, `keep.${level}`)));
}

function keepOf(given: z.infer<typeof policyBody>['keep']): Keep {
  const keep: Partial<Record<Level, string>> = {};
  for (const [index, level] of LEVELS.entries()) {
    const text = given[level];
    if (typeof text === 'string' && text !== 'forever') keep[level] = text;
    if (lengthOf(keep, level) === 0) {
      // To users of InfluxDB a zero means "for ever".
      const remedy = 'Leave the level out to keep it for ever, or give a length such as 1d.';
      throw new InputError('bad_policy', `The keep.${level} ${quote(text)} would keep nothing. ${remedy}`);
    }
    const finer = LEVELS[index - 1];
    if (finer && lengthOf(keep, finer) > lengthOf(keep, level)) {
      const cause = `The level ${finer} (${keep[finer] ?? 'left out, so for ever'}) would outlive ${level} (${text}).`;
      throw new InputError('bad_policy', `${cause} Keep ${finer} for at most as long as ${level}.`);
    }
  }
  return keep;
}

/** Checks what the schema cannot. */
export function policyOf(name: string, body: z.infer<typeof policyBody>): Policy {
  if (!nameText.safeParse(name).success) {
    throw new InputError('bad_name', `The policy name ${quote(name)} must have 1 to ${LIMITS.nameBytes} characters.`);
  }
  const { measurement, archive } = body;
  return { name, ...(measurement && { measurement }), where: whereOf(body.where), keep: keepOf(body.keep), archive };
}

/** A policy as the API shows it. */
export function describePolicy(db: string, { where, ...policy }: Policy): object {
  const entries = where.map(([tag, values]) => [tag, values.length === 1 ? values[0] : values]);
  return { db, ...policy, where: Object.fromEntries(entries) };
}

export function policiesOf(db: Database): Policy[] {
  return [...db.records<Policy>(POLICIES).values()].toSorted((a, b) => (a.name < b.name ? -1 : 1));
}

export function getPolicy(db: Database, name: string): Policy {
  const policy = db.records<Policy>(POLICIES).get(name);
  if (policy) return policy;
  const known = quote(policiesOf(db).map((other) => other.name));
  throw new NotFoundError('unknown_policy', `The database ${quote(db.name)} has no policy ${quote(name)}: ${known}.`);
}

export async function putPolicy(db: Database, policy: Policy): Promise<void> {
  await db.commit(() => ({ records: [[POLICIES, policy.name, policy]] }));
}

export async function deletePolicy(db: Database, name: string): Promise<void> {
  await db.commit(() => ({ records: [[POLICIES, getPolicy(db, name).name, null]] }));
}

function specificity({ where, measurement }: Policy): number {
  return 2 * where.length + Number(measurement !== undefined);
}

function longestFirst(a: Policy, b: Policy): number {
  const level = LEVELS.find((each) => lengthOf(a.keep, each) !== lengthOf(b.keep, each));
  return level ? lengthOf(b.keep, level) - lengthOf(a.keep, level) : 0;
}

/** Among equally specific policies each level gets the longest time, so that none of them loses what it asks for. */
function termsOf(matching: readonly Policy[]): Terms | undefined {
  const highest = matching.reduce((most, policy) => Math.max(most, specificity(policy)), 0);
  const tied = matching.filter((policy) => specificity(policy) === highest).toSorted(longestFirst);
  if (tied.length === 0) return undefined;
  const keep: Partial<Record<Level, string>> = {};
  for (const level of LEVELS) {
    const longest = tied.reduce((a, b) => (lengthOf(b.keep, level) > lengthOf(a.keep, level) ? b : a)).keep[level];
    if (longest !== undefined) keep[level] = longest;
  }
  return { policies: tied.map((policy) => policy.name), keep, archive: tied.some((policy) => policy.archive) };
}

/** Tells what holds for each series. Series that match the same policies get the same object. */
export function governor(db: Database, policies = policiesOf(db)): (series: Series) => Terms | undefined {
  const termsByMatch = new Map<string, Terms | undefined>();
  return (series) => {
    const matching = policies.filter(
      ({ measurement = series.measurement, where }) =>
        measurement === series.measurement &&
        where.every(([tag, values]) => values.includes(tagValue(db, series, tag))),
    );
    const key = JSON.stringify(matching.map((policy) => policy.name));
    if (!termsByMatch.has(key)) termsByMatch.set(key, termsOf(matching));
    return termsByMatch.get(key);
  };
}

/** How long the database as a whole keeps its points, in microseconds; 0 is for ever, as in InfluxQL. */
export function rawTtlOf(db: Database): number {
  const terms = termsOf(policiesOf(db).filter((policy) => specificity(policy) === 0));
  return terms?.keep.raw === undefined ? 0 : lengthOf(terms.keep, 'raw');
}

/** InfluxQL's `DURATION`, in microseconds; 0 is for ever. Only points expire by it: aggregates stay. */
export async function setRawTtl(db: Database, micros: number): Promise<void> {
  const unit = (['d', 'h', 'm', 's'] as const).find(
    (each) => micros % approximateMicros({ count: 1, unit: each }) === 0,
  );
  const one = { count: 1, unit: unit ?? 'us' } as const;
  const raw = formatDuration({ ...one, count: micros / approximateMicros(one) });
  await db.commit(() => {
    const before = db.records<Policy>(POLICIES).get(DURATION_POLICY);
    if (micros === 0) return before && { records: [[POLICIES, DURATION_POLICY, null]] };
    const policy = policyOf(DURATION_POLICY, { keep: { raw }, archive: before?.archive ?? false });
    return { records: [[POLICIES, DURATION_POLICY, policy]] };
  });
}
