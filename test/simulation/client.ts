import assert from 'node:assert/strict';
import { Readable } from 'node:stream';
import type { Change, Database } from '../../src/engine/database.ts';
import type { Engine } from '../../src/engine/engine.ts';
import { readSnapshot } from '../../src/engine/snapshot-restore.ts';
import { releaseAbandonedHolds, writeSnapshot } from '../../src/engine/snapshot.ts';
import { verify } from '../../src/engine/verify.ts';
import { batchOf, type Point } from '../../src/model/batch.ts';
import { messageOf, UnavailableError, VarveError } from '../../src/model/errors.ts';
import { ALL_TIME, type Range } from '../../src/model/range.ts';
import { seriesName } from '../../src/model/series-key.ts';
import type { ArchiveFolder } from '../../src/retention/archive-folder.ts';
import { EXPIRY_SCALES } from '../../src/retention/due.ts';
import { emptyReport, runPass } from '../../src/retention/pass.ts';
import { policyOf } from '../../src/retention/policies.ts';
import { restoreRange } from '../../src/retention/restore.ts';
import { LEVELS } from '../../src/time/calendar.ts';
import { DAY, HOUR, MINUTE } from '../../src/time/units.ts';
import { MemoryStore } from '../support/memory-store.ts';
import { compare, EVERY_LEVEL, observe, type Question, SCALES, TRAIL } from './compare.ts';
import { MARKS, signatureOf } from './history.ts';
import { isClosed } from './model.ts';
import { DATABASE, type World } from './world.ts';

const NAMES = [seriesName('m', { host: 'a' }), seriesName('m', { host: 'b' }), seriesName('n', { host: 'a' })];
const TEXTS = ['', 'plain', 'a "quoted\\" one', 'two\n# series 1 bytes 0 crc 0\nlines', 'žluťoučký'];
/** What a client may be told when another has come in between. */
const REFUSALS = [
  'summary_only',
  'series_exists',
  'unknown_series',
  'changed_since',
  'not_archived',
  'restore_conflict',
];

export const ACTIONS = {
  write: 30,
  resend: 4,
  read: 20,
  fold: 12,
  upkeep: 2,
  delete: 5,
  rename: 1,
  policy: 4,
  pass: 9,
  expire: 2,
  restore: 8,
  wait: 2,
  backup: 1,
  verify: 1,
};

let serial = 0;

export function isExpected(error: unknown) {
  if (error instanceof UnavailableError) return error.code !== 'log_trimmed';
  return (
    error instanceof VarveError &&
    (REFUSALS.includes(error.code) || messageOf(error).includes('The simulation has failed'))
  );
}

/** Does what users and background jobs do to one instance, and checks each answer. */
export class Client {
  private lastSent: Point[] = [];

  constructor(
    private readonly world: World,
    private readonly engine: Engine,
    private readonly db: Database,
    private readonly folder: ArchiveFolder,
  ) {}

  write() {
    const { random } = this.world;
    const usual = random.pick(NAMES);
    const points = Array.from({ length: 1 + random.below(random.pick([2, 8])) }, (): Point => {
      const fields = {
        ...(random.chance(0.3) && { text: random.pick(TEXTS) }),
        ...(random.chance(0.2) && { flag: random.chance(0.5) }),
      };
      const lacksNumber = Object.keys(fields).length > 0 && random.chance(0.3);
      const v = (random.below(40_000) - 10_000) / 4;
      return {
        ...(random.chance(0.8) ? usual : random.pick(NAMES)),
        time: this.time(),
        fields: lacksNumber ? fields : { v, ...fields },
      };
    });
    return this.send(points);
  }

  resend() {
    return this.lastSent.length > 0 ? this.send(this.lastSent) : this.write();
  }

