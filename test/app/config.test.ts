import assert from 'node:assert/strict';
import { writeFile } from 'node:fs/promises';
import path from 'node:path';
import { loadConfig } from '../../src/app/load-config.ts';
import { removeFolder, scratchFolder } from '../support/service.ts';

describe('configuration', () => {
  let folder: string;
  before(async () => (folder = await scratchFolder()));
  after(() => removeFolder(folder));

  async function load(yaml: string, env = {}, flags = {}) {
    const config = path.join(folder, 'varve.yaml');
    await writeFile(config, yaml);
    return loadConfig({ config, ...flags }, env);
  }

  it('listens on loopback port 9000 without a file, or with an empty one', async () => {
    for (const { host, port, tokens } of [await loadConfig({}, {}), await load('# nothing\n')]) {
      assert.deepEqual([host, port, tokens], ['127.0.0.1', 9000, []]);
    }
  });

  it('prefers a flag to its variable, and that to the file', async () => {
    assert.equal((await load('port: 1')).port, 1);
    assert.equal((await load('port: 1', { VARVE_PORT: '2' })).port, 2);
    assert.equal((await load('port: 1', { VARVE_PORT: '2' }, { port: '3' })).port, 3);
    assert.equal((await load('port: 1', { VARVE_PORT: '' })).port, 1);
  });

  it('takes the text of a variable as text, never as YAML or as another variable', async () => {
    const env = { A: "'},{token:x}#${B}$&", PORT: '80' };
    const config = await load("port: ${PORT}\ntokens: [{ token: '${A}-$${A}', scopes: [read] }]", env);
    assert.deepEqual(config.tokens, [{ token: `${env.A}-\${A}`, scopes: ['read'] }]);
    assert.equal(config.port, 80);
  });

  it('reads paths in the file from its folder, and paths in flags from the current one', async () => {
    const config = await load('views: mine\ndata: here\ntls: { cert: a.pem, key: /b.pem }', {}, { data: 'there' });
    assert.equal(config.views, path.join(folder, 'mine'));
    assert.deepEqual(config.tls, { cert: path.join(folder, 'a.pem'), key: '/b.pem' });
    assert.equal(config.data, 'there');
  });

  it('adds an admin token from the environment', async () => {
    const { tokens } = await load('tokens: [{ token: a, scopes: [read] }]', { VARVE_ADMIN_TOKEN: 'b' });
    assert.deepEqual(tokens[1], { token: 'b', scopes: ['admin'] });
  });

  const refusals = [
    ['an unknown key', 'tokenz: []', /"tokenz" is unknown/],
    ['an unknown nested key', 'service: { serie: x }', /"service.serie" is unknown/],
    ['a missing key', 'tokens: [{ token: hunter2 }]', /"tokens\[0\].scopes" is required/],
    ['an unknown scope', 'tokens: [{ token: hunter2, scopes: [all] }]', /scopes\[0\].*"read"/],
    ['a token with a space', 'tokens: [{ token: hunter2 x, scopes: [read] }]', /without spaces/],
    ['an empty token', "tokens: [{ token: '${EMPTY}', scopes: [read] }]", /must not be empty/],
    ['a token listed twice', 'tokens: [&a { token: hunter2, scopes: [read] }, *a]', /only once/],
    ['a variable that is not set', "store: '${NOT_SET}'", /"store" needs the environment variable NOT_SET/],
    ['a port out of range', 'port: 70000', /"port".*65535/],
    ['a key given twice', 'port: 1\nport: 2', /line 2, column 1: duplicate key/],
    ['broken YAML', 'tokens: [{ token: hunter2, scopes: [read }]', /not valid YAML at line 1/],
    ['a secret that reads as an alias', 'tokens: [{ token: *hunter2, scopes: [read] }]', /not valid YAML/],
    ['a list', '- port', /must hold keys and values/],
  ] as const;
  for (const [what, yaml, pattern] of refusals) {
    it(`refuses ${what}, without showing a secret`, () =>
      assert.rejects(load(yaml, { EMPTY: '' }), ({ message }: Error) => {
        assert.match(message, pattern);
        return !message.includes('hunter2');
      }));
  }

  it('names a file that is missing', () => assert.rejects(loadConfig({ config: 'none.yaml' }, {}), /none\.yaml/));
});
