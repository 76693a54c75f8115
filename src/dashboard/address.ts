// The state of a page is in the address's fragment, as `#/explore?db=farm&last=6h`, so that it can be shared.
import { Store } from './store.ts';

export interface Address {
  readonly page: string;
  readonly params: URLSearchParams;
}

export type Params = Readonly<Record<string, string | readonly string[] | undefined>>;

/** `base` with those parameters replaced. An undefined one is removed. */
export function withParams(changes: Params, base?: URLSearchParams): URLSearchParams {
  const params = new URLSearchParams(base);
  for (const [name, value] of Object.entries(changes)) {
    params.delete(name);
    for (const item of [value ?? []].flat()) params.append(name, item);
  }
  return params;
}

function read(): Address {
  const [, page, query] = /^#?\/?([^?]*)(.*)/s.exec(location.hash)!;
  return { page: page!, params: new URLSearchParams(query) };
}

export const address = new Store(read());
addEventListener('hashchange', () => address.set(read()));

export function linkTo(page: string, changes: Params, base?: URLSearchParams): string {
  const query = withParams(changes, base).toString().replaceAll('%3A', ':').replaceAll('%2C', ',');
  return `#/${page}${query && '?'}${query}`;
}

/** With `replace`, the browser's Back button skips the present address. */
export function go(link: string, { replace = false } = {}): void {
  history[replace ? 'replaceState' : 'pushState'](null, '', link);
  address.set(read());
}

export function changeParams(changes: Params, options?: { replace: boolean }): void {
  go(linkTo(address.value.page, changes, address.value.params), options);
}
