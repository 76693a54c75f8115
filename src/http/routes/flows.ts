import { z } from 'zod';
import type { Services } from '../../app/services.ts';
import type { Flow } from '../../flows/flow.ts';
import { InputError, NotFoundError, quote } from '../../model/errors.ts';
import { LIMITS } from '../../model/limits.ts';
import { JsonQuery } from '../../query/json-query.ts';
import { choices } from '../../query/lookup.ts';
import { DEFAULT_DATABASE } from '../exchange.ts';
import { type Call, type Route, route } from '../route.ts';

const InDatabase = z.object({ db: z.string().optional() });

const FlowBody = z.object({
  db: z.string().optional(),
  query: JsonQuery.extend({ db: z.string().optional() }),
  into: z.string().describe('The measurement that takes the rows.'),
  intoDb: z.string().optional().describe('Another database for them.'),
  passThrough: z.array(z.string()).max(LIMITS.fieldsPerSeries).default([]),
});

function describe(flow: Flow): object {
  const { db, definition } = flow.parts;
  return {
    ...flow.status(),
    db: db.name,
    ...definition.source,
    into: definition.into,
    intoDb: flow.parts.targetName(),
  };
}

export function flowsRoutes({ flows }: Services): Route[] {
  const find = async (call: Call, database: string | undefined): Promise<Flow> => {
    const db = await call.database(database);
    const ofDatabase = (await flows.list()).filter(({ parts }) => parts.db === db);
    const flow = ofDatabase.find(({ parts }) => parts.name === call.params.name);
    if (flow) return flow;
    const cause = `The database ${quote(db.name)} has no flow ${quote(call.params.name)}`;
    throw new NotFoundError('unknown_flow', `${cause}. ${choices(ofDatabase.map(({ parts }) => parts.name))}`);
  };
  return [
    route({
      method: 'GET',
      path: '/api/v1/flows',
      summary: 'Lists the flows, with their rates, errors and lag.',
      scope: 'read',
      query: InDatabase,
      async handle(call) {
        const only = call.query.db === undefined ? undefined : await call.database(call.query.db);
        const isShown = ({ parts: { db } }: Flow): boolean => db === (only ?? db) && call.may('read', db.name);
        return { flows: (await flows.list()).filter(isShown).map(describe) };
      },
    }),
    route({
      method: 'GET',
      path: '/api/v1/flows/:name',
      summary: 'Describes one flow.',
      scope: 'read',
      query: InDatabase,
      handle: async (call) => describe(await find(call, call.query.db)),
    }),
    route({
      method: 'PUT',
      path: '/api/v1/flows/:name',
      summary: "Creates or replaces a flow, which keeps a query's rows written into a measurement.",
      scope: 'admin',
      query: InDatabase,
      body: FlowBody,
      async handle(call) {
        const { db: inQuery, ...query } = call.body.query;
        const named = [call.body.db, inQuery, call.query.db].filter((one) => one !== undefined);
        const [name = DEFAULT_DATABASE, other] = new Set(named);
        if (other !== undefined) {
          const cause = `"db" is both ${quote(name)} and ${quote(other)}`;
          throw new InputError('bad_parameter', `${cause}. Give one, and name the database written to as "intoDb".`);
        }
        const { intoDb = name, into, passThrough } = call.body;
        call.authorize('admin', intoDb);
        const db = await call.database(name, { create: true });
        const target = await call.database(intoDb, { create: true });
        await flows.put(
          db,
          call.params.name!,
          { source: { query, passThrough: [...new Set(passThrough)] }, into },
          target,
        );
        return describe(await find(call, name));
      },
    }),
    route({
      method: 'DELETE',
      path: '/api/v1/flows/:name',
      summary: 'Removes a flow. What it wrote stays.',
      scope: 'admin',
      query: InDatabase,
      handle: async (call) => flows.remove((await find(call, call.query.db)).parts),
    }),
  ];
}
