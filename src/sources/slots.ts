import { isDeepStrictEqual } from 'node:util';
import type { FieldValue, Point } from '../model/batch.ts';
import { seriesName } from '../model/series-key.ts';
import type { Grid } from '../time/grid.ts';
import { DAY } from '../time/units.ts';

/** A series that is missing from the replies for this long has its last slot forgotten. */
const SERIES_MEMORY = 7 * DAY;

/** What one slot of one series has taken in. It is stored with the point, so that a restart loses no reading. */
export interface Slot {
  readonly series: string;
  readonly start: number;
  /** The newest reading, kept apart since the feed may repeat or correct it. */
  readonly time: number;
  readonly newest: readonly (readonly [field: string, value: FieldValue])[];
  /** The numbers of the readings before it; only where the mean is kept. */
  readonly earlier: readonly (readonly [field: string, sum: number, count: number])[];
  readonly changedAt: number;
}

export interface SlotRule {
  readonly grid: Grid;
  readonly keep: 'last' | 'mean';
}

const keyOf = ({ series, start }: Pick<Slot, 'series' | 'start'>): string => `${start} ${series}`;

function totalsOf({ earlier, newest }: Slot): Slot['earlier'] {
  const totals = new Map(earlier.map((total) => [total[0], total]));
  for (const [field, value] of newest) {
    const [, sum = 0, count = 0] = totals.get(field) ?? [];
    if (typeof value === 'number') totals.set(field, [field, sum + value, count + 1]);
  }
  return [...totals.values()];
}

function fieldsOf(slot: Slot, keep: SlotRule['keep']): Point['fields'] {
  const means = keep === 'mean' ? totalsOf(slot).map(([field, sum, count]) => [field, sum / count] as const) : [];
  return Object.fromEntries([...slot.newest, ...means]);
}

/** Keeps what the feed may still add to or repeat: slots in this reply, recent ones, and each series' last. */
function stillNeeded(slots: Map<string, Slot>, inReply: ReadonlySet<string>, grid: Grid, now: number): Slot[] {
  const lastOfSeries = new Map<string, Slot>();
  for (const slot of slots.values()) {
    if (slot.changedAt >= (lastOfSeries.get(slot.series)?.changedAt ?? -Infinity)) lastOfSeries.set(slot.series, slot);
  }
  return [...slots.values()].filter((slot) => {
    const memory =
      2 * (grid.next(slot.start) - slot.start) + (lastOfSeries.get(slot.series) === slot ? SERIES_MEMORY : 0);
    return inReply.has(keyOf(slot)) || now - slot.changedAt <= memory;
  });
}

/** Takes in one reply. Gives the points that it changes, and the slots to keep for the next. */
export function fillSlots(
  before: readonly Slot[],
  readings: readonly Point[],
  { grid, keep }: SlotRule,
  now: number,
): { points: Point[]; slots: Slot[] } {
  const slots = new Map(before.map((slot) => [keyOf(slot), slot]));
  const inReply = new Set<string>();
  const points = new Map<string, Point>();
  for (const reading of readings.toSorted((a, b) => a.time - b.time)) {
    const { time } = reading;
    const place = { series: seriesName(reading.measurement, reading.tags).key, start: grid.floor(time) };
    const key = keyOf(place);
    const old = slots.get(key);
    const newest = Object.entries(reading.fields);
    inReply.add(key);
    if (old && (time < old.time || (time === old.time && isDeepStrictEqual(newest, old.newest)))) continue;
    const earlier = !old || keep === 'last' ? [] : time === old.time ? old.earlier : totalsOf(old);
    const slot = { ...place, time, newest, earlier, changedAt: now };
    slots.set(key, slot);
    points.set(key, { ...reading, time: place.start, fields: { ...points.get(key)?.fields, ...fieldsOf(slot, keep) } });
  }
  return { points: [...points.values()], slots: stillNeeded(slots, inReply, grid, now) };
}
