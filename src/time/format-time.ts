import { DAY, floorTo, HOUR, MINUTE, MS, SECOND } from './units.ts';
import type { Zone } from './zone.ts';

const TWO_DIGITS = Array.from({ length: 60 }, (_, n) => String(n).padStart(2, '0'));

/** By day number. Printing a date is slow, and rows come in runs of one date or as days that others ask for too. */
const dateTexts = new Map<number, string>();
const MAX_DATE_TEXTS = 20_000;

function dateText(start: number): string {
  const day = (start / DAY) | 0;
  let text = dateTexts.get(day);
  if (text !== undefined) return text;
  if (dateTexts.size >= MAX_DATE_TEXTS) dateTexts.clear();
  dateTexts.set(day, (text = new Date(start / MS).toISOString().slice(0, -14)));
  return text;
}

function clockText(ofDay: number): string {
  return `${TWO_DIGITS[Math.floor(ofDay / HOUR)]!}:${TWO_DIGITS[Math.floor(ofDay / MINUTE) % 60]!}`;
}

/** `2016-08-25` in the zone. */
export function formatDate(time: number, zone: Zone): string {
  return dateText(floorTo(time + zone.offsetAt(time), DAY));
}

/** ISO 8601 with `Z` or the zone's offset, and a fraction of three or six digits only where there is one. */
export function formatTime(time: number, zone: Zone): string {
  // ISO 8601 has no offsets with seconds, which local mean times had; the rounded one names the same instant.
  const offset = Math.round(zone.offsetAt(time) / MINUTE) * MINUTE;
  const day = floorTo(time + offset, DAY);
  const ofDay = time + offset - day;
  const seconds = Math.floor(ofDay / SECOND);
  const micros = ofDay - seconds * SECOND;
  const fraction = micros === 0 ? '' : `.${String(SECOND + micros).slice(1, micros % MS ? 7 : 4)}`;
  const suffix = offset === 0 ? 'Z' : `${offset < 0 ? '-' : '+'}${clockText(Math.abs(offset))}`;
  return `${dateText(day)}T${clockText(ofDay)}:${TWO_DIGITS[seconds % 60]!}${fraction}${suffix}`;
}
