import {
  type Branch,
  type Content,
  EMPTY_BRANCH,
  EMPTY_LEAF,
  type Leaf,
  type Link,
  ROOT_PERIOD,
} from '../../documents/document.ts';
import { cellOf, decoded, periodOf, type TableRow } from '../../documents/table.ts';
import { clipColumn } from '../../model/column.ts';
import { ALL_TIME, covers, intersect, overlaps } from '../../model/range.ts';
import { finerScale, isFiner, type Period } from '../../time/calendar.ts';
import { mapInLanes } from '../concurrency.ts';
import { gatherFields } from '../head/gather.ts';
import { type Edit, WHOLE_HISTORY } from '../log/entry.ts';
import { contentOf, openDocument, type Opened, saveDocument } from './documents.ts';
import type { Changes, FoldContext } from './job.ts';
import { firstTimeFrom, joinLeaves, mustSplit, splitLeaf, withoutRange, withPoints } from './leaves.ts';
import { type Expiry, seal, survivorOf, unitOf } from './seal.ts';
import { combine, inTimeOrder, lastTimeOf, summarizePoints, totalOf, totalOfLeaf, usageOf } from './totals.ts';

const CHILD_LANES = 8;

/** A document's row in its parent. */
interface Row extends TableRow {
  readonly link: Link;
}

function changesIn(period: Period, { edits, columns }: Changes): Changes {
  const touching = edits.filter((edit) => overlaps(edit, period));
  // What came before a delete of the whole period no longer matters.
  const lastWipe = touching.findLastIndex((edit) => edit.kind === 'delete' && covers(edit, period));
  return { edits: touching.slice(Math.max(0, lastWipe)), columns: columns.map((column) => clipColumn(column, period)) };
}

function isWiped(period: Period, { edits: [first] }: Changes): boolean {
  return first?.kind === 'delete' && covers(first, period);
}

async function saveBranch(context: FoldContext, opened: Opened, rows: readonly Row[]): Promise<Row | undefined> {
  const isRoot = opened.period.scale === 'all';
  if (rows.length === 0 && !isRoot) return undefined;
  const table = combine(
    context,
    rows.map((row) => ({ period: periodOf(row), rows: [row] })),
  );
  const links = rows.map((row) => row.link);
  const bytes = await saveDocument(context, opened, { type: 'branch', table, links });
  if (isRoot) return undefined;
  const usage = usageOf(
    bytes,
    [],
    table.periods,
    links.map((link) => link.usage),
  );
  const link = { position: context.job.position, usage, damaged: links.some(({ damaged }) => damaged) };
  return { ...totalOf(context, opened.period, rows), link };
}

/** Splits it if it has grown too large: the children are written first, and count only once this document lists them. */
async function saveLeaf(
  context: FoldContext,
  opened: Opened,
  leaf: Leaf,
  knownTotal?: TableRow,
): Promise<Row | undefined> {
  const { period } = opened;
  if (leaf.runs.length === 0 && leaf.sealed.periods.length === 0 && !leaf.damaged) return undefined;
  if (mustSplit(context, period, leaf)) {
    const rows = await mapInLanes(splitLeaf(context, period, leaf), CHILD_LANES, async (child) =>
      saveLeaf(context, await openDocument(context, child.period, opened), child.leaf),
    );
    return saveBranch(
      context,
      opened,
      rows.filter((row) => row !== undefined),
    );
  }
  const total = knownTotal ?? totalOfLeaf(context, period, leaf);
  const usage = usageOf(await saveDocument(context, opened, leaf), leaf.runs, leaf.sealed.periods);
  return { ...total, link: { position: context.job.position, usage, damaged: leaf.damaged } };
}

/** The leaf's new total without decoding it, if its row is up to date and the changes only add later points. */
function extendedTotal(
  context: FoldContext,
  opened: Opened,
  changes: Changes,
  row: Row | undefined,
): TableRow | undefined {
  if (!row || row.link.position !== opened.document?.position || changes.edits.length > 0) return undefined;
  if (firstTimeFrom(changes.columns, -Infinity) <= lastTimeOf(row)) return undefined;
  if (!context.views.every((view) => cellOf(row, view.id).whole)) return undefined;
  return totalOf(context, opened.period, [
    row,
    { table: summarizePoints(context, changes.columns, [opened.period]), row: 0 },
  ]);
}

function foldLeaf(
  context: FoldContext,
  opened: Opened,
  leaf: Leaf,
  changes: Changes,
  row?: Row,
): Promise<Row | undefined> {
  for (const edit of changes.edits) {
    if (edit.kind === 'delete') leaf = covers(edit, opened.period) ? EMPTY_LEAF : withoutRange(context, leaf, edit);
    else if (edit.kind === 'expire') leaf = seal(context, leaf, edit);
  }
  const { sealed, sketches, damaged } = leaf;
  const changed: Leaf = {
    type: 'leaf',
    runs: withPoints(context, leaf.runs, changes.columns),
    sealed,
    sketches,
    damaged,
  };
  return saveLeaf(context, opened, changed, extendedTotal(context, opened, changes, row));
}

