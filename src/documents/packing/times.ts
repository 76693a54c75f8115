import { POWERS_OF_TEN } from '../../model/decimal.ts';
import type { ByteReader, ByteWriter } from './bytes.ts';
import { addUp, INTEGER_LIMIT, packIntegers, unpackIntegers } from './integers.ts';
import { packNumbers, unpackNumbers } from './numbers.ts';
import { scratch } from './scratch.ts';

/** The first byte holds the zeros that the first time ends in, and one of these. */
const ZEROS = 15;
const REGULAR = 0;
const GAPS = 16;
const JITTERED = 32;
const NUMBERS = 48;

/** Below this, jitter around a grid saves less than its header costs. */
const LEAST_FOR_GRID = 64;

const workOf = scratch();

/** Writes `flags` with the count of the zeros that `value` ends in, then the digits before them. */
function writeRound(writer: ByteWriter, flags: number, value: number): void {
  let zeros = 0;
  while (zeros < ZEROS && Number.isInteger(value / POWERS_OF_TEN[zeros + 1]!)) zeros++;
  writer.u8(flags | zeros);
  writer.signedVarint(value / POWERS_OF_TEN[zeros]!);
}

function readRound(reader: ByteReader, flags: number): number {
  return reader.signedVarint() * POWERS_OF_TEN[flags & ZEROS]!;
}

/** Fills `gaps` and says how to pack them. Times that are not whole and rising, or decades apart, are left to NUMBERS. */
function findGaps(times: Float64Array, gaps: Float64Array): number {
  const first = times[0]!;
  const last = times[times.length - 1]!;
  if (!Number.isSafeInteger(first) || Object.is(first, -0) || !Number.isSafeInteger(last)) return NUMBERS;
  let kind = REGULAR;
  for (let n = 1; n < times.length; n++) {
    const time = times[n]!;
    const gap = time - times[n - 1]!;
    if (!(gap > 0 && gap < INTEGER_LIMIT) || Math.floor(time) !== time || Object.is(time, -0)) return NUMBERS;
    gaps[n - 1] = gap;
    if (gap !== gaps[0]) kind = GAPS;
  }
  return kind;
}

/**
 * The period of a clock that the times jitter around, or 0. The gap between two such times holds the jitter of both,
 * so their offsets from the clock are cheaper. The period is the mean gap, rounded as far as the jitter allows.
 */
function findPeriod(times: Float64Array): number {
  const count = times.length;
  const span = times[count - 1]! - times[0]!;
  if (count < LEAST_FOR_GRID || span >= INTEGER_LIMIT / 2) return 0;
  const mean = span / (count - 1);
  let wobble = 0;
  for (let n = 1; n < LEAST_FOR_GRID; n++) wobble += Math.abs(times[n]! - times[n - 1]! - mean) / LEAST_FOR_GRID;
  if (wobble > mean / 2) return 0;
  for (let zeros = ZEROS; zeros >= 0; zeros--) {
    const period = Math.round(mean / POWERS_OF_TEN[zeros]!) * POWERS_OF_TEN[zeros]!;
    if (Math.abs(period - mean) * count < 4 * wobble) return period;
  }
  return 0;
}

/** Packs any doubles bit for bit, and rising whole ones best. The count is not written. */
export function packTimes(writer: ByteWriter, times: Float64Array): void {
  const count = times.length;
  if (count === 0) return;
  const work = workOf(count);
  const kind = findGaps(times, work);
  if (kind === NUMBERS) {
    writer.u8(NUMBERS);
    return packNumbers(writer, times);
  }
  const start = writer.length;
  writeRound(writer, kind, times[0]!);
  if (count === 1) return;
  if (kind === REGULAR) return writeRound(writer, 0, work[0]!);
  packIntegers(writer, work, count - 1);

  const end = writer.length;
  const period = (end - start) * 8 > count ? findPeriod(times) : 0;
  if (period === 0) return;
  for (let n = 0; n < count; n++) work[n] = times[n]! - times[0]! - n * period;
  writeRound(writer, JITTERED, times[0]!);
  writeRound(writer, 0, period);
  packIntegers(writer, work, count);
  writer.keepShorter(start, end);
}

/** Fills `out`, which is as long as the column that was packed. */
export function unpackTimes(reader: ByteReader, out: Float64Array): void {
  const count = out.length;
  if (count === 0) return;
  const flags = reader.u8();
  const kind = flags & ~ZEROS;
  if (kind === NUMBERS) return unpackNumbers(reader, out);
  const first = readRound(reader, flags);
  const period = kind !== GAPS && count > 1 ? readRound(reader, reader.u8()) : 0;
  if (kind === JITTERED) {
    unpackIntegers(reader, out, count);
    for (let n = 0; n < count; n++) out[n] = first + (n * period + out[n]!);
  } else {
    if (kind === GAPS) unpackIntegers(reader, out, count - 1);
    else out.fill(period);
    addUp(out, count, first, 0, 1, 1);
  }
}
