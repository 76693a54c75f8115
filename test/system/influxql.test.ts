import assert from 'node:assert/strict';
import { describeCases } from '../support/influxql/cases.ts';
import { ask, firstDifference, writeLines } from '../support/influxql/compare.ts';
import { generateLines } from '../support/influxql/data.ts';
import { startInfluxd } from '../support/influxql/influxd.ts';
import { Random } from '../support/random.ts';
import { randomStatement } from '../support/influxql/statements.ts';
import { removeFolder, scratchFolder, startTestService, type TestService } from '../support/service.ts';

const COUNT = Number(process.env.INFLUXQL_COUNT ?? 1500);
const SEED = Number(process.env.INFLUXQL_SEED ?? 1);

describe('InfluxQL beside a real InfluxDB', () => {
  const random = new Random(SEED);
  let folder: string;
  let influxd: Awaited<ReturnType<typeof startInfluxd>>;
  let varve: TestService;

  before(async () => {
    folder = await scratchFolder();
    [influxd, varve] = await Promise.all([startInfluxd(folder), startTestService()]);
    for (const { url } of [influxd, varve]) {
      // One shard, since InfluxDB's answers about the schema depend on where its shards end.
      await ask(url, '', 'CREATE DATABASE random WITH SHARD DURATION 1000w NAME autogen');
      await writeLines(url, 'db=random&precision=ms', generateLines(SEED));
    }
  });

  after(async () => {
    await Promise.all([influxd?.stop('SIGKILL'), varve?.stop()]);
    await removeFolder(folder);
  });

  describe("the answers in the shared case files are InfluxDB's", () => describeCases('shared', () => influxd.url));

  async function compare(count: number) {
    const failures = [];
    let withRows = 0;
    for (let n = 0; n < count; n++) {
      const q = randomStatement(random);
      const epoch = random.pick(['ms', '']);
      const [got, wanted] = await Promise.all([varve, influxd].map(({ url }) => ask(url, 'random', q, { epoch })));
      // An infinite result, for which InfluxDB's reply is not JSON.
      if (wanted!.text.includes('unsupported value')) continue;
      if (wanted!.text.includes('"values"')) withRows++;
      const found = firstDifference(JSON.parse(got!.text), JSON.parse(wanted!.text));
      if (found) failures.push(`${q}\n    ${found}`);
    }
    const shortest = failures.toSorted((a, b) => a.length - b.length).slice(0, 30);
    assert.ok(failures.length === 0, `${failures.length} of ${count} differ:\n${shortest.join('\n')}`);
    assert.ok(withRows > 0.8 * count, `only ${withRows} of ${count} statements gave rows`);
  }

  it('agrees on random statements while the points are in the head', () => compare(COUNT / 2)).timeout(
    60_000 + 50 * COUNT,
  );

  it('agrees on random statements once they are folded into documents', async () => {
    await varve.services.engine.flush();
    await compare(COUNT / 2);
  }).timeout(60_000 + 50 * COUNT);
});
