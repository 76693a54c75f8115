import type { Readable } from 'node:stream';
import pLimit from 'p-limit';
import type { Database } from '../../engine/database.ts';
import { pointsOf, ROW_HEADER } from '../../model/batch.ts';
import { InputError, quote, VarveError } from '../../model/errors.ts';
import { noteDiscarded, shrinkHeap } from '../../model/v8-tuning.ts';
import type { Tags } from '../../model/series-key.ts';
import { formatTime } from '../../time/format-time.ts';
import { UTC, Zone } from '../../time/zone.ts';
import { BadRows, type Job } from './job.ts';
import type { ImportOptions } from './options.ts';
import { countOverwrites } from './overwrites.ts';
import { readFile } from './read.ts';
import type { ImportProgress, ImportReport } from './report.ts';
import { ScratchFiles } from './scratch-files.ts';
import { Source } from './source.ts';
import { kindOf, type Section, Stage } from './stage.ts';
import { noRows } from './table/table.ts';
import { inWriteOrder } from './write-order.ts';

const PREVIEW_POINTS = 5;
/** A fold costs by the series that it touches, so many series wait for more. */
const FOLD_NUMBERS = { least: 1_500_000, perSeries: 2048 };
const INFLUX_DEFAULT_POLICY = 'autogen';

/** Imports share one thread, so more at once would only take more memory. The others wait on disk. */
const inTurn = pLimit(3);

/** Where an import goes. */
interface Destination {
  readonly defaultName: string;
  readonly now: number;
  readonly signal: AbortSignal;
  /** Undefined if there is no such database yet. Throws if the caller may not write to it. */
  find(name: string): Promise<Database | undefined>;
  create(name: string): Promise<Database>;
  onProgress(progress: ImportProgress): void;
}

