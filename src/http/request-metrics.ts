/** Upper bounds of the latency buckets. */
export const LATENCY_BOUNDS_SECONDS = [0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5, 30, Infinity];

/** One route's counts, as plain numbers: labels are put on them only when they are scraped. */
export class RouteMetrics {
  readonly buckets = new Float64Array(LATENCY_BOUNDS_SECONDS.length);
  readonly statuses = new Map<number, number>();
  seconds = 0;

  constructor(
    readonly method: string,
    readonly path: string,
  ) {}

  record(status: number, seconds: number): void {
    let bucket = 0;
    while (seconds > LATENCY_BOUNDS_SECONDS[bucket]!) bucket++;
    this.buckets[bucket]!++;
    this.seconds += seconds;
    this.statuses.set(status, (this.statuses.get(status) ?? 0) + 1);
  }
}
