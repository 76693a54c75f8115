import assert from 'node:assert/strict';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { eventually, freePort, startListening } from './process.ts';

/** A `couchdb` from PATH, on loopback, with one empty database that `call` addresses. */
export async function startCouchDb(folder: string) {
  const port = await freePort();
  const [ini, vmArgs] = [join(folder, 'couch.ini'), join(folder, 'vm.args')];
  const settings = [
    // The build from conda-forge fails to read back some of the documents that it has compressed.
    `[couchdb]\ndatabase_dir = ${folder}\nview_index_dir = ${folder}\nsingle_node = true\nfile_compression = none`,
    `[chttpd]\nbind_address = 127.0.0.1\nport = ${port}`,
    '[admins]\nadmin = admin',
    '[log]\nlevel = error',
  ];
  await writeFile(ini, `${settings.join('\n')}\n`);
  // Without a node name Erlang starts no port mapper, which would outlive the test.
  await writeFile(vmArgs, '-noinput\n+S 1\n+sbwt none\n');
  const env = { ...process.env, COUCHDB_INI_FILES: ini, COUCHDB_ARGS_FILE: vmArgs };
  const server = await startListening('couchdb', [], port, { env });
  async function call(method: string, path: string, body?: object) {
    const headers = { authorization: `Basic ${btoa('admin:admin')}`, 'content-type': 'application/json' };
    const response = await fetch(`${server.url}/varve${path}`, { method, headers, body: JSON.stringify(body) });
    const text = await response.text();
    assert.ok(response.ok, text);
    return JSON.parse(text);
  }
  await eventually(() => call('PUT', ''));
  return { ...server, call };
}
