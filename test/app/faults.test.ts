import assert from 'node:assert/strict';
import { cp, readdir, readFile, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { crc32 } from 'node:zlib';
import { FORMAT } from '../../src/documents/envelope.ts';
import { DATABASES_KEY } from '../../src/documents/keys.ts';
import { messageOf, UnavailableError } from '../../src/model/errors.ts';
import { type Level, openLevel } from '../../src/store/level-folder.ts';
import { levelKey } from '../../src/store/level-record.ts';
import { openStore } from '../../src/store/open.ts';
import { removeFolder, scratchFolder, startTestService, type TestService } from '../support/service.ts';

const config = { logLevel: 'silent' } as const;
const tuning = { leafRows: 100 };

/** Minutes `from` up to `to`, with values that do not pack into nothing. */
const valuesOf = (from: number, to: number) =>
  Array.from({ length: to - from }, (_, n) => ((from + n) ** 2 * 7919) % 10_007);

function write({ request }: TestService, from: number, to: number) {
  const lines = valuesOf(from, to).map((value, n) => `m v=${value} ${from + n}`);
  return request.post('/write?precision=m').send(lines.join('\n')).expect(204);
}

const ask = ({ request }: TestService, query = {}) =>
  request.post('/api/v1/query').send({ measurement: 'm', ...query });

/** Checks both the points and their yearly summary. */
async function assertHolds(service: TestService, values: number[]) {
  const points = (await ask(service).expect(200)).body.series[0].values;
  assert.deepEqual(
    points.map(([, value]: number[]) => value),
    values,
  );
  const { body } = await ask(service, { aggregates: ['count', 'sum'], every: '1y' }).expect(200);
  assert.deepEqual(body.series[0].values[0].slice(1), [values.length, values.reduce((a, b) => a + b)]);
}

describe('faults of the embedded store', () => {
  let scratch: string;
  let dataDir: string;
  beforeEach(async () => (dataDir = path.join((scratch = await scratchFolder()), 'data')));
  afterEach(() => removeFolder(scratch));

  async function run<T>(work: (service: TestService) => Promise<T>, options = {}) {
    const service = await startTestService({ dataDir, config, jobs: false, ...options });
    return Promise.resolve(work(service)).finally(service.stop);
  }

  async function filesIn(folder: string, pattern: RegExp) {
    const names = await readdir(path.join(dataDir, folder), { recursive: true });
    return names.filter((name) => pattern.test(name)).map((name) => path.join(dataDir, folder, name));
  }

  /** Gives a way to put the data folder back as it is now. */
  async function keepCopy() {
    const copy = path.join(scratch, 'copy');
    await cp(dataDir, copy, { recursive: true });
    return () => removeFolder(dataDir).then(() => cp(copy, dataDir, { recursive: true }));
  }

  /** Writes two entries, and finds where the second lies in the log's file. */
  async function twoEntries() {
    return run(async (service) => {
      await write(service, 0, 10);
      const [file] = await filesIn('log', /\.log$/);
      const before = await readFile(file!);
      await write(service, 10, 20);
      const bytes = await readFile(file!);
      const start = bytes.findIndex((byte, at) => byte !== before[at]);
      return { file: file!, bytes, start, end: bytes.findLastIndex(Boolean) + 1 };
    });
  }

  it('drops a torn log tail whole, keeps all before it, and goes on', async () => {
    const { file, bytes, start, end } = await twoEntries();
    const putBack = await keepCopy();
    const cuts = [start + 1, start + 20, end - 1];
    const tails = cuts.flatMap((cut) => [
      bytes.subarray(0, cut),
      Buffer.from(bytes).fill(0, cut),
      Buffer.from(bytes).fill(0xa5, cut),
    ]);
    for (const torn of tails) {
      await putBack();
      await writeFile(file, torn);
      await run(async (service) => {
        await assertHolds(service, valuesOf(0, 10));
        await write(service, 20, 30);
      });
      await run((service) => assertHolds(service, [...valuesOf(0, 10), ...valuesOf(20, 30)]));
    }
  });

  it('names a log file with a flipped byte before its last entry, instead of losing what follows', async () => {
    const { file, bytes, start } = await twoEntries();
    for (const at of [0, 9, 30, start - 20]) {
      await writeFile(file, bytes.with(at, bytes[at]! ^ 1));
      await assert.rejects(
        run(async () => undefined),
        ({ message }: Error) => message.includes(`${file} is damaged`),
      );
    }
    await writeFile(file, bytes);
    await run((service) => assertHolds(service, valuesOf(0, 20)));
  });

  // LevelDB verifies no checksum on reading. A flipped byte in a value changes a document, and one in a key hides it.
  const harms = {
    'has a flipped byte': (level: Level, key: string, bytes: Buffer) =>
      level.put(key, Buffer.from(bytes.with(-7, bytes.at(-7)! ^ 1))),
    'is lost': (level: Level, key: string) => level.del(key),
  };
  for (const [what, harm] of Object.entries(harms)) {
    it(`names the damage and gives no answer, whichever document ${what}`, async () => {
      await run(
        async (service) => {
          await write(service, 0, 150);
          await service.request.post('/api/v1/flush').expect(204);
        },
        { tuning },
      );
      const putBack = await keepCopy();
      async function inLevel<T>(work: (level: Level) => Promise<T>) {
        const level = await openLevel(path.join(dataDir, 'store'));
        return work(level).finally(() => level.close());
      }
      const documents = await inLevel((level) => level.iterator({ gt: '0', lt: 'z' }).all());
      assert.ok(documents.length > 8);
      for (const [key, bytes] of documents) {
        await putBack();
        await inLevel((level) => harm(level, key, bytes));
        const outcome = await run(async (service) => (await ask(service)).text).catch(messageOf);
        assert.match(outcome, /is damaged/, key);
        if (what !== 'is lost') assert.ok(outcome.includes(levelKey(key)), outcome);
      }
    });
  }

  it('loses nothing when stopped at any write of a fold', async () => {
    await run(
      async (service) => {
        await write(service, 0, 90);
        await service.request.post('/api/v1/flush').expect(204);
        await write(service, 60, 200);
      },
      { tuning },
    );
    const putBack = await keepCopy();
    let stops = 0;
    for (let status = 0; status !== 204; stops++) {
      await putBack();
      status = await run(
        async ({ request, services }) => {
          const { store } = services.engine;
          let writes = 0;
          for (const method of ['insert', 'replace', 'remove'] as const) {
            const original = store[method].bind(store) as (...args: unknown[]) => Promise<boolean>;
            store[method] = (...args: unknown[]) =>
              writes++ < stops ? original(...args) : Promise.reject(new UnavailableError('stopped', 'Stopped.'));
          }
          return (await request.post('/api/v1/flush')).status;
        },
        { tuning },
      );
      await run(
        async (service) => {
          await assertHolds(service, valuesOf(0, 200));
          await service.request.post('/api/v1/flush').expect(204);
          await assertHolds(service, valuesOf(0, 200));
        },
        { tuning },
      );
    }
    assert.ok(stops > 5);
  });

  it('refuses data from a newer format version, and leaves it as it was', async () => {
    await run((service) => write(service, 0, 10));
    async function setFormat(format: number) {
      const store = await openStore({ dataDir });
      const { bytes, version } = (await store.get(DATABASES_KEY))!;
      const changed = Buffer.from(bytes.with(0, format));
      changed.writeUInt32LE(crc32(changed.subarray(0, -4)), changed.length - 4);
      await store.replace(DATABASES_KEY, changed, version);
      await store.close();
    }
    await setFormat(FORMAT + 1);
    await assert.rejects(
      run(async () => undefined),
      /from a newer Varve.*Upgrade/,
    );
    await setFormat(FORMAT);
    await run((service) => assertHolds(service, valuesOf(0, 10)));
  });
});
