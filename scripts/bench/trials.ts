import type { Dataset } from './dataset.ts';
import { answerTo, assertRows, pointsOf, type Rows } from './expected.ts';
import { medianMs, timed } from './measure.ts';
import type { Target } from './report.ts';
import type { Run } from './run.ts';
import type { Ask, Server } from './server.ts';
import type { Varve } from './varve.ts';

export interface LoadCost {
  /** For each value. */
  readonly ns: number;
  readonly cpuNs: number;
  readonly peakMib: number;
}

/** Writes the data as line protocol, until it is flushed. */
export async function load(server: Server, data: Dataset, bodies = data.bodies()): Promise<LoadCost> {
  await server.prepare(data);
  const cpuBefore = server.cpuMs();
  const { ms, result: idleMs } = await timed(() => server.write(bodies).then(() => server.flush()));
  const each = 1e6 / data.values;
  return { ns: (ms - idleMs) * each, cpuNs: (server.cpuMs() - cpuBefore) * each, peakMib: server.peakMib() };
}

export function recordLoad(run: Run, server: Server, name: string, cost: LoadCost, memory?: Target): void {
  run.record(server, `${name}: load`, 'ns a value', cost.ns);
  run.record(server, `${name}: load, CPU`, 'ns a value', cost.cpuNs);
  run.record(server, `${name}: peak memory`, 'MiB', cost.peakMib, memory);
}

/** Asks once, checks the answer, and gives the time. */
export async function check(ask: Ask, expected: Rows, tolerance?: number): Promise<number> {
  const { ms, result } = await timed(() => ask.send());
  assertRows(ask.read(JSON.parse(result.toString())), expected, tolerance);
  return ms;
}

/** Checks the first field's total over all series, and every field of one series to the last digit. */
export async function checkStored(varve: Varve, data: Dataset): Promise<void> {
  const { fields, series, kind } = data.shape;
  const question = { aggregate: kind === 'text' ? 'count' : 'sum', everyMs: data.end - data.start } as const;
  await check(varve.ask(data, question), answerTo(data, question));
  await check(varve.query(data, { fields, where: data.tagsOf(series - 1) }), pointsOf(data, series - 1), 0);
}

/** Checks the answer, then records the median time of asking again. */
export function timeWarm(
  run: Run,
  server: Server,
  name: string,
  ask: Ask,
  expected: Rows,
  target?: Target,
): Promise<void> {
  return run.step(`${name}, ${server.name}`, async () => {
    await check(ask, expected);
    const [ms] = await medianMs(() => ask.send());
    run.record(server, name, 'ms', ms!, target);
  });
}

/** Cold is the first request to a new process. The operating system may still hold the files. */
export async function timeColdAndWarm(
  run: Run,
  server: Server,
  name: string,
  ask: Ask,
  expected: Rows,
  target?: Target,
): Promise<void> {
  await server.stop();
  await server.start();
  run.record(server, `${name}, cold`, 'ms', await check(ask, expected), target);
  await timeWarm(run, server, `${name}, warm`, ask, expected, target);
}
