import { setImmediate } from 'node:timers/promises';
import { crc32 } from 'node:zlib';
import pLimit from 'p-limit';
import type { Series } from '../engine/catalog.ts';
import type { Database } from '../engine/database.ts';
import { lineFormatter } from '../formats/line-protocol/format.ts';
import type { Column } from '../model/column.ts';
import { DamagedError } from '../model/errors.ts';
import { formatDate } from '../time/format-time.ts';
import { HOUR } from '../time/units.ts';
import { ArchiveError, type Block, readArchive, writeArchive } from './archive-file.ts';
import type { ArchiveFolder } from './archive-folder.ts';
import { countOf, SERIES_PER_SLICE, slicesOf } from './counts.ts';
import { type Day, eachDay, isRetired } from './days.ts';
import { governor, policiesOf } from './policies.ts';

/** The records table of each day's newest file, by the day's start. */
export const ARCHIVES = 'archives';

const VALUES_PER_READ = 50_000;
const BLOCK_CHARS = 1 << 20;
/** A day that keeps changing is not written again on every scheduled pass. */
const REWRITE_PAUSE = HOUR;

export interface Archived {
  /** Left out if the day had no living points to archive. */
  readonly file?: string;
  /** The day's last change that it reflects. */
  readonly position: number;
  /** Tells which series the policies had archived. */
  readonly scope: number;
  readonly at: number;
  /** Set once detail of the day has expired: the file may be its only copy, and stays for good. */
  readonly kept?: boolean;
}

/** A file that has been read back, with the number of values that it holds of each series. */
export interface Proof {
  readonly file: string;
  readonly counts: ReadonlyMap<number, number>;
}

interface Update {
  readonly day: Day;
  readonly before: Archived | undefined;
  readonly archived: Archived;
  isNewest?: boolean;
}

export function archivedOf(db: Database, day: Day): Archived | undefined {
  return db.records<Archived>(ARCHIVES).get(String(day.start));
}

/** One at a time, since a page of long texts is more than a string can hold. */
function* eachLine(format: ReturnType<typeof lineFormatter>, { times, values }: Column): Generator<string> {
  for (let n = 0; n < times.length; n++) yield format(times[n]!, values[n]!);
}

/** Writes one database's archive, under the policies that it had when this was made. */
export class Archiver {
  filesWritten = 0;
  /** Why a day could not be read. That does not hold up the other days. */
  readonly damage = new Map<Day, string>();
  private readonly series: readonly Series[];
  private readonly scope: number;
  private readonly unrecorded = new Set<Update>();
  private readonly oneEntryAtATime = pLimit(1);

  constructor(
    private readonly db: Database,
    private readonly folder: ArchiveFolder,
    private readonly signal?: AbortSignal,
  ) {
    const policies = policiesOf(db);
    const termsOf = governor(db, policies);
    const all = policies.some((policy) => policy.archive) ? [...db.catalog.all()] : [];
    this.series = all.filter((series) => termsOf(series)?.archive).toSorted((a, b) => a.id - b.id);
    this.scope = crc32(
      JSON.stringify(policies.map(({ measurement, where, archive }) => [measurement, where, archive])),
    );
  }

  /** The finished days whose file is missing or out of date. */
  pending(days: readonly Day[], now: number): Day[] {
    if (this.series.length === 0) return [];
    return days.filter((day) => {
      const archived = archivedOf(this.db, day);
      return day.end <= now && (archived?.position !== day.position || archived.scope !== this.scope);
    });
  }

  async writePending(days: readonly Day[], now: number, { eager }: { eager: boolean }): Promise<void> {
    await eachDay(this.pending(days, now), async (day) => {
      const age = Math.abs(this.db.clock() - (archivedOf(this.db, day)?.at ?? -Infinity));
      if (eager || age >= REWRITE_PAUSE) await this.write(day);
    });
  }

  /** Reads the day's file back, or writes it anew unless it holds all that is `wanted`. Nothing if the day has changed. */
  async prove(day: Day, wanted: ReadonlyMap<number, number>, known?: Proof): Promise<Proof | undefined> {
    const suffices = (proof?: Proof): boolean => [...wanted].every(([id, count]) => proof?.counts.get(id) === count);
    if (suffices(known)) return known;
    const archived = archivedOf(this.db, day);
    if (archived?.file && archived.position === day.position) {
      // The points still live, so a lost or damaged file is simply written again.
      const proof = await this.readBack(archived.file).catch(() => undefined);
      if (suffices(proof)) return proof;
    }
    const file = await this.write(day);
    if (!file) return undefined;
    const proof = await this.readBack(file).catch(async (error: Error) => {
      // Another instance may have written a newer file, and removed this one.
      await this.db.catchUp();
      if (archivedOf(this.db, day)?.file !== file) return undefined;
      throw new ArchiveError('write', this.folder, file, error.cause);
    });
    return suffices(proof) ? proof : undefined;
  }

