import { randomBytes } from 'node:crypto';
import type { OutgoingHttpHeaders } from 'node:http';
import type { Config } from '../app/config.ts';

/** The release whose interface Varve offers; clients choose their dialect by it. */
export const INFLUX_VERSION = '1.8.10-varve';

const INFLUX_PATHS = /^\/(ping|health|write|query|api\/v2\/.*)$/;
const ID_PREFIX = `${randomBytes(6).toString('hex')}-`;
let requests = 0;

export function isInfluxPath(path: string): boolean {
  return INFLUX_PATHS.test(path);
}

export function influxHeaders(): OutgoingHttpHeaders {
  return { 'X-Influxdb-Version': INFLUX_VERSION, 'X-Influxdb-Build': 'OSS', 'Request-Id': ID_PREFIX + ++requests };
}

const CROSS_ORIGIN = {
  'Access-Control-Allow-Origin': '*',
  'Access-Control-Allow-Headers': 'Authorization, Content-Encoding, Content-Type',
  'Access-Control-Expose-Headers': 'X-Influxdb-Version, X-Influxdb-Build',
};

/** Pages may call InfluxDB's paths from anywhere, but only where they must bring a token, which a browser never adds. */
export function crossOriginHeaders({ tokens }: Config, path: string): OutgoingHttpHeaders {
  return tokens.length > 0 && isInfluxPath(path) ? CROSS_ORIGIN : {};
}
