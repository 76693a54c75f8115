import { Dataset, DAY, fieldNames, HOUR, MINUTE, SECOND, type Shape } from '../dataset.ts';
import { answerTo, type Question } from '../expected.ts';
import { bytesIn } from '../measure.ts';
import { formatNumber, type Target } from '../report.ts';
import type { Run, Suite } from '../run.ts';
import type { Server } from '../server.ts';
import { checkStored, load, type LoadCost, recordLoad, timeColdAndWarm } from '../trials.ts';

const BOUNDED_MEMORY: Target = { is: 'under', value: 1024 };
/** "The cost holds", with room for noise. */
const COST_HOLDS: Target = { is: 'at most', value: 1.25 };

function describe(run: Run, name: string, { shape, values }: Dataset): void {
  const [series, rows, all] = [shape.series, shape.rows, values].map(formatNumber);
  run.notes.push(`${name}: ${series} series x ${rows} points x ${shape.fields.length} fields = ${all} values`);
}

async function race(run: Run, name: string, shape: Shape, everyMs: number, memory?: Target): Promise<void> {
  const data = new Dataset(shape, run.settings.seed);
  const isText = shape.kind === 'text';
  const question: Question = { aggregate: isText ? 'count' : 'sum', everyMs };
  const [bodies, expected] = [data.bodies(), answerTo(data, question)];
  describe(run, name, data);

  async function trial(server: Server): Promise<void> {
    recordLoad(run, server, name, await load(server, data, bodies), memory);
    await server.stop();
    run.record(server, `${name}: disk`, 'bytes a value', bytesIn(server.folder) / data.values);
    await timeColdAndWarm(run, server, `${name}: query`, server.ask(data, question), expected);
  }

  await run.step(name, async () => {
    const varve = await run.varve();
    await trial(varve);
    await checkStored(varve, data);
  });
  // VictoriaMetrics stores no text.
  await run.onPeers(name, trial, isText ? 'influxd' : undefined);
}

export const shapes: Suite = {
  about: 'line protocol until flushed, then one field of all series summed by buckets',
  async perform(run) {
    const plain = { series: 100, rows: run.scaled(2500), fields: fieldNames(4), stepMs: MINUTE };
    const thirtyYears = { ...plain, series: run.scaled(20), rows: 10_957, start: Date.UTC(1991, 0, 1), stepMs: DAY };
    await race(run, '100 a second', { ...plain, series: 1, rows: run.scaled(360_000), stepMs: SECOND / 100 }, MINUTE);
    await race(run, 'daily, 30 years', thirtyYears, 365 * DAY);
    await race(run, 'irregular times', { ...plain, isIrregular: true }, HOUR);
    await race(run, 'full floats', { ...plain, kind: 'precise' }, HOUR);
    await race(run, 'strings', { ...plain, kind: 'text', fields: fieldNames(2) }, HOUR);
    await race(run, 'shuffled lines', { ...plain, isShuffled: true }, HOUR);
  },
};

export const wide: Suite = {
  about: 'very many series at a point a minute, then one field of all of them summed by five minutes',
  perform(run) {
    const shape = { series: run.scaled(100_000), rows: 6, fields: fieldNames(10), stepMs: MINUTE };
    return race(run, 'wide', shape, 5 * MINUTE, BOUNDED_MEMORY);
  },
};

export const scaling: Suite = {
  about: 'one shape, then with ten times the points in each series, and with ten times the series',
  async perform(run) {
    const base = { series: run.scaled(1000), rows: 250, fields: fieldNames(10), stepMs: MINUTE };
    const sizes = {
      '1x': base,
      '10x points': { ...base, rows: base.rows * 10 },
      '10x series': { ...base, series: base.series * 10 },
    };
    let first: LoadCost | undefined;
    for (const [name, shape] of Object.entries(sizes)) {
      await run.step(name, async () => {
        const [varve, data] = [await run.varve(), new Dataset(shape, run.settings.seed)];
        describe(run, name, data);
        const cost = await load(varve, data);
        recordLoad(run, varve, name, cost, BOUNDED_MEMORY);
        if (shape === base) first = cost;
        else if (first)
          run.record(varve, `${name}: CPU a value over 1x`, 'times', cost.cpuNs / first.cpuNs, COST_HOLDS);
        await checkStored(varve, data);
      });
    }
  },
};
