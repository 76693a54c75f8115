import type { Series } from '../engine/catalog.ts';
import type { Database } from '../engine/database.ts';
import { formatDate, formatTime } from '../time/format-time.ts';
import { type Archived, Archiver, ARCHIVES } from './archive.ts';
import type { ArchiveFolder } from './archive-folder.ts';
import { daysOf, RESTORES } from './days.ts';
import { cutoffsOf, RESTORE_HOLD } from './due.ts';
import { governor } from './policies.ts';

/** Which policy governs a series, and what has become of its detail. */
export function describeGoverned(db: Database, series: Series): object {
  const terms = governor(db)(series);
  const iso = (time: number): string => formatTime(time, db.calendar.zone);
  const cutoffs = [...cutoffsOf(db, terms?.keep ?? {}, db.clock())];
  return {
    db: db.name,
    series: series.key,
    policy: terms?.policies[0] ?? null,
    policies: terms?.policies ?? [],
    keep: terms?.keep ?? {},
    archive: terms?.archive ?? false,
    dueBefore: Object.fromEntries(cutoffs.map(([level, cutoff]) => [level, iso(cutoff)])),
    summaryOnly: series.retired.map(({ start, end, level }) => ({ start: iso(start), end: iso(end), finest: level })),
  };
}

export function archiveStatus(db: Database, folder: ArchiveFolder): object {
  const { zone } = db.calendar;
  const now = db.clock();
  const written = [...db.records<Archived>(ARCHIVES)].filter(([, { file }]) => file).map(([day]) => Number(day));
  const [first, last] = [0, -1].map((index) => written.sort((a, b) => a - b).at(index));
  const held = [...db.records<number>(RESTORES)].filter(([, at]) => now - at < RESTORE_HOLD);
  return {
    archive: {
      days: written.length,
      firstDay: first === undefined ? null : formatDate(first, zone),
      lastDay: last === undefined ? null : formatDate(last, zone),
      pendingDays: new Archiver(db, folder).pending(daysOf(db), now).length,
    },
    restored: held.map(([day, at]) => ({
      day: formatDate(+day, zone),
      heldUntil: formatTime(at + RESTORE_HOLD, zone),
    })),
  };
}
