import { decodeDocument, encodeDocument } from '../../documents/codec.ts';
import { type Content, EMPTY_LEAF, type Link, type SeriesDocument } from '../../documents/document.ts';
import { periodKey } from '../../documents/keys.ts';
import { DamagedError } from '../../model/errors.ts';
import type { Stored } from '../../store/store.ts';
import type { Period } from '../../time/calendar.ts';
import { MS } from '../../time/units.ts';
import { mapInLanes } from '../concurrency.ts';
import { writeOver } from '../plain-documents.ts';
import { type FoldContext, type FoldJob, Overtaken } from './job.ts';

const LANES = 8;
/** For this long a tombstone turns back any paused fold that would put the document there again. */
const TOMBSTONE_MS = 3_600_000;

/** A document as a fold read it. */
export interface Opened {
  readonly key: string;
  readonly period: Period;
  readonly stored: Stored | undefined;
  /** Absent also where it cannot be read. */
  readonly document: SeriesDocument | undefined;
  readonly parent: Opened | undefined;
}

/** Where a series' documents are. */
type Place = Pick<FoldContext, 'store' | 'calendar' | 'series'> & { readonly job: Pick<FoldJob, 'database' | 'now'> };

async function read({ job, store, series, calendar }: Place, period: Period, parent?: Opened): Promise<Opened> {
  const key = periodKey(job.database, series.id, period, calendar.zone);
  const stored = await store.get(key);
  try {
    return { key, period, stored, parent, document: stored && decodeDocument(key, stored.bytes, store.encoding) };
  } catch (error) {
    if (error instanceof DamagedError) return { key, period, stored, parent, document: undefined };
    throw error;
  }
}

function childrenOf(document: SeriesDocument | undefined): readonly Period[] {
  return document?.content?.type === 'branch' ? document.content.table.periods : [];
}

/** Removes unlisted documents from the bottom up, so that it can be resumed. One written after `position` is in use again. */
export async function removeTrees(context: Place, periods: readonly Period[], position: number): Promise<void> {
  const { store, job } = context;
  await mapInLanes(periods, LANES, async (period) => {
    const { key, stored, document } = await read(context, period);
    if (!stored || (document && (document.position > position || !document.content))) return;
    await removeTrees(context, [...childrenOf(document), ...(document?.dropped ?? [])], position);
    if (store.shared) {
      const tombstone = encodeDocument({ position, content: undefined, dropped: [] }, store.encoding, context.series);
      await store.replace(key, tombstone, stored.version, { expiresAt: new Date(job.now / MS + TOMBSTONE_MS) });
    } else {
      await store.remove(key, stored.version);
    }
  });
}

export async function openDocument(context: FoldContext, period: Period, parent: Opened | undefined): Promise<Opened> {
  const opened = await read(context, period, parent);
  const { position = 0, dropped = [] } = opened.document ?? {};
  if (position > context.job.position) throw new Overtaken();
  // A fold that did not reach its checkpoint may have stopped before it removed them.
  if (dropped.length > 0 && position > context.job.checkpoint) await removeTrees(context, dropped, position);
  return opened;
}

/**
 * What a listed document holds. If it is not the one that its row describes, then either another fold has moved on,
 * which shows in a document above it, or it is lost. A fold outlives a loss, since it would otherwise stop all writes.
 */
export async function contentOf(
  { store }: FoldContext,
  opened: Opened,
  link: Pick<Link, 'position'>,
): Promise<Content> {
  const { document } = opened;
  if (document?.content && document.position >= link.position) return document.content;
  for (let above = opened.parent; above; above = above.parent) {
    if ((await store.get(above.key))?.version !== above.stored?.version) throw new Overtaken();
  }
  return { ...EMPTY_LEAF, damaged: true };
}

/** Writes over the version that was read, then removes the children that it no longer lists. Gives its size. */
export async function saveDocument(context: FoldContext, opened: Opened, content: Content): Promise<number> {
  const { store, job } = context;
  const listed = new Set(content.type === 'branch' ? content.table.periods.map(({ start }) => start) : []);
  const dropped = childrenOf(opened.document).filter(({ start }) => !listed.has(start));
  const bytes = encodeDocument({ position: job.position, content, dropped }, store.encoding, context.series);
  const size = bytes.length;
  if (!(await writeOver(store, opened.key, opened.stored, bytes))) throw new Overtaken();
  if (dropped.length > 0) await removeTrees(context, dropped, job.position);
  return size;
}
