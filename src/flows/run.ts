import { randomUUID } from 'node:crypto';
import type { Series } from '../engine/catalog.ts';
import type { AppliedEntry, Database } from '../engine/database.ts';
import { VarveError } from '../model/errors.ts';
import { MAX_TIME } from '../model/range.ts';
import { Caveats } from '../query/caveats.ts';
import { DEVICES_TABLE } from '../query/devices.ts';
import { FLOW_PROGRESS } from '../retention/flow-progress.ts';
import type { FlowDefinition, LaneProgress, Progress, Recipe } from './definition.ts';
import { Lane } from './lane.ts';
import type { Meter } from './meter.ts';
import { Output } from './output.ts';
import { VALID_TIME } from './windows.ts';

/** More late points than this between two rounds are a bulk load. */
const BULK_POINTS = 5000;
/** Points are read several times faster from documents than from the head, which pays for folding this many early. */
const FOLD_POINTS = 500_000;

export interface FlowParts {
  readonly db: Database;
  readonly name: string;
  readonly definition: FlowDefinition;
  readonly recipe: Recipe;
  readonly meter: Meter;
  /** The name by which users know the database written to. */
  targetName(): string;
}

/**
 * One instance's turn at a flow: it takes up the stored progress and follows the log from there. Output is
 * overwritten, never added to, and is stored before the progress that covers it, so a crash only repeats work.
 */
export class Run {
  /** The stored progress is behind. Storing it does not set this again, so an idle service stays silent. */
  isUnsaved = false;
  answered: number;
  private readonly lanes = new Map<string, Lane | undefined>();
  private readonly forget: () => void;
  private output: Output | undefined;
  private targetId: number | undefined;
  private seen: number;
  private missedEntries = false;
  /** Points for windows that were already over: since the last pass, and as of the last look at their rate. */
  private latePoints = 0;
  private latePointsBefore = 0;

  constructor(
    private readonly flow: FlowParts,
    private readonly saved: Progress,
  ) {
    ({ answered: this.answered, target: this.targetId } = saved);
    for (const lane of saved.lanes) this.openLane(lane.measurement, lane);
    this.seen = flow.db.position;
    this.forget = flow.db.onEntry((entry) => {
      this.missedEntries ||= entry.position !== this.seen + 1;
      this.seen = entry.position;
      this.hear(entry);
    });
  }

  /** An instance that fell far behind reloads its database and skips entries. */
  get isBroken(): boolean {
    return this.missedEntries || this.seen !== this.flow.db.position;
  }

  get isBackfilling(): boolean {
    return this.activeLanes().some((lane) => lane.isBackfilling);
  }

  /** Reads what happened since the progress was stored. */
  async catchUp(): Promise<void> {
    const { db } = this.flow;
    try {
      for await (const entry of db.entriesAfter(this.saved.position)) {
        this.hear(entry);
        if (entry.deletes.length + entry.renames.length > 0)
          for (const lane of this.activeLanes()) lane.forgetCoverage();
      }
    } catch (error) {
      // A database restored from a backup comes without its log.
      if (!(error instanceof VarveError && error.code === 'log_trimmed')) throw error;
      this.targetId = undefined;
    }
  }

  end(): void {
    this.forget();
  }

  isDue(): boolean {
    const now = this.flow.db.clock();
    return !this.output || this.output.db.dropped || this.activeLanes().some((lane) => lane.isDue(now));
  }

  /** Whether history has been pouring in since the last call. */
  isBeingLoaded(): boolean {
    const count = this.latePoints - this.latePointsBefore;
    this.latePointsBefore = this.latePoints;
    return count > BULK_POINTS;
  }

  /** One lane's failure does not hold up the others; the first is thrown at the end. */
  async pass(target: Database, signal: AbortSignal): Promise<void> {
    const output = this.output?.db === target ? this.output : await this.attach(target, signal);
    const isWorthFolding = this.latePoints > FOLD_POINTS;
    this.latePoints = this.latePointsBefore = 0;
    if (isWorthFolding) await this.flow.db.fold();
    const failures: unknown[] = [];
    for (const lane of this.activeLanes()) {
      if (!lane.isDue(target.clock())) continue;
      await lane.pass(output, signal).then(
        () => (this.isUnsaved = true),
        (error: unknown) => failures.push(error),
      );
    }
    if (failures.length > 0) throw failures[0];
  }

