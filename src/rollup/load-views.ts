import { createHash } from 'node:crypto';
import { readdir, readFile } from 'node:fs/promises';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { InputError, messageOf, quote } from '../model/errors.ts';
import type { View, ViewDefinition } from './view.ts';

/** The built-in view, which the engine runs a column at a time. */
const BUILT_IN = 'stats';

async function importDefinition(url: string): Promise<ViewDefinition> {
  const { default: definition } = (await import(url)) as { default?: Partial<ViewDefinition> };
  if (typeof definition?.map !== 'function' || typeof definition.reduce !== 'function') {
    throw new Error('its default export needs the functions map and reduce');
  }
  return definition as ViewDefinition;
}

/** A promise that nobody awaits would, if it failed, end the thread that ran the view. */
function immediate<T>(name: string, result: T): T {
  if (!(result instanceof Promise)) return result;
  result.catch(() => undefined);
  throw new Error(`its ${name} gave a promise, but must not be async`);
}

async function loadView(file: string): Promise<View> {
  const { name } = path.parse(file);
  // Line ends differ between checkouts of one and the same view.
  const source = (await readFile(file, 'utf8')).replaceAll('\r\n', '\n');
  const hash = createHash('sha256').update(source).digest('hex').slice(0, 12);
  const id = `${name}@${hash}`;
  try {
    const definition = await importDefinition(`${pathToFileURL(file).href}?${hash}`);
    return {
      name,
      id,
      ...(definition.measurement !== undefined && { measurement: definition.measurement }),
      map: (point) => immediate('map', definition.map(point)),
      reduce: (values, rereduce) => immediate('reduce', definition.reduce(values, rereduce)),
      ...(definition.finish && { finish: (summary) => immediate('finish', definition.finish!(summary)) }),
    };
  } catch (error) {
    // Its measurement is unknown, so it fails on all of them, and no detail expires that it might have wanted.
    const loadError = new Error(`${path.basename(file)} cannot be loaded (${messageOf(error)})`);
    const fail = (): never => {
      throw loadError;
    };
    return { name, id, loadError, map: fail, reduce: fail };
  }
}

/** Loads each `.js` and `.mjs` file of a folder as the view of that name. */
export async function loadViews(directory: string): Promise<View[]> {
  const names = await readdir(directory).catch((error: unknown) => {
    throw new InputError('bad_views', `The views folder ${quote(directory)} cannot be read: ${messageOf(error)}.`);
  });
  const files = names.filter((name) => /^[^.].*\.m?js$/.test(name)).toSorted();
  const taken = new Set([BUILT_IN]);
  for (const { name, base } of files.map((file) => path.parse(file))) {
    if (taken.has(name)) throw new InputError('bad_views', `There is a view ${quote(name)} already. Rename ${base}.`);
    taken.add(name);
  }
  return Promise.all(files.map((file) => loadView(path.resolve(directory, file))));
}