  async read() {
    const { random, history, calendar, done } = this.world;
    const { acknowledged } = history;
    const db = await this.engine.database(DATABASE);
    const questions = [1, 2].map((): Question => ({
      range: random.chance(0.5) ? ALL_TIME : this.range(),
      scale: random.pick(SCALES),
    }));
    const [only, isAll] = [random.pick(NAMES), random.chance(0.5)];
    const seen = await observe(db, questions, ({ key }) => isAll || key === only.key);
    assert.ok(
      seen.position >= acknowledged,
      `a read at ${seen.position} misses the write acknowledged at ${acknowledged}`,
    );
    compare(calendar, seen, history.states[seen.position]);
    done.reads++;
  }

  fold() {
    return this.db.fold();
  }

  upkeep() {
    return this.db.upkeep(true);
  }

  delete() {
    const { random } = this.world;
    const deletion = { series: this.someSeries(), range: this.range(), drop: random.chance(0.05) };
    return this.commit({ deletes: [deletion] });
  }

  rename() {
    const { random } = this.world;
    const to = random.chance(0.3)
      ? random.pick(NAMES)
      : seriesName(random.pick(['m', 'n']), { host: random.pick(['c', 'd']) });
    return this.commit({
      renames: this.someSeries()
        .slice(0, 1)
        .map((series) => ({ series, to })),
    });
  }

  policy(isBroad = false) {
    const { random } = this.world;
    const name = random.pick(['p', 'q']);
    let days = 0;
    const levels = LEVELS.slice(0, isBroad ? random.pick([1, 1, 2, 3]) : random.pick([0, 1, 1, 1, 1, 2, 2, 3, 4, 5]));
    const policy = policyOf(name, {
      ...(!isBroad && {
        measurement: random.pick([undefined, undefined, 'm']),
        where: random.pick([{}, { host: 'a' }, { host: ['b', 'c'] }]),
      }),
      keep: Object.fromEntries(levels.map((level) => [level, `${(days += random.pick([1, 1, 3, 100]))}d`])),
      archive: isBroad || random.chance(0.8),
    });
    return this.commit({ records: [['policies', name, !isBroad && random.chance(0.1) ? null : policy]] });
  }

  async pass() {
    const { random, clock } = this.world;
    const report = emptyReport();
    const grace = random.pick([0, 0, 0, DAY]);
    const options = {
      now: clock(),
      grace,
      hold: 7 * grace,
      eager: random.chance(0.8),
      folder: this.folder,
      views: [TRAIL],
    };
    await releaseAbandonedHolds(this.engine.store, this.db);
    await runPass(this.db, options, report);
    assert.deepEqual(report.blocked, []);
  }

  /** Asks the engine itself, whatever the policies say, so that only its own checks stand in the way. */
  async expire() {
    const { db } = this;
    const { random, calendar } = this.world;
    const level = random.pick(['raw', 'raw', 'raw', 'hour', 'day', 'month'] as const);
    const range = calendar.periodAt(EXPIRY_SCALES[level], this.time());
    await db.fold();
    const { checkpoint: basis, position: seenAt } = db;
    const state = this.world.history.states[seenAt]!;
    const series = this.someSeries().filter(({ id }) =>
      state.series.get(id)!.values.some(({ time }) => time >= range.start && time < range.end),
    );
    if (series.length > 0) {
      // As the pass does, lest a year that another has expired meanwhile be closed to writes.
      const standing = () => series.filter((each) => db.catalog.byId(each.id) === each);
      await this.commit(() => ({ expiries: [{ series: standing(), range, level, basis }] }), seenAt);
    }
  }

  async restore() {
    await this.db.catchUp();
    await restoreRange(this.db, this.world.random.chance(0.5) ? ALL_TIME : this.range(), this.folder);
  }

  async wait() {
    this.world.skip(this.world.random.pick([MINUTE, 2 * HOUR, DAY, 20 * DAY, 200 * DAY]));
  }

