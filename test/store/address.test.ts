import assert from 'node:assert/strict';
import { parseAddress } from '../../src/store/address.ts';
import { openStore } from '../../src/store/open.ts';

describe('a store address', () => {
  const env = { VARVE_STORE_USERNAME: 'ada', VARVE_STORE_PASSWORD: 'from env' };

  it('takes several hosts, and credentials from the environment', () => {
    assert.deepEqual(parseAddress('mongodb://a:1,[::1]:2/my%20db?timeout_ms=500&replicaSet=rs', env), {
      scheme: 'mongodb',
      hosts: 'a:1,[::1]:2',
      path: ['my db'],
      query: 'replicaSet=rs',
      timeoutMs: 500,
      username: 'ada',
      password: 'from env',
      label: 'mongodb://a:1,[::1]:2/my%20db',
    });
  });

  it('prefers its own credentials, and keeps them out of the label', () => {
    const { username, password, label } = parseAddress('couchbases://bob:p%40ss@a/varve', env);
    assert.deepEqual([username, password, label], ['bob', 'p@ss', 'couchbases://a/varve']);
  });

  for (const url of [
    'couchbase://u:sec/ret@a',
    'couchbase://u:sec@ret@a',
    'couchbase://u:sec?ret@a',
    'u:secret@a',
    'redis://u:secret@a',
  ]) {
    it(`refuses ${url} without quoting the password`, () =>
      assert.rejects(
        openStore({ url, dataDir: '' }),
        (error: any) => error.code === 'bad_store' && !/sec|ret/.test(error.message),
      ));
  }
});
