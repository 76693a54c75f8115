import { Dataset, fieldNames, SECOND } from '../dataset.ts';
import { answerTo } from '../expected.ts';
import { timed } from '../measure.ts';
import type { Run } from '../run.ts';
import type { Server } from '../server.ts';
import { check, checkStored } from '../trials.ts';
import type { Varve } from '../varve.ts';

const MANY_CLIENTS = 16;

function readings(run: Run, measurement: string, points: number): Dataset {
  const shape = { measurement, series: 10, rows: run.scaled(points / 10), fields: fieldNames(2), stepMs: SECOND };
  return new Dataset(shape, run.settings.seed);
}

/** One line in each request. VictoriaMetrics does not sync before it answers. */
export async function timeSingleLines(run: Run, server: Server): Promise<void> {
  for (const [clients, points] of [
    [1, 1000],
    [MANY_CLIENTS, 5000],
  ] as const) {
    const data = readings(run, `lines${clients}`, points);
    const bodies = data.bodies(1);
    const { ms } = await timed(() => server.write(bodies, clients));
    run.record(
      server,
      `/write, a line a request, ${clients} at a time`,
      'requests a second',
      (data.points / ms) * SECOND,
    );
    await server.flush();
    const question = { aggregate: 'sum', everyMs: 10 * SECOND } as const;
    await check(server.ask(data, question), answerTo(data, question));
  }
}

export async function timeJsonWrites(run: Run, varve: Varve): Promise<void> {
  for (const [each, points] of [
    [1, 5000],
    [1000, 200_000],
  ] as const) {
    const data = readings(run, `json${each}`, points);
    const items = Array.from({ length: data.points }, (_, point) => data.jsonOf(point));
    const bodies = Array.from({ length: Math.ceil(items.length / each) }, (_, body) =>
      Buffer.from(JSON.stringify(items.slice(body * each, (body + 1) * each))),
    );
    const { ms } = await timed(() => varve.post('/api/v1/write', bodies, 'application/json', MANY_CLIENTS));
    run.record(
      varve,
      `JSON, ${each} a request, ${MANY_CLIENTS} at a time`,
      'points a second',
      (data.points / ms) * SECOND,
    );
    await checkStored(varve, data);
  }
}
