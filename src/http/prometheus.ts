import { AggregatorRegistry, collectDefaultMetrics, Registry } from 'prom-client';
import type { Services } from '../app/services.ts';
import { VERSION } from '../app/version.ts';
import type { NodeStatus } from '../flows/meter.ts';
import type { Dispatcher } from './dispatcher.ts';
import { LATENCY_BOUNDS_SECONDS, type RouteMetrics } from './request-metrics.ts';

interface Sample {
  readonly value: number;
  readonly labels: Readonly<Record<string, string | number>>;
  readonly metricName?: string;
}

const LATENCY = 'varve_http_request_duration_seconds';

const processMetrics = new Registry();
collectDefaultMetrics({ register: processMetrics });

function metric(name: string, type: 'counter' | 'gauge' | 'histogram', help: string, value: number | Sample[]): object {
  return { name, type, help, aggregator: 'first', values: Array.isArray(value) ? value : [{ value, labels: {} }] };
}

function latencySamples({ method, path: route, buckets, seconds }: RouteMetrics): Sample[] {
  let count = 0;
  return [
    ...LATENCY_BOUNDS_SECONDS.map((bound, n) => ({
      metricName: `${LATENCY}_bucket`,
      labels: { method, route, le: bound === Infinity ? '+Inf' : bound },
      value: (count += buckets[n]!),
    })),
    { metricName: `${LATENCY}_sum`, labels: { method, route }, value: seconds },
    { metricName: `${LATENCY}_count`, labels: { method, route }, value: count },
  ];
}

function statusSamples({ method, path: route, statuses }: RouteMetrics): Sample[] {
  return [...statuses].map(([status, value]) => ({ labels: { method, route, status }, value }));
}

/** The parts keep plain counts, which cost nothing on a hot path; they become metrics only here. */
export function scrape({ engine, retention, sources, flows }: Services, dispatcher: Dispatcher): Registry {
  const { pointsWritten, valuesWritten, headBytes, foldLagSeconds, folds, storeErrors } = engine.metrics();
  const { passes, failedPasses, pointsExpired } = retention.status();
  const routes = dispatcher.metrics.filter(({ statuses }) => statuses.size > 0);
  const jobs = [...sources.status(), ...flows.status()];
  const byJob = (valueOf: (job: NodeStatus) => number): Sample[] =>
    jobs.map((job) => ({ labels: { kind: job.kind, db: job.database, name: job.name }, value: valueOf(job) }));
  const own = [
    metric('varve_build_info', 'gauge', 'The running version.', [{ labels: { version: VERSION }, value: 1 }]),
    metric('varve_points_written_total', 'counter', 'Points written through this instance.', pointsWritten),
    metric('varve_values_written_total', 'counter', 'Field values written through this instance.', valuesWritten),
    metric('varve_head_bytes', 'gauge', 'Memory held by changes that are not yet folded.', headBytes),
    metric('varve_fold_lag_seconds', 'gauge', 'Age of the oldest change that is not yet folded.', foldLagSeconds),
    metric('varve_folds_total', 'counter', 'Folds of the head into documents.', folds),
    metric('varve_store_errors_total', 'counter', 'Failed operations of the store and the log.', storeErrors),
    metric('varve_expiry_passes_total', 'counter', 'Expiry passes.', passes),
    metric('varve_expiry_failures_total', 'counter', 'Expiry passes that failed.', failedPasses),
    metric('varve_points_expired_total', 'counter', 'Points removed by expiry.', pointsExpired),
    metric(
      'varve_job_failing',
      'gauge',
      'Whether a source or flow is failing.',
      byJob(({ state }) => Number(state === 'failing')),
    ),
    metric(
      'varve_job_errors_total',
      'counter',
      'Errors of a source or flow.',
      byJob(({ errors }) => errors),
    ),
    metric('varve_http_requests_in_flight', 'gauge', 'Requests under way.', dispatcher.active.size),
    metric('varve_http_requests_total', 'counter', 'Requests answered.', routes.flatMap(statusSamples)),
    metric(LATENCY, 'histogram', 'Time from a request to the end of its reply.', routes.flatMap(latencySamples)),
  ];
  return Registry.merge([AggregatorRegistry.aggregate([own]), processMetrics]);
}
