import { destination, type Logger, pino, stdTimeFunctions } from 'pino';
import type { Config } from './config.ts';

const STDERR = 2;
const MAX_UNWRITTEN_BYTES = 1024 * 1024;

/** JSON lines on standard error, which leaves standard output to the commands. */
export function createLog(level: Config['logLevel']): Logger {
  const output = destination({ dest: STDERR, sync: true, maxLength: MAX_UNWRITTEN_BYTES });
  // The log may be on the disk that has just filled up, and reads must go on.
  output.on('error', () => undefined);
  const formatters = { level: (label: string) => ({ level: label }) };
  return pino({ level, base: undefined, timestamp: stdTimeFunctions.isoTime, formatters }, output);
}
