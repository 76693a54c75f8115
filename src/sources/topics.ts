import { quote } from '../model/errors.ts';

export function checkTopicFilter(filter: string): void {
  const levels = filter.split('/');
  const isValid = (level: string, index: number): boolean =>
    level === '+' || (level === '#' && index === levels.length - 1) || !/[+#\0]/.test(level);
  if (filter !== '' && levels.every(isValid)) return;
  throw new Error(`The topic ${quote(filter)} is not valid: + stands for one whole level, and # for all the rest.`);
}

/** The levels that topics are compared with. The prefix of a shared subscription is only for the broker. */
export function filterLevels(filter: string): string[] {
  return filter.replace(/^\$share\/[^/]+\//, '').split('/');
}

/** Whether a filter takes in a topic or, given another filter, every topic of that one. */
export function matchesTopic(filter: readonly string[], topic: readonly string[]): boolean {
  // MQTT keeps the broker's own topics, such as $SYS, from leading wildcards.
  if (topic[0]!.startsWith('$') && filter[0] !== topic[0]) return false;
  for (const [index, level] of filter.entries()) {
    if (level === '#') return true;
    const other = topic[index];
    if (other === undefined || other === '#' || (level !== '+' && level !== other)) return false;
  }
  return filter.length === topic.length;
}

/** Leaves out the filters that others cover, since a broker may send a message once for each subscription. */
export function subscriptionsFor(filters: readonly string[]): string[] {
  const distinct = [...new Set(filters)];
  const covers = (outer: string, inner: string): boolean => matchesTopic(outer.split('/'), inner.split('/'));
  return distinct.filter((filter) => !distinct.some((other) => other !== filter && covers(other, filter)));
}
