import { Dataset, DAY, HOUR, MINUTE } from '../dataset.ts';
import { answerTo, bucketRows, mean, monthOf } from '../expected.ts';
import { medianMs } from '../measure.ts';
import type { Target } from '../report.ts';
import type { Run, Suite } from '../run.ts';
import type { Server } from '../server.ts';
import { check, load, timeColdAndWarm } from '../trials.ts';

const UNDER_A_SECOND: Target = { is: 'under', value: 1000 };

async function timeDecade(run: Run): Promise<void> {
  const [start, lastYear, end] = [2011, 2020, 2021].map((year) => Date.UTC(year, 0, 1)) as [number, number, number];
  const stepMs = Math.min(DAY, Math.ceil(5 / run.settings.scale) * MINUTE);
  const shape = { series: 1, rows: Math.floor((end - start) / stepMs), fields: ['f0'], start, stepMs };
  const [varve, data] = [await run.varve(), new Dataset(shape, run.settings.seed)];
  await load(varve, data);
  const months = bucketRows(data, monthOf, mean);
  const [one, ten] = [lastYear, start].map((from) =>
    varve.query(data, { aggregates: ['mean'], every: '1mo', start: from, end }),
  );
  await check(one!, months.slice(-12));
  await check(ten!, months);
  const [oneMs, tenMs] = await medianMs(
    () => one!.send(),
    () => ten!.send(),
  );
  run.record(varve, 'one year by month', 'ms', oneMs!);
  run.record(varve, 'ten years by month', 'ms', tenMs!);
  run.record(varve, 'ten years over one', 'times', tenMs! / oneMs!, { is: 'at most', value: 2 });
}

export const devices: Suite = {
  about: 'ten years of one series, and a month of 10,000 devices (times the scale) that report every two hours',
  async perform(run) {
    await run.step('ten years', () => timeDecade(run));
    const shape = { series: run.scaled(10_000), rows: 31 * 12, fields: ['f0'], stepMs: 2 * HOUR };
    const data = new Dataset(shape, run.settings.seed);
    const question = { aggregate: 'mean', everyMs: DAY, byRegion: true } as const;
    const [bodies, expected] = [data.bodies(), answerTo(data, question)];

    async function trial(server: Server): Promise<void> {
      run.record(server, 'load', 'ns a value', (await load(server, data, bodies)).ns);
      await timeColdAndWarm(run, server, 'daily mean by region', server.ask(data, question), expected, UNDER_A_SECOND);
    }

    await run.step('Varve', async () => {
      const varve = await run.varve();
      await trial(varve);
      const register = Array.from({ length: shape.series }, (_, series) => {
        const { device, region } = data.tagsOf(series);
        return { tag: 'device', value: device, attributes: { area: region } };
      });
      await varve.send('POST', '/api/v1/devices', { devices: register });
      const ask = varve.query(data, { aggregates: ['mean'], every: '1d', groupBy: ['area'] });
      await timeColdAndWarm(run, varve, 'the same by a registered attribute', ask, expected, UNDER_A_SECOND);
    });
    await run.onPeers('devices', trial);
  },
};
