import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { connectAsync } from 'mqtt';
import { eventually, freePort, startListening } from '../../../test/support/process.ts';
import { Dataset, fieldNames, MINUTE, SECOND } from '../dataset.ts';
import { bucketRows, every, mean, sum } from '../expected.ts';
import { timed } from '../measure.ts';
import { isInstalled } from '../peers.ts';
import type { Run, Suite } from '../run.ts';
import { check, checkStored, load, type LoadCost } from '../trials.ts';

const PUBLISHED_AT_ONCE = 1000;
const FLOW_ROUNDS = 3;

async function timeMessages(run: Run, url: string): Promise<void> {
  const data = new Dataset({ series: 100, rows: run.scaled(1000), fields: ['f0'], stepMs: SECOND }, run.settings.seed);
  const tags = { region: '$.topic[1]', device: '$.topic[2]' };
  const mapping = {
    measurement: data.measurement,
    tags,
    time: '$.payload.t',
    timeUnit: 'ms',
    fields: { f0: '$.payload.v' },
  };
  const varve = await run.varve({ config: { mqtt: [{ url, points: [{ topic: 'site/+/+', ...mapping }] }] } });
  const status = async (): Promise<any> => (await varve.json('GET', '/api/v1/status')).sources[0];
  await eventually(async () => assert.equal((await status()).state, 'running'));

  const publisher = await connectAsync(url, { reconnectPeriod: 0 });
  function publish(point: number): Promise<unknown> {
    const [series, row] = data.placeOf(point);
    const [{ region, device }, [t, v]] = [data.tagsOf(series), data.rowOf(series, row)];
    return publisher.publishAsync(`site/${region}/${device}`, JSON.stringify({ t, v }), { qos: 1 });
  }
  let next = 0;
  async function keepPublishing(): Promise<void> {
    while (next < data.points) await publish(next++);
  }
  const cpuBefore = varve.cpuMs();
  const { ms } = await timed(async () => {
    await Promise.all(Array.from({ length: PUBLISHED_AT_ONCE }, keepPublishing));
    await eventually(async () => assert.equal((await status()).eventsOut, data.points), 120_000);
  }).finally(() => publisher.endAsync(true));
  run.record(varve, 'MQTT, JSON at QoS 1', 'messages a second', (data.points / ms) * SECOND, {
    is: 'at least',
    value: 10_000,
  });
  run.record(varve, 'MQTT, CPU', 'µs a message', ((varve.cpuMs() - cpuBefore) * 1000) / data.points);
  await checkStored(varve, data);
}

async function timeMqtt(run: Run): Promise<void> {
  const [port, config] = [await freePort(), path.join(run.folder(), 'mosquitto.conf')];
  // By default the broker drops what a subscriber is more than 1,000 messages behind on.
  writeFileSync(config, `listener ${port} 127.0.0.1\nallow_anonymous true\nmax_queued_messages 0\n`);
  const broker = await startListening('mosquitto', ['-c', config], port);
  await timeMessages(run, `mqtt://127.0.0.1:${port}`).finally(() => broker.stop());
}

async function timeFlow(run: Run): Promise<void> {
  const minutes = run.scaled(30);
  const start = every(MINUTE)(Date.now()) - minutes * MINUTE;
  const shape = { series: 1000, rows: minutes * 60, fields: fieldNames(1), start, stepMs: SECOND };
  const data = new Dataset(shape, run.settings.seed);
  const bodies = data.bodies(shape.series);
  // Every series has 60 points a minute, so the sum of their means follows from the mean of all.
  const expected = bucketRows(data, every(MINUTE), (values) => mean(values) * shape.series);
  const query = { measurement: data.measurement, fields: ['f0'], aggregates: ['mean'], every: '1m', groupBy: ['*'] };
  const [without, withFlow]: LoadCost[][] = [[], []];
  let varve;
  for (let round = 0; round < 2 * FLOW_ROUNDS; round++) {
    const hasFlow = round % 2 === 1;
    varve = await run.varve();
    // Creating the series, and the flow's first look at their history, are no part of live ingest.
    await varve.write(bodies.slice(0, 1));
    if (hasFlow) await varve.send('PUT', '/api/v1/flows/minutes', { query, into: 'minutes' });
    await varve.flush();
    (hasFlow ? withFlow : without)!.push(await load(varve, data, bodies.slice(1)));
    const output = { measurement: 'minutes', fields: ['f0_mean'], aggregates: ['sum'], every: '1m' };
    if (hasFlow) await check(varve.query(data, output), expected);
    await varve.stop('SIGKILL');
  }
  for (const [name, key] of [
    ['time', 'ns'],
    ['CPU', 'cpuNs'],
  ] as const) {
    const [plain, flowing] = [without!, withFlow!].map((costs) => sum(costs.map((cost) => cost[key])) / FLOW_ROUNDS);
    run.record(varve!, `ingest, ${name}`, 'ns a value', plain!);
    run.record(varve!, `ingest with the flow, ${name}`, 'ns a value', flowing!);
    run.record(varve!, `the flow's cost, ${name}`, '%', 100 * (flowing! / plain! - 1), { is: 'under', value: 25 });
  }
  run.notes.push(
    `The flow is a one-minute mean of 1,000 series at a point a second; the last ${minutes} minutes arrive at full speed, and the time runs until the flow has caught up and all is folded.`,
  );
}

export const sources: Suite = {
  about: 'MQTT through Mosquitto until durable, and what a flow costs ingest',
  async perform(run) {
    if (isInstalled('mosquitto')) await run.step('MQTT', () => timeMqtt(run));
    else run.notes.push('MQTT was left out: mosquitto is not on PATH.');
    await run.step('flow', () => timeFlow(run));
  },
};
