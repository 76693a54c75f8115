import assert from 'node:assert/strict';
import { ask, writeLines } from '../support/influxql/compare.ts';
import { startTestService, type TestService } from '../support/service.ts';

describe('the scopes of InfluxQL statements', () => {
  let service: TestService;
  const token = (name: string) => `${name}-0123456789abcdef`;
  const as = (name: string, q: string) => ask(service.url, 'mine', q, {}, { authorization: `Token ${token(name)}` });

  before(async () => {
    const tokens = [
      { token: token('root'), scopes: ['admin' as const] },
      { token: token('reader'), scopes: ['read' as const], databases: ['mine'] },
      { token: token('writer'), scopes: ['write' as const], databases: ['mine'] },
      { token: token('both'), scopes: ['read' as const, 'write' as const], databases: ['mine'] },
      { token: token('owner'), scopes: ['admin' as const], databases: ['mine'] },
    ];
    service = await startTestService({ config: { tokens } });
    for (const db of ['mine', 'theirs']) await writeLines(service.url, `db=${db}&p=${token('root')}`, 'm v=1 1');
  });
  after(() => service.stop());

  const cases: [statement: string, allowed: string[]][] = [
    ['SELECT v FROM m', ['reader', 'both', 'owner']],
    ['SHOW FIELD KEYS', ['reader', 'both', 'owner']],
    ['SHOW RETENTION POLICIES', ['reader', 'both', 'owner']],
    ['SELECT v INTO copy FROM m', ['both', 'owner']],
    ['CREATE DATABASE mine', ['writer', 'both', 'owner']],
    ['CREATE RETENTION POLICY r ON mine DURATION 1d REPLICATION 1', ['owner']],
    ['ALTER RETENTION POLICY r ON mine DURATION 2d', ['owner']],
    ['DROP RETENTION POLICY r ON mine', ['owner']],
    ['DELETE FROM copy', ['owner']],
    ['DROP MEASUREMENT copy', ['owner']],
    ['SELECT v FROM theirs..m', []],
    ['SELECT v FROM m, (SELECT v FROM (SELECT v FROM theirs.autogen./m/))', []],
    ['SELECT v FROM nosuch..m', []],
    ['SELECT v INTO theirs..copy FROM m', []],
    ['SHOW SERIES ON theirs', []],
    ['SHOW TAG KEYS FROM theirs..m', []],
    ['DELETE FROM theirs..m', []],
    ['CREATE DATABASE other', []],
    ['DROP DATABASE theirs', []],
  ];
  for (const [statement, allowed] of cases) {
    it(`${statement} is for ${allowed.join(', ') || 'none of them'}`, async () => {
      for (const name of ['reader', 'writer', 'both', 'owner']) {
        const { status, text } = await as(name, statement);
        assert.equal(status, allowed.includes(name) ? 200 : 403, `${name}: ${text}`);
        if (status === 200) assert.doesNotMatch(text, /"error"/);
      }
    });
  }

  it('lists only the databases that a token may use', async () => {
    assert.match((await as('reader', 'SHOW DATABASES')).text, /"values":\[\["mine"\]\]/);
    assert.match((await as('root', 'SHOW DATABASES')).text, /"values":\[\["mine"\],\["theirs"\]\]/);
    assert.equal((await ask(service.url, '', 'SHOW DATABASES')).status, 401);
  });
});
