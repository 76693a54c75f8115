import { lastingName } from './definition.ts';
import type { FlowParts } from './run.ts';

export type Link = Pick<FlowParts, 'db' | 'name' | 'definition' | 'recipe'>;

/** `null` is any measurement that a pattern may come to match. */
type Name = string | null;

function readersOf(links: readonly Link[], database: string, measurement: Name): Link[] {
  const reads = ({ recipe }: Link): boolean => (measurement === null ? recipe.hasPattern : recipe.reads(measurement));
  return links.filter((link) => lastingName(link.db) === database && reads(link));
}

function targetOf({ db, definition }: Link): string {
  return definition.intoDb ?? lastingName(db);
}

/** The names of the flows by which `start`'s output would come back to it, or `undefined`. `links` include it. */
export function cycleThrough(start: Link, links: readonly Link[]): string[] | undefined {
  const visited = new Set<string>();
  const follow = (link: Link, input: Name, path: string[]): string[] | undefined => {
    const output = link.definition.into ?? input;
    const place = JSON.stringify([targetOf(link), output]);
    if (visited.has(place)) return undefined;
    visited.add(place);
    for (const reader of readersOf(links, targetOf(link), output)) {
      const found = reader === start ? [...path, start.name] : follow(reader, output, [...path, reader.name]);
      if (found) return found;
    }
    return undefined;
  };
  const named = links.flatMap(({ recipe, definition }) => [...recipe.names, definition.into ?? []].flat());
  const inputs = [...named.filter((name) => start.recipe.reads(name)), ...(start.recipe.hasPattern ? [null] : [])];
  for (const input of inputs) {
    const found = follow(start, input, [start.name]);
    if (found) return found;
  }
  return undefined;
}

export function feeds(from: Link, to: Link): boolean {
  if (from === to || targetOf(from) !== lastingName(to.db)) return false;
  const { into } = from.definition;
  if (into !== null) return to.recipe.reads(into);
  const names = [...from.recipe.names, ...to.recipe.names];
  const share = names.some((name) => from.recipe.reads(name) && to.recipe.reads(name));
  return share || (from.recipe.hasPattern && to.recipe.hasPattern);
}

/** Each flow comes after those that feed it, so one round takes a change to the end of every chain. */
export function inFeedingOrder<T extends { readonly parts: Link }>(flows: readonly T[]): T[] {
  const entered = new Set<T>();
  const ordered: T[] = [];
  const visit = (flow: T): void => {
    if (entered.has(flow)) return;
    entered.add(flow);
    for (const other of flows) if (feeds(other.parts, flow.parts)) visit(other);
    ordered.push(flow);
  };
  flows.forEach(visit);
  return ordered;
}
