import assert from 'node:assert/strict';
import { runInNewContext } from 'node:vm';
import { parseAddress } from '../../src/store/address.ts';
import { publishDesign } from '../../src/store/couchbase-design.ts';
import { DESIGN_NAME, DESIGN_VIEWS } from '../../views/couchbase/design.ts';
import { WireServer } from '../support/couchbase/server.ts';

describe("the native view's map", () => {
  /** A leaf with a point in every hour of a month. */
  function emitted(fieldCount: number) {
    const fields = Array.from({ length: fieldCount }, (_, n) => `temperature_${n}`);
    const ts_data = Array.from({ length: 744 }, (_, hour) => [Date.UTC(2016, 7, 1, hour), ...fields.map(() => 21.37)]);
    const doc = { type: 'leaf', series: '1.7', fields, table: { periods: [], stats: [] }, ts_data };
    const rows: [key: unknown[], value: number[]][] = [];
    runInNewContext(`(${DESIGN_VIEWS.stats.map})(doc)`, { doc, emit: (key, value) => rows.push([key, value]) });
    return rows;
  }

  for (const [fieldCount, period, rowsPerField] of [
    [10, 'hours', 744],
    [30, 'days', 31],
  ] as const) {
    it(`keeps ${fieldCount} fields within Couchbase's limit, as ${period}`, () => {
      const rows = emitted(fieldCount);
      assert.equal(rows.length, fieldCount * rowsPerField);
      assert.equal(
        rows.reduce((sum, [, [, count]]) => sum + count, 0),
        fieldCount * 744,
      );
      assert.ok(JSON.stringify(rows).length < 2 ** 20);
    });
  }
});

describe('publishing the native view', () => {
  let server: WireServer;
  afterEach(() => server.stop());
  const publish = (path?: string) => publishDesign(parseAddress(server.url({ path })), DESIGN_NAME, DESIGN_VIEWS);

  it('stores it as a production design document', async () => {
    server = await WireServer.start();
    await publish();
    assert.deepEqual([...server.designs], [['varve', { views: DESIGN_VIEWS }]]);
  });

  it('refuses where Couchbase would not run it', async () => {
    server = await WireServer.start({ storageBackend: 'magma' });
    await assert.rejects(publish(), /Magma/);
    await assert.rejects(publish('varve/plant/history'), /default collection only/);
    assert.equal(server.designs.size, 0);
  });
});
