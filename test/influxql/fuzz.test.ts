import assert from 'node:assert/strict';
import { parseStatements } from '../../src/influxql/syntax/parse.ts';
import { ask, writeLines } from '../support/influxql/compare.ts';
import { generateLines } from '../support/influxql/data.ts';
import { Random } from '../support/random.ts';
import { randomStatement } from '../support/influxql/statements.ts';
import { startTestService, type TestService } from '../support/service.ts';

const COUNT = Number(process.env.INFLUXQL_COUNT ?? 1000);
const SEED = Number(process.env.INFLUXQL_SEED ?? 1);

const SCRAPS = [
  ...`( ) , . .. ; :: * / - + % & = =~ < ' " \\ $x /* -- \0 😀 0 -1 1.5 1e308 9223372036854775807 99999999999999999999999`.split(
    ' ',
  ),
  ...`0s -1h 1ns 1mo 1y 290y 15000w 1x now() time time(1mo) time(1y,-3d) '' "" // /(/ true '9999-01-01' '1690-01-01'`.split(
    ' ',
  ),
  ...`fill(previous,1y) fill(linear,3h) fill(7) increase time_weighted_mean sample top distinct elapsed integral mode`.split(
    ' ',
  ),
  ...`__proto__ constructor note open room ::tag ::string ::boolean :MEASUREMENT INTO AS OR DESC LIMIT OFFSET SOFFSET`.split(
    ' ',
  ),
];
const OTHERS = [
  'CREATE DATABASE other WITH DURATION 1d REPLICATION 1 SHARD DURATION 1h NAME r',
  'CREATE RETENTION POLICY p ON other DURATION INF REPLICATION 1 DEFAULT',
  'ALTER RETENTION POLICY p ON other DURATION 2w',
  'DROP RETENTION POLICY p ON other',
  "DELETE FROM copy WHERE time < '2024-03-29' AND id = 'main'",
  'DROP SERIES FROM copy WHERE id =~ /x/',
  'SELECT top(power, id, 2), state INTO copy FROM meter GROUP BY time(1d), *',
  'SELECT last(*) INTO other..:MEASUREMENT FROM /./ GROUP BY *',
  'SHOW TAG VALUES CARDINALITY WITH KEY IN (room, id) GROUP BY site',
];

/** A valid statement with a few of its tokens dropped, swapped or replaced. */
function mutated(random: Random) {
  const source = random.chance(0.1) ? random.pick(OTHERS) : randomStatement(random);
  const tokens: string[] = source.match(/'[^']*'|"[^"]*"|fill\(\w+\)|time\(\w+\)|[\w.]+|[<>=!~:]+|\S/g)!;
  for (let edits = random.pick([0, 1, 1, 1, 2, 3]); edits > 0; edits--) {
    const at = random.between(0, tokens.length - 1);
    const kind = (token: string) =>
      token
        .replace(/^\d.*/, '0')
        .replace(/^(fill|time)\(.*/, '$1(')
        .replace(/^[a-z_"][^(]*$/, 'a');
    const alike = SCRAPS.filter((scrap) => kind(scrap) === kind(tokens[at]!));
    const replacement = random.pick([
      [],
      [random.pick(SCRAPS)],
      [random.pick(tokens)],
      [random.pick(SCRAPS), tokens[at]!],
    ]);
    tokens.splice(at, 1, ...(alike.length > 1 ? [random.pick(alike)] : replacement));
  }
  return tokens.join(' ');
}

describe('InfluxQL under bad input', () => {
  let service: TestService;
  before(async () => {
    // Just after the data, so that a statement that has lost its upper bound fills few buckets.
    service = await startTestService({ clock: () => Date.UTC(2024, 3, 5) * 1000 });
    await writeLines(service.url, 'db=random&precision=ms', generateLines(SEED));
  });
  after(() => service.stop());

  it('answers every mangled statement with JSON, and never with a fault of its own', async () => {
    const random = new Random(SEED);
    let answered = 0;
    for (let n = 0; n < COUNT; n++) {
      const q = mutated(random);
      const { status, text } = await ask(service.url, 'random', q, { epoch: random.pick(['', 'ms', 'ns']) });
      assert.ok(status === 200 || status === 400, `${q} gave ${status} ${text}`);
      assert.doesNotThrow(() => JSON.parse(text), q);
      if (text.includes('"values"')) answered++;
    }
    assert.ok(answered > COUNT / 10, `only ${answered} statements were still valid`);
  }).timeout(60_000 + 20 * COUNT);

  it('parses or refuses any run of scraps', () => {
    const random = new Random(SEED);
    for (let n = 0; n < 3 * COUNT; n++) {
      const scraps = Array.from({ length: random.between(1, 8) }, () => random.pick(SCRAPS));
      const text =
        random.pick(['', 'SELECT ', 'SELECT v FROM m WHERE ', 'SHOW ']) + scraps.join(random.pick(['', ' ']));
      try {
        parseStatements(text, { x: random.pick([1, 'a', null, [], { regex: '(' }, { duration: 'x' }, { int: 1.5 }]) });
      } catch (error) {
        assert.match((error as Error).message, /^error parsing query: /, text);
      }
    }
  });

  const refused = {
    'deep parentheses': [`SELECT ${'('.repeat(5000)}v${')'.repeat(5000)} FROM m`, /nesting is past the limit of 100/],
    'deep calls': [`SELECT ${'abs('.repeat(101)}v${')'.repeat(101)} FROM m`, /nesting/],
    'deep signs': [`SELECT ${'- '.repeat(5000)}v FROM m`, /nesting/],
    'deep subqueries': [`${'SELECT v FROM ('.repeat(101)}SELECT v FROM m${')'.repeat(101)}`, /nesting/],
    'endless arithmetic': [`SELECT v${'+v'.repeat(50_000)} FROM m`, /limit of 1000 operators/],
    'a long text': [`SELECT v FROM m ${' '.repeat(1 << 20)}`, /past the limit of 1048576 characters/],
    'costly patterns': [`SELECT v FROM /(?i)${'[a-z]'.repeat(300)}/`, /past the limit of 200000 characters/],
    'open comments': [`SELECT v ${'/* '.repeat(200_000)}`, /found \/\*/],
    'an open quote': [`SELECT v FROM m WHERE a = '${'\\a'.repeat(200_000)}`, /expected a closing quote/],
  } as const;
  for (const [name, [q, cause]] of Object.entries(refused)) {
    it(`refuses ${name}`, async () => {
      const { status, text } = await ask(service.url, 'random', q);
      assert.equal(status, 400);
      assert.match(text, cause);
    });
  }

  const allowed = {
    'thousands of alternatives': `SELECT power FROM meter WHERE ${"id = 'x' OR ".repeat(20_000)}id = 'main'`,
    'a hundred subqueries': `${'SELECT power FROM ('.repeat(100)}SELECT power FROM meter${')'.repeat(100)}`,
    'a pattern that would make a backtracking matcher hang': `SELECT power FROM meter WHERE '${'a'.repeat(5000)}' !~ /(a+)+b/`,
  };
  for (const [name, q] of Object.entries(allowed)) {
    it(`answers with ${name}`, async () => {
      assert.equal(
        (await ask(service.url, 'random', q)).text,
        (await ask(service.url, 'random', 'SELECT power FROM meter')).text,
      );
    });
  }
});
