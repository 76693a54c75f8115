import { setFlagsFromString } from 'node:v8';

/** Fits V8 to a service that shares few cores between requests, the fold and the compiler. Call it before any of them runs. */
export function tuneV8(): void {
  // Inlining less takes a third off the time spent compiling, and the hot loops are small enough not to notice.
  setFlagsFromString('--max-inlined-bytecode-size-cumulative=300');
  // By default the heap may grow to four times what is alive before garbage is collected.
  setFlagsFromString('--heap-growing-percent=50');
}
