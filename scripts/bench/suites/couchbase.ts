import { WireServer } from '../../../test/support/couchbase/server.ts';
import { Dataset, DAY, fieldNames, MINUTE } from '../dataset.ts';
import { answerTo } from '../expected.ts';
import type { Run, Suite } from '../run.ts';
import { checkStored, load, recordLoad, timeColdAndWarm } from '../trials.ts';
import { timeSingleLines } from './writes.ts';

async function timeAdapter(run: Run, wire: WireServer): Promise<void> {
  const shape = { series: run.scaled(100), rows: (7 * DAY) / MINUTE, fields: fieldNames(2), stepMs: MINUTE };
  const [varve, data] = [await run.varve({ store: wire.url() }), new Dataset(shape, run.settings.seed)];
  let operations = 0;
  wire.fault = () => void operations++;
  recordLoad(run, varve, 'a week of minutes', await load(varve, data));
  run.record(varve, 'store operations in the load', 'per 1,000 values', (operations * 1000) / data.values);
  const question = { aggregate: 'mean', everyMs: DAY, byRegion: true } as const;
  await timeColdAndWarm(run, varve, 'daily mean by region', varve.ask(data, question), answerTo(data, question));
  await checkStored(varve, data);
  await timeSingleLines(run, varve);
}

export const couchbase: Suite = {
  about: "the adapter and the real SDK against the tests' wire server, NOT a Couchbase: no disk, network or replicas",
  async perform(run) {
    const wire = await WireServer.start();
    await run.step('adapter', () => timeAdapter(run, wire));
    await wire.stop();
  },
};
