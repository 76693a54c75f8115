import type { Engine } from '../../src/engine/engine.ts';

/** A field's values by time in microseconds, straight from the engine, for a measurement of one series. */
export async function storedPoints(engine: Engine, db: string, measurement: string, field: string) {
  const database = await engine.database(db);
  const { times, values } = await database.read((reader) =>
    reader.points(database.catalog.byKey(measurement)!, field, { start: -Infinity, end: Infinity }),
  );
  return new Map(Array.from(times, (time, n) => [time, values[n]!]));
}