/** `data/weather.csv.gz` gives `weather`. */
function stemOf(filename: string | undefined): string | undefined {
  return (
    filename
      ?.replace(/^.*[\\/]/, '')
      .replace(/(\.[a-z]+)?(\.gz)?$/i, '')
      .replace(/^#+/, '') || undefined
  );
}

function addedTags(pairs: readonly string[] = []): Tags {
  return Object.fromEntries(
    pairs.map((pair) => {
      const match = /^([^=]+)=(.+)$/.exec(pair);
      if (!match) throw new InputError('bad_tag', `--add-tags has ${quote(pair)}. Write it as key=value.`);
      return [match[1]!, match[2]!];
    }),
  );
}

/** A retention policy keeps its name only where that is needed to part it from others of its database. */
function databaseNames(
  sections: readonly Section[],
  given: string | undefined,
  fallback: string,
): Map<Section, string> {
  const named = new Set(sections.flatMap(({ origin }) => origin.database ?? []));
  if (given !== undefined && named.size > 1) {
    throw new InputError(
      'several_databases',
      `The file holds the databases ${quote([...named])}. Leave out --db, which would merge them.`,
    );
  }
  return new Map(
    sections.map((section) => {
      const { database, policy = INFLUX_DEFAULT_POLICY } = section.origin;
      const isAlone = given !== undefined && sections.length === 1;
      const base = given ?? database ?? fallback;
      return [section, isAlone || policy === INFLUX_DEFAULT_POLICY ? base : `${base}/${policy}`];
    }),
  );
}

function checkTypes(section: Section, database: Database | undefined): void {
  for (const [measurement, fields] of section.measurements) {
    for (const [field, { type }] of fields) {
      const stored = database?.catalog.measurements.get(measurement)?.fields.get(field);
      if (!stored || kindOf(stored) === kindOf(type)) continue;
      const cause = `The field ${quote(field)} of ${quote(measurement)} holds ${kindOf(stored)}, but the file has ${kindOf(type)}`;
      throw new InputError('type_conflict', `${cause}. Choose another --measurement, or give --fields or --text.`);
    }
  }
}

async function write(stage: Stage, names: Map<Section, string>, to: Destination): Promise<void> {
  // An import outruns the fold. Waiting for it keeps the head small, and leaves room there for live writers.
  const foldAt = Math.max(FOLD_NUMBERS.least, FOLD_NUMBERS.perSeries * stage.series.length);
  let [written, unfolded] = [0, 0];
  const folds = Math.ceil((stage.totals.values + ROW_HEADER * stage.totals.rows) / foldAt);
  // Reading a large file has grown the heap, and the fold's thread is about to need memory too.
  if (folds > 1) shrinkHeap();
  try {
    for await (const { section, batch } of inWriteOrder(stage, folds)) {
      to.signal.throwIfAborted();
      const database = await to.create(names.get(section)!);
      await database.write(batch);
      noteDiscarded(batch.rows.byteLength);
      if ((unfolded += batch.rows.length) >= foldAt) {
        await database.fold();
        unfolded = 0;
      }
      written += batch.rowCount;
      to.onProgress({ phase: 'writing', fraction: written / stage.totals.rows });
    }
  } catch (error) {
    if (!(error instanceof VarveError) || written === 0) throw error;
    const outcome = `${written} of ${stage.totals.rows} rows are stored; importing them again is harmless.`;
    throw new VarveError(error.status, error.code, `${error.message} ${outcome}`);
  }
}

async function previewOf(stage: Stage, zone: Zone): Promise<ImportReport['preview']> {
  const preview = [];
  for await (const { batch } of stage.batches()) {
    for (const point of pointsOf(batch)) {
      if (preview.push({ ...point, time: formatTime(point.time, zone) }) === PREVIEW_POINTS) return preview;
    }
  }
  return preview;
}

async function run(
  source: Source,
  stage: Stage,
  scratch: ScratchFiles,
  options: ImportOptions,
  to: Destination,
): Promise<ImportReport> {
  // An InfluxDB export names its own databases, so a caller need not have the default one.
  const isExport = options.db === undefined && source.head.includes('\n# CONTEXT-DATABASE:');
  const database = isExport ? undefined : await to.find(options.db ?? to.defaultName);
  const zone = options.tz === undefined ? (database?.calendar.zone ?? UTC) : Zone.named(options.tz);
  const measurement = options.measurement ?? stemOf(options.filename);
  const existing = measurement === undefined ? undefined : database?.catalog.measurements.get(measurement);
  const job: Job = { source, options, zone, now: to.now, measurement, existing, badRows: new BadRows(), notes: [] };
  const report = (phase: ImportProgress['phase']) => (fraction: number) => {
    to.signal.throwIfAborted();
    to.onProgress({ phase, fraction });
  };

  source.onRead = report('reading');
  const { inferred, pieces } = await readFile(job);
  source.onRead = report('checking');
  for await (const piece of pieces) await stage.add(piece);
  const { badRows, notes } = job;
  const { rows, values, first, last } = stage.totals;
  if (badRows.count > 0 && (!options.skip_bad_rows || rows === 0)) throw badRows.refusal();
  if (badRows.count > 0) notes.push(`Bad rows were left out.\n${badRows.describe()}`);
  if (rows === 0) throw noRows();

  const names = databaseNames([...stage.sections.values()], options.db, to.defaultName);
  for (const [section, name] of names) checkTypes(section, await to.find(name));
  const overwritten = await countOverwrites(stage, scratch, () => source.onRead(1));
  if (!options.dry_run) await write(stage, names, to);
  return {
    ...inferred,
    encoding: source.encoding,
    dryRun: options.dry_run ?? false,
    databases: [...new Set(names.values())],
    measurements: [...new Set([...names.keys()].flatMap((section) => [...section.measurements.keys()]))],
    series: stage.series.length,
    rows,
    values,
    overwritten,
    skipped: badRows.count,
    first: formatTime(first, zone),
    last: formatTime(last, zone),
    notes,
    preview: await previewOf(stage, zone),
  };
}

/** Imports a file of any size. Nothing is written until all of it has been read and found good. */
export async function importFile(upload: Readable, options: ImportOptions, to: Destination): Promise<ImportReport> {
  const tags = addedTags(options.add_tags);
  await using scratch = new ScratchFiles();
  const source = await Source.save(upload, await scratch.open(), options.encoding);
  const stage = new Stage(await scratch.open(), options.measurement, tags);
  return await inTurn(() => run(source, stage, scratch, options, to));
}
