import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';

/** Well below what brings on a full collection, yet enough that a request's own buffers rarely live through two. */
const COLLECT_EVERY_BYTES = 4 * 2 ** 20;

let collect: NodeJS.GCFunction | undefined;
let discardedBytes = 0;

/** Fits V8 to a service of short requests, whose garbage is mostly buffers. Only for a process that is Varve's own. */
export function tuneV8(): void {
  // By default the heap may grow to four times what is alive before garbage is collected.
  setFlagsFromString('--heap-growing-percent=100');
  // Most of a query's code runs once a request, and by default stays slow for the first 400.
  setFlagsFromString('--invocation-count-for-maglev=30');
  setFlagsFromString('--expose-gc');
  collect = runInNewContext('gc') as NodeJS.GCFunction;
}

/**
 * Says that buffers of this size have become garbage. V8 answers a pile of those with a full collection, which took a
 * fifth of a bulk load's time, although a young one frees them for a fiftieth of the cost.
 */
export function noteDiscarded(bytes: number): void {
  if ((discardedBytes += bytes) < COLLECT_EVERY_BYTES) return;
  discardedBytes = 0;
  collect?.({ type: 'minor' });
}

/** Says that a long stretch of work is over. V8 would keep the room that it took until the heap next runs short. */
export function shrinkHeap(): void {
  collect?.({ type: 'major', flavor: 'last-resort' });
}
