import assert from 'node:assert/strict';
import { once } from 'node:events';
import { get } from 'node:http';
import { BatchBuilder, checkedSeriesName, checkedShape } from '../../src/model/batch.ts';
import { useService } from '../flows/support.ts';
import { eventually } from '../support/process.ts';

describe('GET /api/v1/stream', () => {
  const t = useService();
  const listen = async (query) => (await once(get(`${t.service.url}/api/v1/stream?${query}`), 'response'))[0];

  it('sends the new points of one measurement, also of a database made later', async () => {
    const response = await listen('db=later&measurement=m');
    let text = '';
    response.on('data', (chunk) => (text += chunk));
    await t.write('m v=0 0');
    await t.write('other v=1 0\nm,id=a v=2,s="x" 1', 'later');
    const expected = { measurement: 'm', tags: { id: 'a' }, time: '1970-01-01T00:00:01Z', fields: { v: 2, s: 'x' } };
    await eventually(() =>
      assert.deepEqual(
        text.match(/(?<=^data: ).*/gm).map((line) => JSON.parse(line)),
        [expected],
      ),
    );
    response.destroy();
  });

  it('drops a listener that does not read', async () => {
    const response = await listen('');
    const closed = new Promise((resolve) => response.on('error', () => {}).on('close', resolve));
    const db = await t.service.services.engine.database('default', { create: true });
    const layout = { series: checkedSeriesName('m', {}), shape: checkedShape(['v'], ['float']) };
    for (let time = 0; time < 1_200_000;) {
      const batch = new BatchBuilder();
      while (batch.rowCount < 100_000) batch.addRow(layout, time++, [1]);
      await db.write(batch.finish());
    }
    response.resume();
    await closed;
    assert.equal(response.complete, false);
  });
});
