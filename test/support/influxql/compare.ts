/** Posts statements to any server that speaks InfluxDB's protocol. */
export async function ask(url: string, db: string, q: string, more: Record<string, string> = {}, headers = {}) {
  const reply = await fetch(`${url}/query`, { method: 'POST', headers, body: new URLSearchParams({ db, q, ...more }) });
  return { status: reply.status, text: await reply.text() };
}

export async function writeLines(url: string, parameters: string, lines: string) {
  const reply = await fetch(`${url}/write?${parameters}`, { method: 'POST', body: lines });
  if (reply.status !== 204) throw new Error(`The write gave ${reply.status}: ${await reply.text()}`);
}

/** Where two JSON values first differ. Numbers may differ by rounding, as the order of summing does. */
export function firstDifference(got: unknown, wanted: unknown, place = ''): string | undefined {
  if (typeof got === 'number' && typeof wanted === 'number') {
    // Times in milliseconds must be equal.
    if (Math.abs(got - wanted) <= 1e-9 * Math.max(1, Math.min(Math.abs(wanted), 1e8))) return undefined;
  } else if (got && wanted && typeof got === 'object' && typeof wanted === 'object') {
    for (const key of new Set([...Object.keys(wanted), ...Object.keys(got)])) {
      const found = firstDifference(Reflect.get(got, key), Reflect.get(wanted, key), `${place}/${key}`);
      if (found) return found;
    }
    return undefined;
  } else if (got === wanted) return undefined;
  return `${place}: ${JSON.stringify(got)?.slice(0, 200)}, not ${JSON.stringify(wanted)?.slice(0, 200)}`;
}