  /** Between passes only. `position` is that of the entry that will carry it. */
  progress(position: number): Progress {
    const lanes = this.activeLanes().map((lane) => ({ lane, saved: lane.progress() }));
    const needs = lanes.flatMap(({ lane, saved: { measurement, written, removed, backfill, sweep } }) =>
      [...written, ...removed, ...backfill, ...sweep].map((rows) => ({ measurement, ...lane.windows.inputOf(rows) })),
    );
    // A sweep that is owed is stored as a missing target, which brings it about.
    const isOwed = this.targetId === undefined || lanes.some(({ lane }) => lane.devicesChanged);
    return {
      version: this.saved.version,
      position,
      needs: isOwed ? needsOfAll(this.flow.recipe) : needs,
      target: isOwed ? undefined : this.targetId,
      lanes: lanes.map(({ saved }) => saved),
      answered: this.answered,
    };
  }

  private async attach(target: Database, signal: AbortSignal): Promise<Output> {
    const { db, definition, meter } = this.flow;
    const output = new Output(target, { lineage: definition.lineage, token: randomUUID() }, meter);
    await output.claim();
    await db.catchUp();
    if (this.targetId !== target.id) {
      for (const measurement of db.catalog.measurements.keys()) {
        await this.laneOf(measurement)?.sweepAll({ db, signal, caveats: new Caveats() });
      }
      this.targetId = target.id;
      this.isUnsaved = true;
    }
    return (this.output = output);
  }

  private activeLanes(): Lane[] {
    return [...this.lanes.values()].filter((lane) => lane !== undefined);
  }

  private openLane(measurement: string, saved?: LaneProgress): Lane | undefined {
    const { db, recipe, definition } = this.flow;
    const lane = recipe.reads(measurement)
      ? new Lane(db, recipe, measurement, definition.into ?? measurement, saved)
      : undefined;
    this.lanes.set(measurement, lane);
    return lane;
  }

  private laneOf(measurement: string): Lane | undefined {
    return this.lanes.get(measurement) ?? (this.lanes.has(measurement) ? undefined : this.openLane(measurement));
  }

  private hear(entry: AppliedEntry): void {
    const { records, deletes } = entry;
    if (records.some(([table]) => table === FLOW_PROGRESS)) return;
    this.isUnsaved = true;
    if (!deletes.some(({ isRestore }) => isRestore)) this.hearPoints(entry);
    for (const { series, range, isRestore } of deletes) {
      for (const measurement of new Set(series.map((one) => one.measurement))) {
        const lane = this.laneOf(measurement);
        const ofLane = series.filter((one) => one.measurement === measurement);
        lane?.changes[isRestore ? 'restores' : 'removals'].push({ series: ofLane, rows: lane.windows.rowsOf(range) });
      }
    }
    for (const { from, to } of entry.renames) {
      const left = this.laneOf(from.measurement);
      left?.changes.removals.push({ series: [from as Series], rows: left.windows.around(VALID_TIME), movedTo: [to] });
      const joined = this.laneOf(to.measurement);
      // An empty removal has the extent read again, which keeps the next line's range from standing for it.
      joined?.changes.removals.push({ series: [], rows: { start: MAX_TIME, end: MAX_TIME } });
      joined?.changes.note(joined.changes.of(to.id), joined.windows.around(VALID_TIME));
    }
    if (records.some(([table]) => table === DEVICES_TABLE))
      for (const lane of this.activeLanes()) lane.devicesChanged = true;
  }

  /** The cost that a flow adds to every write. */
  private hearPoints(entry: AppliedEntry): void {
    const now = this.flow.db.clock();
    const heard = { measurement: '', lane: undefined as Lane | undefined, closed: 0, count: 0 };
    entry.eachPoint(({ id, measurement }, time) => {
      if (measurement !== heard.measurement) {
        heard.measurement = measurement;
        heard.lane = this.laneOf(measurement);
        heard.closed = heard.lane?.windows.closedAt(now) ?? 0;
      }
      const changes = heard.lane?.changes;
      if (!changes) return;
      const written = changes.of(id);
      if (time < written.from || time >= written.to) changes.notePoint(written, time);
      changes.isFresh = true;
      heard.count++;
      if (time < heard.closed) this.latePoints++;
    });
    if (heard.count > 0) this.flow.meter.in.add(heard.count);
  }
}

/** What a flow needs before it has looked at its input. */
export function needsOfAll({ names, hasPattern }: Recipe): Progress['needs'] {
  return (hasPattern ? [null] : names).map((measurement) => ({ measurement, ...VALID_TIME }));
}
