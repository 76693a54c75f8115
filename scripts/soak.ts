// Writes, queries, a flow and expiry together against the built service; then every aggregate is checked.
//   npm run soak -- [--minutes 10]
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { startVarve } from '../test/support/process.ts';
import { removeFolder, scratchFolder } from '../test/support/service.ts';

const SERIES = 20;
const HOUR_MS = 3_600_000;
const DAY_MS = 24 * HOUR_MS;
/** Each write brings the next hour of every series, a point a minute. */
const WRITE_EVERY_MS = 20;
const EXPIRE_EVERY_MS = 5000;
/** Memory in the last quarter of the run may exceed that in the second by this factor. */
const ALLOWED_GROWTH = 1.25;

const { values: flags } = parseArgs({ options: { minutes: { type: 'string', default: '10' } } });
const durationMs = Number(flags.minutes) * 60_000;
assert.ok(durationMs > 0 && durationMs <= HOUR_MS, '--minutes takes a number up to 60');
const startMs = Math.floor((Date.now() - (durationMs / WRITE_EVERY_MS) * HOUR_MS) / DAY_MS - 7) * DAY_MS;

const folder = await scratchFolder();
const varve = await startVarve(folder);
const endMs = Date.now() + durationMs;
let hoursWritten = 0;
let requests = 0;
const residentMib: number[] = [];

async function call(method: string, path: string, body?: string | object): Promise<any> {
  const reply = await fetch(varve.url + path, { method, body: typeof body === 'object' ? JSON.stringify(body) : body });
  const text = await reply.text();
  assert.ok(reply.ok, `${method} ${path} gave ${reply.status} ${text}`);
  requests++;
  return text && JSON.parse(text);
}

/** Quarters, whose sums are exact. */
const valueAt = (series: number, minute: number): number => ((minute * 7919 + series * 104_729) % 4001) / 4 - 500;
const timeOf = (hour: number): number => startMs + hour * HOUR_MS;

function write(hour: number, isProvisional: boolean): Promise<void> {
  const lines = [];
  for (let minute = hour * 60; minute < (hour + 1) * 60; minute++) {
    for (let series = 0; series < SERIES; series++) {
      lines.push(`m,id=${series} v=${isProvisional ? 1e6 : valueAt(series, minute)} ${startMs / 60_000 + minute}`);
    }
  }
  return call('POST', '/write?precision=m', lines.join('\n'));
}

/** Some hours come wrong at first, and are corrected after the next has arrived. */
async function writeNext(): Promise<void> {
  const hour = hoursWritten;
  const isCorrected = hour % 10 === 0;
  await write(hour, isCorrected);
  if (isCorrected) await write(hour + 1, false).then(() => write(hour, false));
  hoursWritten++;
}

function expected(series: number, fromHour: number, toHour: number): number[] {
  let [sum, min, max] = [0, Infinity, -Infinity];
  for (let minute = fromHour * 60; minute < toHour * 60; minute++) {
    const value = valueAt(series, minute);
    [sum, min, max] = [sum + value, Math.min(min, value), Math.max(max, value)];
  }
  return [(toHour - fromHour) * 60, sum, min, max];
}

const aggregates = ['count', 'sum', 'min', 'max'];

async function assertRows(query: object, series: number, fromHour: number, toHour: number): Promise<void> {
  const asked = { where: { id: String(series) }, start: timeOf(fromHour), end: timeOf(toHour), ...query };
  const rows: [string, ...number[]][] = (await call('POST', '/api/v1/query', asked)).series[0].values;
  const edges = [fromHour, ...rows.slice(1).map(([time]) => (Date.parse(time) - startMs) / HOUR_MS), toHour];
  rows.forEach(([time, ...row], n) =>
    assert.deepEqual(row, expected(series, edges[n]!, edges[n + 1]!), `${JSON.stringify(asked)} at ${time}`),
  );
}

async function readSome(): Promise<void> {
  const from = Math.floor(Math.random() * hoursWritten);
  const to = Math.min(hoursWritten, from + 500);
  const series = requests % SERIES;
  await assertRows({ measurement: 'm', aggregates, every: '1d' }, series, from, to);
  const q = `SELECT count(v) FROM m WHERE time >= ${timeOf(from)}ms AND time < ${timeOf(to)}ms`;
  const { results } = await call('GET', `/query?${new URLSearchParams({ db: 'default', q })}`);
  assert.equal(results[0].series[0].values[0][1], (to - from) * 60 * SERIES);
}

/** The policy follows the writer, so that history expires all through the run. */
async function expire(): Promise<void> {
  const days = Math.ceil((Date.now() - timeOf(hoursWritten)) / DAY_MS) + 3;
  await call('PUT', '/api/v1/policies/soak', { measurement: 'm', keep: { raw: `${days}d` } });
  await call('POST', '/api/v1/expire', { grace: '0s' });
}

function noteMemory(): void {
  residentMib.push(Number(/RssAnon:\s*(\d+)/.exec(readFileSync(`/proc/${varve.pid}/status`, 'utf8'))![1]) / 1024);
}

async function repeat(everyMs: number, work: () => Promise<void> | void): Promise<void> {
  while (Date.now() < endMs) await Promise.all([work(), sleep(everyMs)]);
}

function medianOfQuarter(quarter: number): number {
  const part = residentMib.slice((quarter * residentMib.length) / 4, ((quarter + 1) * residentMib.length) / 4);
  return Math.round(part.toSorted((a, b) => a - b)[part.length >> 1]!);
}

try {
  await writeNext();
  const query = { measurement: 'm', fields: ['v'], aggregates, every: '1d', groupBy: ['id'] };
  await call('PUT', '/api/v1/flows/daily', { query, into: 'daily' });
  await Promise.all([
    repeat(WRITE_EVERY_MS, writeNext),
    repeat(20, readSome),
    repeat(EXPIRE_EVERY_MS, expire),
    repeat(500, noteMemory),
  ]);

  while (hoursWritten % 24 !== 0) await writeNext();
  await call('POST', '/api/v1/flush');
  for (let series = 0; series < SERIES; series++) {
    for (const every of ['1h', '1d', '1mo', '1y']) {
      await assertRows({ measurement: 'm', aggregates, every }, series, 0, hoursWritten);
    }
    await assertRows({ measurement: 'daily', fields: aggregates.map((name) => `v_${name}`) }, series, 0, hoursWritten);
  }
  const { retention } = await call('GET', '/api/v1/status');
  const memory = [0, 1, 2, 3].map(medianOfQuarter);
  console.log(`${hoursWritten * 60 * SERIES} points, ${retention.pointsExpired} expired, ${requests} requests.`);
  console.log(`Median memory by quarter: ${memory.join(', ')} MiB; peak ${Math.round(Math.max(...residentMib))} MiB.`);
  assert.ok(retention.pointsExpired > 0, 'Nothing expired.');
  assert.doesNotMatch(varve.output(), /"level":"(warn|error)"/);
  assert.ok(memory[3]! <= memory[1]! * ALLOWED_GROWTH, 'Memory kept growing.');
  console.log('Every aggregate is right.');
} finally {
  await varve.stop();
  await removeFolder(folder);
}
