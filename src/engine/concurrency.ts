/** Runs `work` one at a time. Callers share a run, but only one that starts after their call, so none gets old news. */
export function coalesce(work: () => Promise<void>): () => Promise<void> {
  let running: Promise<void> | undefined;
  let waiting: Promise<void> | undefined;
  const start = (): Promise<void> => {
    waiting = undefined;
    return (running = work().finally(() => (running = undefined)));
  };
  return () => waiting ?? (running ? (waiting = running.then(start, start)) : start());
}

/**
 * Maps with at most `lanes` calls under way. Unlike `Promise.all`, a failure is thrown only once the calls under way
 * have ended, so that no write of a failed fold outlives it.
 */
export async function mapInLanes<T, R>(
  items: readonly T[],
  lanes: number,
  work: (item: T) => Promise<R>,
): Promise<R[]> {
  if (items.length === 1) return [await work(items[0]!)];
  const results: R[] = [];
  const failures: unknown[] = [];
  let next = 0;
  const lane = async (): Promise<void> => {
    try {
      for (let n = next++; n < items.length && failures.length === 0; n = next++) results[n] = await work(items[n]!);
    } catch (error) {
      failures.push(error);
    }
  };
  await Promise.all(Array.from({ length: Math.min(lanes, items.length) }, lane));
  if (failures.length > 0) throw failures[0];
  return results;
}
