import assert from 'node:assert/strict';
import * as fc from 'fast-check';
import { BatchBuilder, checkedSeriesName, type FieldType } from '../../../src/model/batch.ts';
import { ALL_TIME, MAX_TIME, MIN_TIME } from '../../../src/model/range.ts';
import { useImports } from '../../support/transfer.ts';

describe('exporting', () => {
  const { service, send, load, exported } = useImports();

  /** Everything in a database, read past the exporter. */
  async function contentsOf(name: string) {
    const db = await service().services.engine.database(name);
    const all = [...db.catalog.all()].toSorted((a, b) => (a.key < b.key ? -1 : 1));
    return db.read((reader) =>
      all.flatMap((series) =>
        series.fields.toSorted().map((field) => {
          const { times, values } = reader.points(series, field, ALL_TIME);
          return [
            series.key,
            field,
            db.catalog.measurements.get(series.measurement)!.fields.get(field),
            [...times],
            [...values],
          ];
        }),
      ),
    );
  }

  const awkward = [
    '=1+1',
    "'a",
    '-5',
    '007',
    '1e5',
    'true',
    'N/A',
    ' a ',
    'a,b',
    'a;b',
    '"',
    'é😀',
    '__proto__',
    'time ',
    'a\\b',
  ];
  const name = fc.constantFrom(...awkward);
  const values = {
    float: fc.oneof(fc.double({ noNaN: true, noDefaultInfinity: true }), fc.constantFrom(-0, 21, 1.234, 1e20)),
    integer: fc.maxSafeInteger(),
    boolean: fc.boolean(),
    string: fc.oneof(name, fc.constantFrom('', 'a\r\nb\n', '\t=a', 'a\\'), fc.string({ unit: 'grapheme' })),
  };
  const types = Object.keys(values) as FieldType[];
  const point = fc.record({
    measurement: fc.constantFrom('a', '=b c'),
    tags: fc.uniqueArray(fc.tuple(name, name), { maxLength: 2, selector: ([key]) => key }),
    time: fc.oneof(fc.integer({ min: MIN_TIME, max: MAX_TIME - 1 }), fc.integer({ min: -5, max: 5 })),
    fields: fc.uniqueArray(fc.nat(awkward.length - 1), { minLength: 1, maxLength: 3 }),
    values: fc.record(values),
  });

  it('imports back to the same series, types, times and bits', async () => {
    for (const [run, points] of (
      await fc.sample(fc.array(point, { minLength: 1, maxLength: 30 }), { seed: 3, numRuns: 25 })
    ).entries()) {
      const builder = new BatchBuilder();
      for (const { measurement, tags, time, fields, values: byType } of points) {
        // One name has another type in each measurement.
        const shape = {
          fields: fields.map((n) => awkward[n]!),
          types: fields.map((n) => types[(n + measurement.length) % 4]!),
        };
        builder.addRow(
          { series: checkedSeriesName(measurement, Object.fromEntries(tags)), shape },
          time,
          shape.types.map((type) => byType[type]),
        );
      }
      await (await service().services.engine.database(`from${run}`, { create: true })).write(builder.finish());
      for (const format of ['csv', 'jsonl', 'line']) {
        const file = await exported({ db: `from${run}`, format, tz: 'Europe/Prague' });
        const { status, body } = await send(file, { db: `${format}${run}` });
        assert.equal(status, 200, `${body.error}\n${file}`);
        assert.deepEqual(await contentsOf(`${format}${run}`), await contentsOf(`from${run}`), file);
      }
    }
  });

  it('keeps text from running as a formula', async () => {
    const { db } = await load('time,@who,=sum,v\n2024-01-15,+a,=1+1,-2\n', { tags: '@who' });
    assert.equal(await exported({ db }), "_measurement,'@who,time,'=sum,v\nm,'+a,2024-01-15T00:00:00Z,'=1+1,-2.0\n");
  });

  it('gives the aggregates of a level, for the series and range asked for', async () => {
    const { db } = await load(
      'time,sensor,v\n2024-01-15 10:00,a,1\n2024-01-15 11:00,a,2\n2024-01-15,b,9\n2024-02-01,a,9\n',
    );
    const options = {
      db,
      measurement: 'm',
      where: '{"sensor":"a"}',
      end: '2024-02-01',
      level: 'day',
      aggregates: 'count,mean',
    };
    assert.equal(await exported(options), '_measurement,sensor,time,v_count,v_mean\nm,a,2024-01-15T00:00:00Z,2,1.5\n');
    assert.match(await exported({ db, level: 'year' }), /^m,a,2024-01-01T00:00:00Z,3,12.0,4.0,1.0,9.0,1.0,9.0$/m);
  });

  it('refuses what is unknown with a status', async () => {
    const { db } = await load('time,v\n2024-01-15,1\n');
    for (const [query, status] of [
      [{ measurement: 'x' }, 404],
      [{ measurement: 'm', fields: 'x' }, 404],
      [{ measurement: 'm', where: '{' }, 400],
      [{ level: 'week' }, 400],
    ] as const) {
      await service()
        .request.get('/api/v1/export')
        .query({ db, ...query })
        .expect(status);
    }
  });
});
