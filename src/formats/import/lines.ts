import { ROW_HEADER } from '../../model/batch.ts';
import { InputError, quote } from '../../model/errors.ts';
import { LIMITS } from '../../model/limits.ts';
import { MIN_TIME } from '../../model/range.ts';
import { HOUR } from '../../time/units.ts';
import { parseLines, type Precision, wholeLinesLength } from '../line-protocol/parse.ts';
import type { Job, Origin, Piece, Reading } from './job.ts';
import { tooLong } from './source.ts';
import { linePlace } from './table/table.ts';
import { EPOCH_UNITS, type EpochUnit, epochUnitOf, LEAST_EPOCH, UNIT_NAMES } from './time/epoch-times.ts';

/** The comments and statements of an InfluxDB export, which are not line protocol. */
const DIRECTIVE = /^(?:# CONTEXT-(DATABASE|RETENTION-POLICY):(.*)|CREATE (?:DATABASE|RETENTION POLICY) .*)\r?\n/gm;
const DECLARED_PRECISION = /^# (INFLUXDB EXPORT|DDL|DML|precision: ns)/m;
const PARSE_BYTES = 1024 * 1024;
/** Marks lines without a time, which would move each time that the file was imported. */
const UNTIMED = MIN_TIME + HOUR;

export function isLineProtocol(head: string): boolean {
  if (DECLARED_PRECISION.test(head)) return true;
  const lines = head
    .slice(0, 100_000)
    .split('\n')
    .filter((line) => !/^\s*(#|$)/.test(line))
    .slice(0, 20);
  const { batch } = parseLines(Buffer.from(lines.join('\n')), { precision: 'ns', now: 0 });
  return (
    batch.rowCount > 0 && batch.rowCount * 2 >= batch.rowCount + lines.filter((line) => !line.includes('=')).length
  );
}

function precisionOf({ source, options }: Job): EpochUnit {
  const given = options.time_format;
  if (given !== undefined) {
    const unit = EPOCH_UNITS.find((name) => name === given);
    if (unit) return unit;
    throw new InputError('bad_time_format', `Line protocol has no time format ${quote(given)}. Give s, ms, us or ns.`);
  }
  if (DECLARED_PRECISION.test(source.head)) return 'ns';
  let most = -1;
  for (const [, digits] of source.head.matchAll(/^[^#\n].* -?(\d+)[ \r]*$/gm)) most = Math.max(most, +digits!);
  if (most >= LEAST_EPOCH || most <= 0) return epochUnitOf(most > 0 ? most : Infinity);
  throw new InputError(
    'ambiguous_time',
    `The times, up to ${most}, are too small to tell their unit. Give --time-format s, ms, us or ns.`,
  );
}

class LineFile {
  line = 1;
  private origin: Origin = {};

  constructor(
    private readonly job: Job,
    private readonly precision: Precision,
  ) {}

  /** `bytes` are whole lines. */
  *read(bytes: Buffer): Generator<Piece> {
    let from = 0;
    if (bytes.includes('# CONTEXT-') || bytes.includes('CREATE ')) {
      for (const { 0: text, 1: kind, 2: name, index } of bytes.toString('latin1').matchAll(DIRECTIVE)) {
        // Such a line inside a string is part of that string.
        if (wholeLinesLength(bytes.subarray(from, index)) < index - from || (!kind && text.includes('='))) continue;
        yield this.parse(bytes.subarray(from, index));
        from = index + text.length;
        this.line++;
        const value = Buffer.from(name ?? '', 'latin1')
          .toString()
          .trim();
        if (kind) this.origin = kind === 'DATABASE' ? { database: value } : { ...this.origin, policy: value };
      }
    }
    yield this.parse(bytes.subarray(from));
  }

  private parse(bytes: Buffer): Piece {
    const { badRows } = this.job;
    const { batch, errors, errorCount, lineOf } = parseLines(bytes, { precision: this.precision, now: UNTIMED });
    for (const { line, text, reason } of errors)
      badRows.add(linePlace(this.line + line - 1), `${quote(text)} is refused: ${reason}.`);
    badRows.count += errorCount - errors.length;
    for (let row = 0, at = 0; at < batch.rows.length; row++) {
      if (batch.rows[at] === UNTIMED) {
        const place = linePlace(this.line + lineOf(row) - 1);
        throw new InputError(
          'bad_time',
          `${place} has no time. Add one, or send the line to POST /write to store it as of now.`,
        );
      }
      at += ROW_HEADER + batch.layouts[batch.rows[at + 1]!]!.shape.fields.length;
    }
    for (let at = bytes.indexOf('\n'); at >= 0; at = bytes.indexOf(10, at + 1)) this.line++;
    return { batch, origin: this.origin };
  }
}

/** Line protocol, and the export files of InfluxDB, which name the database of their lines. */
export function readLines(job: Job): Reading {
  const precision = precisionOf(job);
  async function* pieces(): AsyncGenerator<Piece> {
    const file = new LineFile(job, precision);
    let pending: Buffer[] = [];
    let size = 0;
    for await (const text of job.source.text()) {
      pending.push(Buffer.from(text));
      if ((size += text.length) < PARSE_BYTES) continue;
      const bytes = Buffer.concat(pending);
      const whole = wholeLinesLength(bytes);
      yield* file.read(bytes.subarray(0, whole));
      pending = [bytes.subarray(whole)];
      size = bytes.length - whole;
      if (size > LIMITS.lineBytes) throw tooLong(linePlace(file.line));
    }
    yield* file.read(Buffer.concat([...pending, Buffer.from('\n')]));
  }
  return {
    inferred: { format: 'line', time: { columns: [], format: `epoch ${UNIT_NAMES[precision]}` } },
    pieces: pieces(),
  };
}
