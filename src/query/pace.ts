import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Scan } from './model.ts';

/** How long queries may hold the event loop before other requests get a turn. */
const TURN_MS = 8;

let turnStart: number | undefined;

function endTurn(): void {
  turnStart = undefined;
}

/** Await it between slices of work: it stops a query whose client has gone, and lets other requests in. */
export function pace({ signal }: Pick<Scan, 'signal'>): Promise<void> | undefined {
  signal?.throwIfAborted();
  if (turnStart === undefined) {
    turnStart = performance.now();
    setImmediate(endTurn);
  }
  return performance.now() - turnStart > TURN_MS ? nextTurn() : undefined;
}
