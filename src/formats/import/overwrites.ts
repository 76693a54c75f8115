import { type Layout, ROW_HEADER } from '../../model/batch.ts';
import { LIMITS } from '../../model/limits.ts';
import { readPart, type ScratchFiles } from './scratch-files.ts';
import type { Stage, StagedSeries } from './stage.ts';

/** Rows compared in memory at once. */
const BUCKET_ROWS = 500_000;
/** An entry is a time, a track and a mask. */
const ENTRY = 3;
const MASK_BITS = 32;

function hashOf(time: number, track: number): number {
  const mixed = Math.imul(
    Math.imul(time | 0, 0x9e3779b1) ^ Math.imul((time / 2 ** 32) | 0, 0x85ebca6b) ^ track,
    0xc2b2ae35,
  );
  return Math.imul(mixed ^ (mixed >>> 15), 0x27d4eb2f) >>> 1;
}

/**
 * Rows with one series and time overwrite each other only if they share a field. A row is judged by the block of 32
 * fields that its first is in: `track` is the series and block, and `mask` has a bit a field.
 */
function signatureOf(series: StagedSeries, { shape }: Layout): { track: number; mask: number } {
  const indexes = shape.fields.map((field) => series.fields.get(field)!.index);
  const block = Math.floor(Math.min(...indexes) / MASK_BITS);
  const mask = indexes.reduce((bits, index) => (index < (block + 1) * MASK_BITS ? bits | (1 << index) : bits), 0);
  return { track: series.id + block * LIMITS.seriesPerDatabase * LIMITS.databases, mask };
}

/** An open-addressed table of the entries seen so far. A Map of as many keys takes ten times the memory. */
function countIn(entries: Float64Array): number {
  const slots = new Int32Array((entries.length / ENTRY) * 2 + 1).fill(-1);
  let count = 0;
  for (let at = 0; at < entries.length; at += ENTRY) {
    const [time, track, mask] = [entries[at]!, entries[at + 1]!, entries[at + 2]!];
    let slot = hashOf(time, track + 1) % slots.length;
    let seen: number;
    while ((seen = slots[slot]!) >= 0 && (entries[seen] !== time || entries[seen + 1] !== track))
      slot = (slot + 1) % slots.length;
    if (seen < 0) slots[slot] = at;
    else {
      if (entries[seen + 2]! & mask) count++;
      entries[seen + 2]! |= mask;
    }
  }
  return count;
}

/** Counts the rows that replace values of an earlier row, dealing those in doubt into files by their hash. */
export async function countOverwrites(stage: Stage, scratch: ScratchFiles, onProgress: () => void): Promise<number> {
  const doubtful = stage.series.reduce((sum, { isOrdered, rows }) => sum + (isOrdered ? 0 : rows), 0);
  const buckets = Array.from({ length: Math.ceil(doubtful / BUCKET_ROWS) }, (): number[] => []);
  if (buckets.length === 0) return 0;
  const files = await Promise.all(buckets.map(() => scratch.open()));
  for await (const { batch, series } of stage.batches()) {
    const { rows, layouts } = batch;
    const signatures = layouts.map((layout, n) => (series[n]!.isOrdered ? undefined : signatureOf(series[n]!, layout)));
    for (let at = 0; at < rows.length; at += ROW_HEADER + layouts[rows[at + 1]!]!.shape.fields.length) {
      const signature = signatures[rows[at + 1]!];
      if (signature)
        buckets[hashOf(rows[at]!, signature.track) % buckets.length]!.push(rows[at]!, signature.track, signature.mask);
    }
    for (const [n, bucket] of buckets.entries())
      await files[n]!.appendFile(new Uint8Array(Float64Array.from(bucket.splice(0)).buffer));
    onProgress();
  }
  let count = 0;
  for (const file of files) {
    count += countIn(new Float64Array((await readPart(file, 0, (await file.stat()).size)).buffer));
    onProgress();
  }
  return count;
}
