import assert from 'node:assert/strict';
import { decodeEntry, type Edit, type Entry } from '../../src/engine/log/entry.ts';
import type { Calendar } from '../../src/time/calendar.ts';
import { DAY, HOUR } from '../../src/time/units.ts';
import { apply, EMPTY, living, type ModelSeries, plain, type State, type Value, within, writesOf } from './model.ts';

/** The records table by which a client's own change is known in the log. */
export const MARKS = 'marks';

export interface Mark {
  readonly id: number;
  /** For an expiry: the position at which the client looked at the detail. */
  readonly seenAt?: number;
}

export const signatureOf = ({ field, time, value }: Value) => JSON.stringify([field, time, value]);

/** The policies that decide for a series, worked out apart from the product's way. */
function governing({ policies }: State, series: ModelSeries) {
  const matching = [...policies.values()].filter(
    ({ measurement, where }) =>
      (!measurement || measurement === series.measurement) &&
      where.every(([tag, values]) => values.includes(series.tags[tag]!)),
  );
  const most = matching.filter(({ where }) => matching.every((other) => other.where.length <= where.length));
  return most.some(({ measurement }) => measurement) ? most.filter(({ measurement }) => measurement) : most;
}

/** The one true log: the first entry that the store took at each position, and the model's state after it. */
export class History {
  readonly entries: (Entry | undefined)[] = [undefined];
  readonly states: State[] = [EMPTY];
  /** The highest position that any client has been told of. */
  acknowledged = 0;
  readonly seen = { writes: 0, deletes: 0, expiries: 0, coarseExpiries: 0, archivedExpiries: 0, restores: 0 };
  /** How many more times each value or mark may enter the log. */
  private readonly allowed = new Map<string, number>();

  constructor(private readonly calendar: Calendar) {}

  get last() {
    return this.states.at(-1)!;
  }

  /** A client is about to send these, or with -1, has been told that they were refused. */
  allow(signatures: readonly string[], times = 1) {
    for (const signature of signatures) {
      const left = (this.allowed.get(signature) ?? 0) + times;
      assert.ok(left >= 0, `${signature} is in the log more often than it was sent and not refused`);
      this.allowed.set(signature, left);
    }
  }

  /** A client has been told that these are in the entry at `position`. */
  acknowledge(position: number, signatures: readonly string[]) {
    const logged = this.entries[position] ? this.signaturesAt(position) : [];
    assert.deepEqual(
      signatures.filter((signature) => !logged.includes(signature)),
      [],
      `acknowledged at ${position}, but not in the log`,
    );
    this.acknowledged = Math.max(this.acknowledged, position);
  }

  onInsert(key: string, bytes: Uint8Array) {
    const position = Number(/^log::\d+::(\d+)$/.exec(key)?.[1]);
    // A position that is filled again after it was trimmed is no part of the log.
    if (!(position >= this.entries.length)) return;
    assert.equal(position, this.entries.length, 'the log has a gap');
    const [entry, before] = [decodeEntry(key, bytes), this.last];
    this.entries.push(entry);
    this.states.push(apply(this.calendar, before, entry, position));
    const isRestore = entry.edits.some(({ edit }) => edit.kind === 'delete' && edit.isRestore);
    if (!isRestore) this.allow(this.signaturesAt(position), -1);
    if (entry.blocks.length > 0) this.seen[isRestore ? 'restores' : 'writes']++;
    for (const { series, edit } of entry.edits) {
      const isExpiry = edit.kind === 'expire' || (edit.kind === 'delete' && edit.isExpiry);
      if (isExpiry) for (const id of series) this.checkExpiry(before, id, edit, entry);
      else if (edit.kind === 'delete' && !isRestore) {
        assert.ok(markOf(entry), 'a delete that no client asked for');
        this.seen.deletes++;
      }
    }
  }

  private signaturesAt(position: number) {
    const entry = this.entries[position]!;
    const mark = markOf(entry);
    return [...writesOf(entry, this.states[position]!.series).map(signatureOf), ...(mark ? [`mark ${mark.id}`] : [])];
  }

  private checkExpiry(before: State, id: number, edit: Edit, entry: Entry) {
    const level = edit.kind === 'expire' ? edit.level : 'year';
    const series = before.series.get(id)!;
    const lost = living(series.values.filter(within(edit)));
    this.seen[level === 'raw' ? 'expiries' : 'coarseExpiries']++;
    const seenAt = markOf(entry)?.seenAt;
    if (seenAt !== undefined) {
      const seen = this.states[seenAt]!.series.get(id)!.values.filter(within(edit));
      assert.deepEqual(
        plain(series.values.filter(within(edit))),
        plain(seen),
        'detail expires that has changed since it was examined',
      );
      return;
    }
    const policies = governing(before, series);
    assert.ok(policies.length > 0, `${series.key} expires without a policy`);
    for (const { keep, name } of policies) {
      // The workload's times to live are in days, which a clock change may shorten by an hour.
      assert.ok(
        edit.end <= entry.at - parseInt(keep[level] ?? '') * DAY + HOUR,
        `${level} expires earlier than ${name} allows`,
      );
    }
    if (level !== 'raw') assert.deepEqual(lost, [], 'points expire along with a coarser level');
    if (edit.kind !== 'expire' || !policies.some(({ archive }) => archive)) return;
    for (const { time } of lost)
      assert.ok(edit.archives?.[this.calendar.grids.day.floor(time)], 'points expire without their archive');
    if (lost.length > 0) this.seen.archivedExpiries++;
  }
}

function markOf(entry: Entry) {
  return entry.records.find(([table]) => table === MARKS)?.[2] as Mark | undefined;
}
