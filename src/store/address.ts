import { unescape } from 'node:querystring';
import { InputError } from '../model/errors.ts';

export interface StoreAddress {
  readonly scheme: string;
  /** As written: one or more `host[:port]`, with commas between them. */
  readonly hosts: string;
  readonly path: readonly string[];
  /** With its `?`, or empty. */
  readonly query: string;
  readonly username?: string;
  readonly password?: string;
  /** Without credentials and options, so it is safe in a message or a log. */
  readonly label: string;
}

/** `URL` refuses a list of hosts with ports. */
const ADDRESS = /^([a-z+]+):\/\/(?:([^:@/?]*)(?::([^@/?]*))?@)?([^@/?\s]+)([^@?]*)(\?[^@]*)?$/;

/** Credentials in the address come before those of the environment. No error quotes it, since it may hold some. */
export function parseAddress(url: string, env = process.env): StoreAddress {
  const match = ADDRESS.exec(url);
  if (!match) {
    throw new InputError(
      'bad_store',
      'The store address is not of the form couchbase://host/bucket or mongodb://host/database. Give credentials in VARVE_STORE_USERNAME and VARVE_STORE_PASSWORD, or percent-encode them.',
    );
  }
  const [, scheme = '', username, password, hosts = '', path = '', query = ''] = match;
  return {
    scheme,
    hosts,
    path: path
      .split('/')
      .filter(Boolean)
      .map((part) => unescape(part)),
    query,
    username: username ? unescape(username) : env.VARVE_STORE_USERNAME || undefined,
    password: password ? unescape(password) : env.VARVE_STORE_PASSWORD || undefined,
    label: `${scheme}://${hosts}${path}`,
  };
}
