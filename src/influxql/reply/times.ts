import { formatTime } from '../../time/format-time.ts';
import { HOUR, MINUTE, MS, SECOND } from '../../time/units.ts';
import type { Zone } from '../../time/zone.ts';
import type { Table } from '../table.ts';

const EPOCH_MICROS = new Map([
  ['u', 1],
  ['µ', 1],
  ['ms', MS],
  ['s', SECOND],
  ['m', MINUTE],
  ['h', HOUR],
]);

/** With trailing zeros trimmed, as Go prints it. `nanos` are added below the microsecond. */
function rfc3339(time: number, zone: Zone, nanos: number): string {
  const text = formatTime(time, zone);
  if (!nanos && text[19] !== '.') return text;
  const [, whole, micros = '', offset] = /^(.{19})(?:\.(\d+))?(.*)$/.exec(text)!;
  const fraction = micros.padEnd(6, '0') + String(nanos).padStart(3, '0');
  return `${whole}.${fraction.replace(/0+$/, '')}${offset}`;
}

/** The microseconds in the unit that `epoch` names, if it is one that they divide into. */
export function epochUnit(epoch = ''): number | undefined {
  return EPOCH_MICROS.get(epoch);
}

function printerOf(epoch: string | undefined, zone: Zone): (time: number, nanos: number) => string {
  if (!epoch || epoch === 'rfc3339') return (time, nanos) => `"${rfc3339(time, zone, nanos)}"`;
  const unit = epochUnit(epoch);
  if (unit) return (time) => `${Math.trunc(time / unit)}`;
  // To InfluxDB any other epoch means nanoseconds, which are beyond a double.
  return (time, nanos) => (nanos || time === 0 ? `${BigInt(time) * 1000n + BigInt(nanos)}` : `${time}000`);
}

/** Prints a table's times as JSON, in the unit that the request's `epoch` names. */
export function timePrinter({ zone, fineStart }: Table, epoch: string | undefined): (time: number) => string {
  const print = printerOf(epoch, zone);
  return (time) => (time === fineStart?.time ? print(time - 1, 1000 - fineStart.nanosEarlier) : print(time, 0));
}
