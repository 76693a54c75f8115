import assert from 'node:assert/strict';
import { DESIGN_VIEWS } from '../../views/couchbase/design.ts';
import { startCouchDb } from '../support/couchdb.ts';
import { MemoryStore } from '../support/memory-store.ts';
import { removeFolder, scratchFolder, startTestService, type TestService } from '../support/service.ts';

const MINUTE_US = 60e6;
const START_US = Date.UTC(2015, 11, 20) * 1000;

/** `finest` is the last group level that the whole series has. */
const SERIES = [
  { name: 'living', count: 2000, stepUs: 13 * MINUTE_US + 1, finest: 4 },
  { name: 'hours', count: 1000, stepUs: 21 * MINUTE_US, finest: 4, keep: { raw: '1d' } },
  { name: 'days', count: 600, stepUs: 170 * MINUTE_US, finest: 3, keep: { raw: '1d', hour: '1d' } },
];

function lineOf(name: string, timeUs: number, n: number): string {
  // Large values that cancel show whether the sum is compensated.
  const price = (n % 2 ? -1e13 : 1e13) + ((n * 7919) % 1009) / 7;
  const others = [n % 3 === 0 && `open=${n % 4 === 0}`, n % 5 === 0 && `note="é ${n}"`].filter(Boolean);
  return `${name} ${[`price=${price}`, ...others].join(',')} ${timeUs}`;
}

describe('the native view on CouchDB, which shares the map-reduce contract', () => {
  const store = new MemoryStore({ shared: true, encoding: 'json' });
  let folder: string, couch: Awaited<ReturnType<typeof startCouchDb>>, service: TestService;

  before(async () => {
    folder = await scratchFolder();
    couch = await startCouchDb(folder);
    service = await startTestService({ store, tuning: { leafRows: 600, upkeepMs: 0 } });
    const { request } = service;
    for (const { name, count, stepUs, keep } of SERIES) {
      const lines = Array.from({ length: count }, (_, n) => lineOf(name, START_US + n * stepUs, n));
      await request.post('/write?precision=u').type('text').send(lines.join('\n')).expect(204);
      if (keep) assert.ok((await request.put(`/api/v1/policies/${name}`).send({ measurement: name, keep })).ok);
    }
    const cut = { measurement: 'living', start: '2016-01-03', end: '2016-01-05T12:30' };
    for (const [path, body] of [['flush'], ['delete', cut], ['expire', { grace: '0s' }], ['flush']] as const) {
      const { ok, text } = await request.post(`/api/v1/${path}`).send(body);
      assert.ok(ok, text);
    }
    const docs = [...store.documents]
      .filter(([key]) => !key.startsWith('log::'))
      .map(([_id, { bytes }]) => ({ _id, ...JSON.parse(Buffer.from(bytes).toString()) }));
    assert.ok(docs.some(({ type, table }) => type === 'leaf' && table.periods.length > 0));
    await couch.call('POST', '/_bulk_docs', { docs: [...docs, { _id: '_design/varve', views: DESIGN_VIEWS }] });
  });

  after(async () => {
    await Promise.all([service?.stop(), couch?.stop('SIGKILL')]);
    await removeFolder(folder);
  });

  for (const [index, { name, finest }] of SERIES.entries()) {
    it(`gives the rows of the stats view for the series "${name}"`, async () => {
      for (const field of ['price', 'open', 'note']) {
        for (let level = 0; level <= finest; level++) {
          const prefix = [`1.${index + 1}`, field];
          const range = { startkey: prefix, endkey: [...prefix, {}], group_level: 2 + level };
          const native = (await couch.call('POST', '/_design/varve/_view/stats', range)).rows;
          const query = { series: name, field, group_level: level };
          const own = (await service.request.get('/service/views/stats').query(query).expect(200)).body.rows;
          assert.ok(own.length > 0);
          assert.deepEqual(
            native.map(({ key }) => key.slice(2)),
            own.map(({ key }) => key ?? []),
          );
          own.forEach(({ key, value }, row) => {
            for (const stat of ['count', 'sum', 'min', 'max', 'avg', 'first', 'last']) {
              const [actual, expected] = [native[row].value[stat], value[stat]];
              const isRounded =
                ['sum', 'avg'].includes(stat) && Math.abs(actual - expected) < Math.abs(expected) * 1e-12;
              if (!isRounded)
                assert.equal(actual, expected, `${stat} of ${field} in ${key}: ${actual}, not ${expected}`);
            }
          });
        }
      }
    });
  }
});
