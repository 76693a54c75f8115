import assert from 'node:assert/strict';
import { pino } from 'pino';
import { Flows } from '../../src/flows/flows.ts';
import { continuousRecipe } from '../../src/influxql/continuous.ts';
import { toQuery } from '../../src/query/json-query.ts';
import { cellValue } from '../../src/query/model.ts';
import { runQuery } from '../../src/query/run.ts';
import { seriesName } from '../../src/model/series-key.ts';
import { startTestService } from '../support/service.ts';

export function flowsOn(engine) {
  return new Flows(engine, pino({ level: 'silent' }), async (text) => continuousRecipe(text));
}

/** Every value of a query's answer, by `tags time column`. A measurement that does not exist has none. */
export async function valuesOf(db, json) {
  const values = new Map();
  const fields = db.catalog.measurements.get(json.measurement)?.fields;
  if (!fields) return values;
  const answer = await runQuery(db, toQuery(db, json));
  for await (const chunks of answer.chunks) {
    for (const { group, times, columns } of chunks) {
      const { key } = seriesName('', Object.fromEntries(Object.entries(group.tags).filter(([, value]) => value)));
      times.forEach((time, row) =>
        answer.columns.forEach(({ name, type }, n) => {
          const value = cellValue(columns[n], row, type);
          if (value !== undefined) values.set(`${key} ${time} ${name}`, value);
        }),
      );
    }
  }
  return values;
}

export function assertSameValues(got, want, message) {
  for (const key of new Set([...want.keys(), ...got.keys()])) {
    const [a, b] = [got.get(key), want.get(key)];
    assert.ok(a === b || Math.abs(a - b) <= 1e-9 * (1 + Math.abs(b)), `${message}: ${key} is ${a}, not ${b}`);
  }
}

/** A service for each test, with short ways to drive it. */
export function useService(options = {}) {
  const t = {
    service: undefined,
    async send(method, url, body?) {
      const reply = await t.service.request[method](url).send(body);
      assert.ok(reply.status < 300, `${url} gave ${reply.status} ${reply.text}`);
      return reply.body;
    },
    write: (lines, db = 'default') => t.send('post', `/write?precision=s&db=${db}`, lines),
    put: (name, flow) => t.send('put', `/api/v1/flows/${name}`, flow),
    flush: () => t.send('post', '/api/v1/flush'),
    /** As `tags… seconds values…`, once the flows have caught up. */
    async rows(measurement, db = 'default') {
      await t.flush();
      const { series } = await t.send('post', '/api/v1/query', { measurement, db });
      return series.flatMap(({ tags, values }) =>
        values.map(([time, ...rest]) => [...Object.values(tags), Date.parse(time) / 1000, ...rest].join(' ')),
      );
    },
    async influxql(q, db = 'default') {
      const reply = await t.service.request.post('/query').query({ q, db });
      return reply.body.results?.[0] ?? reply.body;
    },
  };
  beforeEach(async () => (t.service = await startTestService(options)));
  afterEach(() => t.service.stop());
  return t;
}