  async backup() {
    const { random, history, calendar, done } = this.world;
    const { acknowledged } = history;
    const chunks: Buffer[] = [];
    const startedAt = this.world.clock();
    try {
      for await (const chunk of writeSnapshot(this.engine.store, [this.db])) chunks.push(chunk);
    } catch (error) {
      // After a day, another instance may take its hold for abandoned.
      if (this.world.clock() - startedAt < DAY || !(error instanceof UnavailableError)) throw error;
      return;
    }
    const copy = await this.world.openEngine(new MemoryStore({ encoding: random.pick(['packed', 'json']) }));
    await readSnapshot(copy, Readable.from(chunks));
    const db = await copy.database(DATABASE);
    assert.ok(db.position >= acknowledged, 'a backup misses a write from before its start');
    compare(calendar, await observe(db, EVERY_LEVEL), history.states[db.position]);
    assert.deepEqual((await verify(copy, [db])).problems, []);
    compare(calendar, await observe(db, EVERY_LEVEL), history.states[db.position]);
    await copy.close();
    done.backups++;
  }

  async verify() {
    assert.deepEqual((await verify(this.engine, [this.db])).problems, []);
  }

  /** Few enough that they repeat, and some so close that a tree splits down to milliseconds. */
  private time() {
    const { random, days } = this.world;
    return (
      random.pick(days) + random.pick([0, 1, 2, 13, 22]) * HOUR + random.pick([0, 0, 1, 250_000, 20 * MINUTE, HOUR - 1])
    );
  }

  private range(): Range {
    const { random, calendar } = this.world;
    const [a, b] = [this.time(), this.time()];
    if (random.chance(0.3)) return { start: Math.min(a, b), end: Math.max(a, b) + 1 };
    const { start, end } = calendar.periodAt(random.pick(['hour', 'day', 'day', 'day', 'month', 'year']), a);
    return { start, end };
  }

  private someSeries() {
    return [...this.db.catalog.all()].toSorted((a, b) => a.id - b.id).filter(() => this.world.random.chance(0.6));
  }

  private async send(points: Point[]) {
    const { random, history, calendar, done } = this.world;
    const signaturesOf = ({ time, fields }: Point) =>
      Object.entries(fields).map(([field, value]) =>
        signatureOf({ field, time, value: typeof value === 'boolean' ? +value : value }),
      );
    const from = this.db.position;
    const refuse = (point: Point) => {
      const { key } = seriesName(point.measurement, point.tags);
      const wasClosed = history.states.slice(from).some(({ series }) =>
        isClosed(
          calendar,
          [...series.values()].find((each) => each.key === key),
          { start: point.time, end: point.time + 1 },
        ),
      );
      assert.ok(wasClosed, `a point of ${key} at ${point.time} is refused for no reason`);
      done.refusals++;
    };
    this.lastSent = points;
    history.allow(points.flatMap(signaturesOf));
    try {
      const { refused, position } = await this.db.write(batchOf(points), { partial: random.chance(0.7) });
      const left = refused.map(({ row }) => points[row]!);
      left.forEach(refuse);
      history.allow(left.flatMap(signaturesOf), -1);
      history.acknowledge(position, points.filter((point) => !left.includes(point)).flatMap(signaturesOf));
    } catch (error) {
      if (!(error instanceof VarveError && 'row' in error)) throw error;
      refuse(points[error.row as number]!);
      history.allow(points.flatMap(signaturesOf), -1);
    }
  }

  private async commit(change: Change | (() => Change), seenAt?: number) {
    const { history } = this.world;
    const mark = { id: ++serial, seenAt };
    const signatures = [`mark ${mark.id}`];
    history.allow(signatures);
    try {
      const position = await this.db.commit(() => {
        const { records = [], ...rest } = typeof change === 'function' ? change() : change;
        return { ...rest, records: [...records, [MARKS, 'last', mark]] };
      });
      history.acknowledge(position, signatures);
    } catch (error) {
      if (error instanceof VarveError && error.status < 500) history.allow(signatures, -1);
      throw error;
    }
  }
}
