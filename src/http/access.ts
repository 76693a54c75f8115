import { hash, timingSafeEqual } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';
import type { Config } from '../app/config.ts';
import { quote, VarveError } from '../model/errors.ts';
import type { Route, Scope } from './route.ts';

/** What a caller may do. Without `databases`, it holds for all of them. */
export interface Grant {
  readonly scopes: readonly Scope[];
  readonly databases?: readonly string[];
}

const EVERYTHING: Grant = { scopes: ['admin'] };
export const NOTHING: Grant = { scopes: [] };

const LOOPBACK_HOST = /^(localhost|127(\.\d{1,3}){3}|\[::1\])(:\d+)?$/i;

function hasScope({ scopes }: Grant, scope: Scope): boolean {
  return scopes.includes(scope) || scopes.includes('admin');
}

/** A grant on `db` covers its retention policies, `db/rp`. No database means all of them. */
export function allows(grant: Grant, scope: Scope, database?: string): boolean {
  if (!hasScope(grant, scope)) return false;
  return grant.databases?.some((name) => database === name || database?.startsWith(`${name}/`)) ?? true;
}

export function forbidden(scope: Scope, where: string): VarveError {
  const remedy = 'Use a token that has it, or widen this one in the configuration.';
  return new VarveError(403, 'forbidden', `This token lacks the ${scope} scope${where}. ${remedy}`);
}

function crossSite(header: string, value: string): VarveError {
  return new VarveError(
    403,
    'cross_site',
    `The ${header} ${quote(value)} is foreign. Without tokens Varve serves only local programs and its own pages: ` +
      'address it as localhost or 127.0.0.1, or add tokens to the configuration.',
  );
}

/** Keeps the pages of other sites away from a service that trusts whoever can reach it. */
function checkLocal(headers: IncomingHttpHeaders, ownHost: string, isOpen: boolean): void {
  const { host, origin, 'sec-fetch-site': site } = headers;
  // A foreign name that resolves to loopback is DNS rebinding.
  if (host !== undefined && !LOOPBACK_HOST.test(host) && host.split(':')[0] !== ownHost) throw crossSite('Host', host);
  if (origin !== undefined && origin !== `http://${host}` && origin !== `https://${host}`) {
    throw crossSite('Origin', origin);
  }
  // Images and links carry no Origin. `same-site` is refused too: it is any other port of this machine.
  const isLinkToPage = isOpen && headers['sec-fetch-mode'] === 'navigate';
  if (site !== undefined && site !== 'same-origin' && site !== 'none' && !isLinkToPage) {
    throw crossSite('Sec-Fetch-Site', site);
  }
}

function tokenIn(authorization = ''): string | undefined {
  const [, scheme, value] = /^(Bearer|Token|Basic) +(\S+)$/i.exec(authorization) ?? [];
  if (scheme?.toLowerCase() !== 'basic') return value;
  return afterUser(Buffer.from(value!, 'base64').toString());
}

function afterUser(credentials: string): string {
  return credentials.slice(credentials.indexOf(':') + 1);
}

const digestOf = (token: string): Buffer => hash('sha256', token, 'buffer');

/** Decides who a request comes from. */
export class Access {
  private readonly known: readonly { digest: Buffer; grant: Grant }[];
  private readonly host: string;

  constructor({ tokens, host }: Config) {
    this.host = host;
    this.known = tokens.map(({ token, ...grant }) => ({ digest: digestOf(token), grant }));
  }

  /** Throws unless the caller may enter a route of that scope. `password` is the `p` parameter. */
  admit(headers: IncomingHttpHeaders, password: unknown, scope: Route['scope']): Grant {
    if (this.known.length === 0) {
      checkLocal(headers, this.host, scope === 'open');
      return EVERYTHING;
    }
    const token = typeof password === 'string' && password ? password : tokenIn(headers.authorization);
    // InfluxDB 1.8 has its version 2 clients send `Token user:password`.
    const grant = token === undefined ? undefined : (this.find(token) ?? this.find(afterUser(token)));
    if (scope === 'open') return grant ?? NOTHING;
    if (!grant) {
      // InfluxDB's words come first, since its clients show or match them.
      const cause = token ? 'authorization failed: unknown token' : 'unable to parse authentication credentials';
      const remedy = 'Send a token of the configuration as "Authorization: Bearer <token>", or as the password.';
      throw new VarveError(401, 'unauthorized', `${cause}. ${remedy}`);
    }
    if (scope !== 'any' && !hasScope(grant, scope)) throw forbidden(scope, '');
    return grant;
  }

  /** Compares digests of equal length, and all of them, so that the time taken says nothing about a token. */
  private find(token: string): Grant | undefined {
    const digest = digestOf(token);
    return this.known.filter((one) => timingSafeEqual(one.digest, digest))[0]?.grant;
  }
}
