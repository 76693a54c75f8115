import { z } from 'zod';
import type { Services } from '../../app/services.ts';
import type { Database } from '../../engine/database.ts';
import { InputError, NotFoundError, quote } from '../../model/errors.ts';
import {
  deletePolicy,
  describePolicy,
  getPolicy,
  governor,
  POLICIES,
  policiesOf,
  type Policy,
  policyBody,
  policyOf,
  putPolicy,
} from '../../retention/policies.ts';
import { emptySpace, forecast } from '../../retention/usage.ts';
import { DEFAULT_DATABASE } from '../exchange.ts';
import { type Call, type Route, route, type Scope } from '../route.ts';

const ONE_POLICY = '/api/v1/policies/:name';

const inDatabase = z.object({ db: z.string().optional() });
const maybeDry = inDatabase.extend({
  dry_run: z.stringbool().default(false).describe('Change nothing, and count what would expire'),
});

/** Says why a policy has no effect, which is otherwise noticed only when the disk is full. */
function notesOn(db: Database, policy: Policy, policies: Policy[]): string[] {
  const [alone, together] = [governor(db, [policy]), governor(db, policies)];
  const matched = [...db.catalog.all()].filter(alone);
  if (matched.length === 0) return ['No series matches this policy yet.'];
  const overruled = matched.filter((series) => together(series)!.policies[0] !== policy.name);
  if (!overruled[0]) return [];
  const by = quote(together(overruled[0])!.policies[0]);
  return [
    `In ${overruled.length} of its ${matched.length} series, a more specific or longer policy such as ${by} wins.`,
  ];
}

export function policyRoutes({ engine }: Services): Route[] {
  /** Without `db`: the default database if it has the policy, else the only one that has. */
  async function databaseWith(call: Call<{ db?: string }>, scope: Scope): Promise<Database> {
    if (call.query.db) return call.database(call.query.db);
    const name = call.params.name!;
    const holders = (await engine.databases()).filter(
      (db) => call.may(scope, db.name) && db.records(POLICIES).has(name),
    );
    const found = holders.length === 1 ? holders[0] : holders.find((db) => db.name === DEFAULT_DATABASE);
    if (found) return found;
    if (holders.length === 0) {
      throw new NotFoundError('unknown_policy', `There is no policy ${quote(name)}. GET /api/v1/policies lists them.`);
    }
    const names = quote(holders.map((db) => db.name));
    throw new InputError(
      'ambiguous_policy',
      `The databases ${names} each have a policy ${quote(name)}. Name one with db.`,
    );
  }

  return [
    route({
      method: 'GET',
      path: '/api/v1/policies',
      summary: 'Lists the retention policies of one database, or of all.',
      scope: 'read',
      query: inDatabase,
      async handle(call) {
        const all = call.query.db ? [await call.database(call.query.db)] : await engine.databases();
        const readable = all.filter((db) => call.may('read', db.name));
        return { policies: readable.flatMap((db) => policiesOf(db).map((policy) => describePolicy(db.name, policy))) };
      },
    }),
    route({
      method: 'GET',
      path: ONE_POLICY,
      summary: 'Shows a retention policy.',
      scope: 'read',
      query: inDatabase,
      async handle(call) {
        const db = await databaseWith(call, 'read');
        return describePolicy(db.name, getPolicy(db, call.params.name!));
      },
    }),
    route({
      method: 'PUT',
      path: ONE_POLICY,
      summary: 'Sets a retention policy, and creates its database if need be.',
      scope: 'admin',
      longRunning: true,
      query: maybeDry,
      body: policyBody,
      async handle(call) {
        const { query, body } = call;
        if (query.db && body.db && query.db !== body.db) {
          const cause = `The parameter db is ${quote(query.db)}, but the body's is ${quote(body.db)}`;
          throw new InputError('bad_policy', `${cause}. Give one of them.`);
        }
        const name = body.db || query.db || DEFAULT_DATABASE;
        const policy = policyOf(call.params.name!, body);
        const db = await call.database(name, { create: !query.dry_run }).catch((error: unknown) => {
          if (!(error instanceof NotFoundError && query.dry_run)) throw error;
        });
        if (!db) {
          const wouldExpire = { points: 0, bytes: 0, series: 0, levels: emptySpace() };
          return { ...describePolicy(name, policy), wouldExpire, notes: [`There is no database ${quote(name)} yet.`] };
        }
        const policies = [...policiesOf(db).filter((other) => other.name !== policy.name), policy];
        const reply = { ...describePolicy(db.name, policy), notes: notesOn(db, policy, policies) };
        if (query.dry_run) return { ...reply, wouldExpire: await forecast(db, policies, policy.name, call.signal) };
        await putPolicy(db, policy);
        return reply;
      },
    }),
    route({
      method: 'DELETE',
      path: ONE_POLICY,
      summary: 'Removes a retention policy. Its series fall to the next that matches them.',
      scope: 'admin',
      longRunning: true,
      query: maybeDry,
      async handle(call) {
        const db = await databaseWith(call, 'admin');
        const { name } = getPolicy(db, call.params.name!);
        if (!call.query.dry_run) return deletePolicy(db, name);
        const others = policiesOf(db).filter((other) => other.name !== name);
        return { wouldExpire: await forecast(db, others, name, call.signal) };
      },
    }),
  ];
}
