import type { Series } from '../engine/catalog.ts';
import { ALL_TIME, intersect, overlaps, type Range } from '../model/range.ts';
import { SERIES_PER_READ } from '../query/batches.ts';
import { hasRowConditions } from '../query/conditions.ts';
import type { Group } from '../query/model.ts';
import { pace } from '../query/pace.ts';
import { summaryOnly } from '../query/plan.ts';
import { slicesOf } from '../retention/counts.ts';
import type { Plan } from './definition.ts';
import { RangeSet, subtractAll } from './range-set.ts';
import { reach, reachesAcross } from './reach.ts';
import type { Job, Setting } from './rework.ts';
import { trail } from './trail.ts';
import { VALID_TIME } from './windows.ts';

/** Some rows of a group, whose windows hold points of the members in `changed`. */
interface Origin {
  readonly group: Group | undefined;
  readonly changed: readonly Series[];
  readonly rows: readonly Range[];
}

function restsOnNeighbours(plan: Plan | undefined): plan is Plan {
  return plan !== undefined && (reachesAcross(plan.query) || Boolean(plan.rowsBefore));
}

/** Each origin's rows, with those that a curve, a fill or a transform carries its points to. */
export async function reachedRows(
  { scan, plan, windows }: Setting,
  origins: readonly Origin[],
): Promise<(readonly Range[])[]> {
  if (!restsOnNeighbours(plan)) return origins.map(({ rows }) => rows);
  const all: Range[][] = [];
  for (const some of slicesOf(origins, SERIES_PER_READ)) {
    const widened = await scan.db.read((reader) =>
      some.map(({ group, changed, rows }) =>
        rows.flatMap((range) => {
          if (!group) return VALID_TIME;
          const reached = reach(scan, reader, plan.query, windows, { members: group.series, changed }, range);
          return [reached, ...trail(scan, reader, plan, group, reached.end, 'from')];
        }),
      ),
    );
    all.push(...widened.map((ranges) => new RangeSet(ranges).ranges));
    await pace(scan);
  }
  return all;
}

/** The summary-only stretches that a job's rows may rest on: those among them, and the nearest on each side. */
function expiredAround({ windows }: Setting, { group, range }: Job): Origin {
  const changed = group?.series.filter(({ retired }) => retired.length > 0) ?? [];
  const all = new RangeSet(summaryOnly(changed, ALL_TIME).map((stretch) => windows.rowsOf(stretch))).ranges;
  const rows = [
    all.findLast(({ end }) => end <= range.start),
    ...all.filter((stretch) => overlaps(stretch, range)),
    all.find(({ start }) => start >= range.end),
  ];
  return { group, changed, rows: rows.filter((stretch) => stretch !== undefined) };
}

/**
 * The fringe is the rows next to expired input that were worked out from it, as a derivative is from the row before.
 * The query no longer gives them, or gives them wrongly, so only a delete may take them away.
 */
export async function sparingFringes(setting: Setting, jobs: readonly Job[]): Promise<readonly Job[]> {
  const { plan, isSweep = false } = setting;
  if (!restsOnNeighbours(plan)) return jobs;
  // Without a condition on values, an answer says when it lacks expired detail, and that is enough for a sweep.
  if (!hasRowConditions(plan.query.filter) && (isSweep || !plan.canLoseValues)) return jobs;
  const fringes = await reachedRows(
    setting,
    jobs.map((job) => expiredAround(setting, job)),
  );
  return jobs.flatMap((job, n) => {
    const fringe = fringes[n]!.flatMap((rows) => subtractAll(intersect(rows, job.range), job.corrected ?? []));
    const spared = fringe.filter(({ start, end }) => start < end);
    return [
      ...subtractAll(job.range, spared).map((range) => ({ ...job, range })),
      ...spared.map((range) => ({ ...job, range, prunes: false, keepsStored: isSweep })),
    ];
  });
}