  private async readBack(file: string): Promise<Proof> {
    const counts = new Map<number, number>();
    for await (const { id, batch } of readArchive(this.folder, file)) {
      counts.set(id, (counts.get(id) ?? 0) + batch.rowCount);
    }
    return { file, counts };
  }

  /** Gives the file if it has become the day's newest. */
  private async write(day: Day): Promise<string | undefined> {
    try {
      return this.damage.has(day) ? undefined : await this.replaceFile(day);
    } catch (error) {
      if (!(error instanceof DamagedError)) throw error;
      this.damage.set(day, `${formatDate(day.start, this.db.calendar.zone)} cannot be archived: ${error.message}`);
      return undefined;
    }
  }

  private async replaceFile(day: Day): Promise<string | undefined> {
    const { db, scope } = this;
    const before = archivedOf(db, day);
    const blocks = this.blocksOf(day);
    const first = await blocks.next();
    async function* all(): AsyncGenerator<Block> {
      yield first.value as Block;
      yield* blocks;
    }
    const naming = { db, day, previous: before?.file };
    const file = first.done ? undefined : await writeArchive(this.folder, naming, all());
    const isSame = file === before?.file;
    const archived: Archived = {
      file,
      position: day.position,
      scope,
      at: db.clock(),
      kept: isSame ? before?.kept : undefined,
    };
    if (!(await this.record({ day, before, archived }))) return undefined;
    if (file) this.filesWritten++;
    if (before?.file && !isSame && !before.kept && before.scope === scope) {
      await this.folder.remove(before.file);
    }
    return file;
  }

  /** Whether the file has become the day's newest. Files that are finished while the log is busy share an entry. */
  private async record(update: Update): Promise<boolean> {
    const { db } = this;
    this.unrecorded.add(update);
    await this.oneEntryAtATime(async () => {
      const updates = [...this.unrecorded];
      this.unrecorded.clear();
      if (updates.length === 0) return;
      let standing: Update[] = [];
      await db.commit(() => {
        // Detail may have expired meanwhile on the strength of the file before, which must then stay.
        standing = updates.filter(({ day, before }) => JSON.stringify(archivedOf(db, day)) === JSON.stringify(before));
        return { records: standing.map(({ day, archived }) => [ARCHIVES, String(day.start), archived]) };
      });
      for (const one of standing) one.isNewest = true;
    });
    return update.isNewest ?? false;
  }

  private async *blocksOf(day: Day): AsyncGenerator<Block> {
    let [id, text] = [0, ''];
    for await (const part of this.linesOf(day)) {
      for (const line of part.lines) {
        if (text && (id !== part.id || text.length > BLOCK_CHARS)) {
          yield { id, lines: Buffer.from(text) };
          text = '';
        }
        id = part.id;
        text += line;
      }
    }
    if (text) yield { id, lines: Buffer.from(text) };
  }

  private async *linesOf(day: Day): AsyncGenerator<{ id: number; lines: Iterable<string> }> {
    const { db } = this;
    for (const slice of slicesOf(this.series, SERIES_PER_SLICE)) {
      const living = slice.flatMap(({ id }) => db.catalog.byId(id) ?? []).filter((series) => !isRetired(series, day));
      const columns = await db.read((reader) =>
        living.flatMap((series) =>
          series.fields.map((field) => ({
            series,
            field,
            start: day.start,
            count: countOf(reader, series, field, day),
          })),
        ),
      );
      const filled = columns.filter(({ count }) => count > 0);
      for (let parts of slicesOf(filled, VALUES_PER_READ, ({ count }) => count)) {
        while (parts.length > 0) {
          this.signal?.throwIfAborted();
          const pages = await db.read((reader) =>
            parts.map((part) => ({
              ...part,
              type: db.catalog.measurements.get(part.series.measurement)?.fields.get(part.field),
              column: reader.points(
                part.series,
                part.field,
                { start: part.start, end: day.end },
                { limit: VALUES_PER_READ },
              ),
            })),
          );
          for (const { series, field, type, column } of pages) {
            if (type) yield { id: series.id, lines: eachLine(lineFormatter(series, field, type), column) };
          }
          const full = pages.filter(({ column }) => column.times.length === VALUES_PER_READ);
          parts = full.map((page) => ({ ...page, start: page.column.times.at(-1)! + 1 }));
          await setImmediate();
        }
      }
    }
  }
}
