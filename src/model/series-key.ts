export type Tags = Readonly<Record<string, string>>;

export interface SeriesName {
  readonly measurement: string;
  /** Has no prototype, so any text is safe as a key. */
  readonly tags: Tags;
  /** `quote,symbol=DAX`: tags sorted, and escaped so that two series never share a key. */
  readonly key: string;
}

/** A backslash is doubled only where it could be taken for an escape, so ordinary keys read as line protocol. */
function escape(text: string, special: RegExp): string {
  return text.replace(/\\+(?=[, =]|$)/g, '$&$&').replace(special, '\\$&');
}

export function seriesName(measurement: string, tags: Tags): SeriesName {
  const sorted: Record<string, string> = Object.create(null);
  let key = escape(measurement, /[, =]/g);
  for (const name of Object.keys(tags).toSorted()) {
    sorted[name] = tags[name]!;
    key += `,${escape(name, /[, =]/g)}=${escape(tags[name]!, /[, =]/g)}`;
  }
  return { measurement, tags: sorted, key };
}
