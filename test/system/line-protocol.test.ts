import assert from 'node:assert/strict';
import * as fc from 'fast-check';
import { lineFormatter } from '../../src/formats/line-protocol/format.ts';
import { parseLines } from '../../src/formats/line-protocol/parse.ts';
import { seriesName } from '../../src/model/series-key.ts';
import { fieldNames, seriesNames, typedValues } from '../formats/line-arbitraries.ts';
import { startInfluxd } from '../support/influxql/influxd.ts';
import { eventually } from '../support/process.ts';
import { removeFolder, scratchFolder } from '../support/service.ts';

describe('line protocol in a real InfluxDB', () => {
  let folder;
  let influx;
  const write = (body) => fetch(`${influx.url}/write?db=test`, { method: 'POST', body });
  async function query(q) {
    const reply = await fetch(`${influx.url}/query?db=test&epoch=u`, {
      method: 'POST',
      body: new URLSearchParams({ q }),
    });
    return (await reply.json()).results;
  }

  before(async () => {
    folder = await scratchFolder();
    influx = await startInfluxd(folder);
    await eventually(() => query('CREATE DATABASE test'));
  });

  after(async () => {
    await influx?.stop();
    await removeFolder(folder);
  });

  it('reads what Varve writes as the same points', async () => {
    // InfluxDB can lose track of where a line ends after a tag with a backslash before a space.
    const usable = seriesNames.filter(({ key }) => !key.includes('\\\\ '));
    const samples = await fc.sample(fc.tuple(usable, fieldNames, typedValues), { seed: 3, numRuns: 400 });
    const lines = [];
    const expected = samples.map(([drawn, field, [type, value]], n) => {
      // InfluxDB unescapes a measurement twice, so it cannot query one that holds a backslash.
      const series = seriesName(`${1000 + n}${drawn.measurement.replaceAll('\\', '')}`, drawn.tags);
      const time = 1_736_066_400_000_001 + n;
      lines.push(lineFormatter(series, field, type)(time, value));
      return [series.key, field, [[time, type === 'boolean' ? value === 1 : value]]];
    });
    const reply = await write(lines.join(''));
    assert.equal(reply.status, 204, await reply.text());
    const results = await query(samples.map((_, n) => `SELECT *::field FROM /^${1000 + n}/ GROUP BY *`).join(';'));
    results.forEach(({ series: [{ name, tags = {}, columns, values }] = [{ name: '', columns: [] }] }, n) => {
      assert.deepEqual([seriesName(name, tags).key, columns[1], values], expected[n]);
    });
    assert.equal(results.length, samples.length);
  });

  it('refuses bad lines in the same words', async () => {
    const keys = ['m', ',a=b v=1', 'm, v=1', 'm,a v=1', 'm,a= v=1', 'm,=b v=1', 'm,a=b=c v=1', 'm,a=1,a=2 v=1'];
    const fields = ['', 'v', 'v 1', '=1', 'v=1,', 'v=1,=2', 'v=1,,w=2', 'v=1 x', 'v=1 +1', 'v=1 1.5', 'v=1 1 2'];
    const values = ['', '+1', 'NaN', 'Inf', '-', '.', '1e', '1e999', '1.5i', '1e3i', '1.2.3', '0x10', 'tRUE', '"a'];
    for (const line of [...keys, ...fields.map((text) => `m ${text}`), ...values.map((text) => `m v=${text}`)]) {
      const { error } = await (await write(line)).json();
      const { errors } = parseLines(Buffer.from(line), { precision: 'ns', now: 0 });
      assert.equal(errors[0].reason, error.split("': ")[1], line);
    }
  });
});
