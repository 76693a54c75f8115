// Made-up weather and prices, written through the API like any other data.
import { linkTo } from '../address.ts';
import { api, isRefusal, send } from '../api/request.ts';
import { traceId } from '../explore/view.ts';

const db = 'sample';
const MINUTE = 60;
const DAY = 86_400;
const YEAR = 365.2425 * DAY;
const LINES_PER_WRITE = 30_000;

const STATIONS = [
  { id: 'harbour', mean: 15, swing: 5, attributes: { name: 'Harbour', region: 'coast', altitude: 4 } },
  { id: 'ridge', mean: 1, swing: 9, attributes: { name: 'Ridge', region: 'mountains', altitude: 1840 } },
  { id: 'valley', mean: 10, swing: 11, attributes: { name: 'Valley', region: 'mountains', altitude: 420 } },
];

const noise = (): number => Math.random() - 0.5;

/** Two years, a reading every ten minutes. */
function* weather({ id, mean, swing }: (typeof STATIONS)[number], now: number): Generator<string> {
  let front = 0;
  for (let time = now - 730 * DAY - (now % (10 * MINUTE)); time <= now; time += 10 * MINUTE) {
    front = 0.998 * front + 0.45 * noise();
    // An outage, to show what a gap looks like.
    if (id === 'ridge' && Math.abs(now - 200 * DAY - time) < 9 * DAY) continue;
    const daily = Math.sin(2 * Math.PI * (time / DAY - 0.375));
    const temperature = mean - swing * Math.cos(2 * Math.PI * (time / YEAR - 0.05)) + 0.3 * swing * daily + front;
    const humidity = Math.max(15, Math.min(100, 68 - 10 * daily - 4 * front + noise()));
    yield `weather,station=${id} temperature=${temperature.toFixed(1)},humidity=${humidity.toFixed(0)} ${time}`;
  }
}

/** A month, a price every minute. */
function* prices(now: number): Generator<string> {
  let price = 100;
  for (let time = now - 30 * DAY - (now % MINUTE); time <= now; time += MINUTE) {
    price *= 1 + 0.002 * noise();
    yield `quote,symbol=ACME price=${price.toFixed(2)} ${time}`;
  }
}

/** Gives the link to a chart of it. */
export async function writeSample(onProgress: (fraction: number) => void): Promise<string> {
  const now = Math.floor(Date.now() / 1000);
  const lines = [...STATIONS.flatMap((station) => [...weather(station, now)]), ...prices(now)];
  for (let from = 0; from < lines.length; from += LINES_PER_WRITE) {
    onProgress(from / lines.length);
    const body = new Blob([lines.slice(from, from + LINES_PER_WRITE).join('\n')]);
    await send('POST', 'write', { query: { db, precision: 's' }, body });
  }
  const devices = STATIONS.map(({ id, attributes }) => ({ tag: 'station', value: id, attributes }));
  await api('POST', 'devices', { query: { db }, body: { devices } });
  const query = { measurement: 'weather', aggregates: ['min', 'max'], every: '1d', groupBy: ['region'] };
  // A token that may only write still gets the data.
  await api('PUT', 'flows/daily', { body: { db, query, into: 'weather_daily' } }).catch((error: unknown) => {
    if (!isRefusal(error)) throw error;
  });
  const traces = STATIONS.slice(0, 2).map(({ id }) => ({
    measurement: 'weather',
    field: 'temperature',
    tags: { station: id },
  }));
  return linkTo('explore', { db, plot: traces.map(traceId) });
}
