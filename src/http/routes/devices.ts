import { z } from 'zod';
import type { Database } from '../../engine/database.ts';
import { NotFoundError, quote } from '../../model/errors.ts';
import { checkedDevice, type Device, findDevice, listDevices, putDevices, removeDevice } from '../../query/devices.ts';
import { JsonObject } from '../../query/where.ts';
import { countParameter, databaseToList, dbOnly } from '../parameters.ts';
import { type Call, type Route, route } from '../route.ts';

const listed = dbOnly.extend({ offset: countParameter(), limit: countParameter() });

/** What the list gives can be loaded again as it is. */
const manyDevices = z.object({
  devices: z.array(z.strictObject({ tag: z.string(), value: z.string(), attributes: JsonObject })),
  total: z.number().optional().describe('Ignored'),
});

function deviceAt(db: Database, { tag, value }: Call['params']): Device {
  const device = findDevice(db, tag!, value!);
  if (device) return device;
  throw new NotFoundError(
    'unknown_device',
    `No device is described for the value ${quote(value)} of the tag ${quote(tag)}. GET /api/v1/devices lists them.`,
  );
}

async function list(call: Call<z.output<typeof listed>>): Promise<object> {
  const { query, params } = call;
  const { offset = 0, limit = Infinity } = query;
  const db = await databaseToList(call, query.db);
  const all = (db ? listDevices(db) : []).filter(({ tag }) => tag === (params.tag ?? tag));
  return { devices: all.slice(offset, offset + limit), total: all.length };
}

export function devicesRoutes(): Route[] {
  const path = '/api/v1/devices';
  return [
    route({ method: 'GET', path, summary: 'Lists the devices.', scope: 'read', query: listed, handle: list }),
    route({
      method: 'GET',
      path: `${path}/:tag`,
      summary: 'Lists the devices that one tag names.',
      scope: 'read',
      query: listed,
      handle: list,
    }),
    route({
      method: 'POST',
      path,
      summary: 'Describes many devices, all or none.',
      scope: 'write',
      query: dbOnly,
      body: manyDevices,
      async handle(call) {
        const { query, body } = call;
        const devices = body.devices.map(({ tag, value, attributes }) => checkedDevice(tag, value, attributes));
        await putDevices(await call.database(query.db, { create: true }), devices);
        return { devices: devices.length };
      },
    }),
    route({
      method: 'PUT',
      path: `${path}/:tag/:value`,
      summary: 'Describes the device that series with this tag value come from, replacing what was said of it.',
      scope: 'write',
      query: dbOnly,
      body: JsonObject,
      async handle(call) {
        const { query, params, body } = call;
        const device = checkedDevice(params.tag!, params.value!, body);
        await putDevices(await call.database(query.db, { create: true }), [device]);
        return device;
      },
    }),
    route({
      method: 'GET',
      path: `${path}/:tag/:value`,
      summary: 'One device.',
      scope: 'read',
      query: dbOnly,
      handle: async (call) => deviceAt(await call.database(call.query.db), call.params),
    }),
    route({
      method: 'DELETE',
      path: `${path}/:tag/:value`,
      summary: "Forgets a device's description. Its readings stay.",
      scope: 'write',
      query: dbOnly,
      async handle(call) {
        const { query, params } = call;
        const db = await call.database(query.db);
        await removeDevice(db, deviceAt(db, params));
      },
    }),
  ];
}
