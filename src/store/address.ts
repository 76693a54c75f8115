import { unescape } from 'node:querystring';
import { InputError } from '../model/errors.ts';

export interface StoreAddress {
  readonly scheme: string;
  /** As written: one or more `host[:port]`, with commas between them. */
  readonly hosts: string;
  readonly path: readonly string[];
  /** The options for the driver, encoded, without the `?`. */
  readonly query: string;
  /** How long a write may take. */
  readonly timeoutMs: number;
  readonly username?: string;
  readonly password?: string;
  /** Without credentials and options, so it is safe in a message or a log. */
  readonly label: string;
}

const DEFAULT_TIMEOUT_MS = 10_000;
/** The Couchbase SDK sends a durable write's timeout in 16 bits, so a longer one would wrap around. */
const MAX_TIMEOUT_MS = 70_000;

/** `URL` refuses a list of hosts with ports. */
const ADDRESS = /^([a-z+]+):\/\/(?:([^:@/?]*)(?::([^@/?]*))?@)?([^@/?\s]+)([^@?]*)(?:\?([^@]*))?$/;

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
  const options = query.split('&').filter(Boolean);
  const timeoutMs = Number(new URLSearchParams(query).get('timeout_ms') ?? DEFAULT_TIMEOUT_MS);
  if (!(Number.isInteger(timeoutMs) && timeoutMs > 0 && timeoutMs <= MAX_TIMEOUT_MS)) {
    throw new InputError('bad_store', `The store's timeout_ms must be a whole number from 1 to ${MAX_TIMEOUT_MS}.`);
  }
  return {
    scheme,
    hosts,
    path: path
      .split('/')
      .filter(Boolean)
      .map((part) => unescape(part)),
    query: options.filter((option) => !option.startsWith('timeout_ms=')).join('&'),
    timeoutMs,
    username: username ? unescape(username) : env.VARVE_STORE_USERNAME || undefined,
    password: password ? unescape(password) : env.VARVE_STORE_PASSWORD || undefined,
    label: `${scheme}://${hosts}${path}`,
  };
}