/** Everything beneath a document as one leaf, sealed on the way up so that only an hour's points are held at a time. */
async function collapse(
  context: FoldContext,
  opened: Opened,
  content: Content,
  expiries: readonly Expiry[],
): Promise<Leaf> {
  const leaves = content.type === 'leaf' ? [content] : [];
  if (content.type === 'branch') {
    for (const [row, period] of content.table.periods.entries()) {
      const child = await openDocument(context, period, opened);
      leaves.push(await collapse(context, child, await contentOf(context, child, content.links[row]!), expiries));
    }
  }
  const leaf = joinLeaves(context, leaves);
  return isFiner(opened.period.scale, 'hour')
    ? leaf
    : expiries.reduce((sealed, expiry) => seal(context, sealed, expiry), leaf);
}

/** The children that get new points: listed ones as they are, and new ones fitted in between. */
function childrenWithPoints(
  context: FoldContext,
  parent: Period,
  listed: readonly Period[],
  { columns }: Changes,
): Period[] {
  const scale = finerScale(parent.scale)!;
  const children: Period[] = [];
  for (
    let time = firstTimeFrom(columns, -Infinity), row = 0;
    time < Infinity;
    time = firstTimeFrom(columns, children.at(-1)!.end)
  ) {
    while (row < listed.length && listed[row]!.end <= time) row++;
    const room = { start: listed[row - 1]?.end ?? parent.start, end: listed[row]?.start ?? parent.end };
    children.push(
      time >= room.end ? listed[row]! : { scale, ...intersect(context.calendar.periodAt(scale, time), room) },
    );
  }
  return children;
}

async function foldBranch(
  context: FoldContext,
  opened: Opened,
  branch: Branch,
  changes: Changes,
): Promise<Row | undefined> {
  const table = decoded(branch.table);
  const rows = new Map(
    table.periods.map((period, row): [Period, Row] => [period, { table, row, link: branch.links[row]! }]),
  );
  const written = new Set(childrenWithPoints(context, opened.period, table.periods, changes));
  const edited = table.periods.filter(
    (period) => !written.has(period) && changes.edits.some((edit) => overlaps(edit, period)),
  );
  await mapInLanes([...written, ...edited], CHILD_LANES, async (period) => {
    const own = changesIn(period, changes);
    const isGone = isWiped(period, own) && !written.has(period);
    const row = isGone
      ? undefined
      : await foldChild(context, await openDocument(context, period, opened), own, rows.get(period));
    if (row) rows.set(period, row);
    else rows.delete(period);
  });
  return saveBranch(context, opened, inTimeOrder([...rows.values()]) as Row[]);
}

function makesSummaryOnly(edit: Edit, period: Period): boolean {
  return edit.kind === 'expire' && covers(edit, period) && !isFiner(unitOf(survivorOf(edit.level)!), period.scale);
}

async function foldChild(
  context: FoldContext,
  opened: Opened,
  changes: Changes,
  row: Row | undefined,
): Promise<Row | undefined> {
  // What an unlisted document holds was left by a fold that never finished.
  const content = row ? await contentOf(context, opened, row.link) : EMPTY_LEAF;
  if (content.type === 'leaf') return foldLeaf(context, opened, content, changes, row);
  if (isWiped(opened.period, changes) || !changes.edits.some((edit) => makesSummaryOnly(edit, opened.period))) {
    return foldBranch(context, opened, content, changes);
  }
  const expiries = changes.edits.filter((edit) => edit.kind === 'expire');
  return foldLeaf(context, opened, await collapse(context, opened, content, expiries), changes);
}

/**
 * Brings one series' documents up to the job's position, children before parents. Edits and points may be applied
 * to a document that has them already, so a fold can be repeated.
 */
export async function foldSeries(context: FoldContext): Promise<void> {
  const { head } = context.job;
  const root = await openDocument(context, ROOT_PERIOD, undefined);
  const changes = {
    edits: head.edits.get(context.series.id) ?? [],
    columns: gatherFields(head, context.series.id, ALL_TIME),
  };
  const content = root.stored ? await contentOf(context, root, { position: 0 }) : EMPTY_BRANCH;
  if (content.type === 'branch') await foldBranch(context, root, content, changes);
  else if (changes.edits.some((edit) => edit.kind === 'delete' && covers(edit, WHOLE_HISTORY)))
    await foldBranch(context, root, EMPTY_BRANCH, changes);
  else await foldLeaf(context, root, content, changes);
}
