import { type Batch, BatchBuilder, decodeValue, ROW_HEADER } from '../../model/batch.ts';
import { BATCH_SIZE, weightOf } from './job.ts';
import type { Section, Stage } from './stage.ts';

/** Rows are scattered if their series turns round in time at more than this share of them. */
const SCATTERED = 0.05;
/** Each stretch costs a pass over the stage. */
const MAX_STRETCHES = 32;

type Batches = AsyncGenerator<{ section: Section; batch: Batch }>;

async function* between(stage: Stage, start: number, end: number): Batches {
  let builder = new BatchBuilder();
  let size = 0;
  let current: Section | undefined;
  for await (const { section, batch } of stage.batches()) {
    if (size > 0 && (size >= BATCH_SIZE || section !== current)) {
      yield { section: current!, batch: builder.finish() };
      [builder, size] = [new BatchBuilder(), 0];
    }
    current = section;
    const { rows, layouts, texts } = batch;
    for (let at = 0; at < rows.length; at += ROW_HEADER + layouts[rows[at + 1]!]!.shape.types.length) {
      if (rows[at]! < start || rows[at]! >= end) continue;
      const layout = layouts[rows[at + 1]!]!;
      const values = layout.shape.types.map((type, n) => decodeValue(type, rows[at + ROW_HEADER + n]!, texts));
      builder.addRow(layout, rows[at]!, values);
      for (const value of values) size += weightOf(value);
    }
  }
  if (size > 0) yield { section: current!, batch: builder.finish() };
}

/**
 * The batches to write, given the number of folds that they will take. Every fold of shuffled rows would rewrite every
 * document, so those go one stretch of time after another. Rows of one time keep their order, and the last still wins.
 */
export async function* inWriteOrder(stage: Stage, folds: number): Batches {
  const { turns, rows } = stage.totals;
  if (folds < 2 || turns < rows * SCATTERED) return yield* stage.batches();
  const sample = stage.firstTimes.toSorted((a, b) => a - b);
  const count = Math.min(folds, MAX_STRETCHES);
  const inner = Array.from({ length: count - 1 }, (_, n) => sample[Math.floor(((n + 1) * sample.length) / count)]!);
  const edges = [-Infinity, ...new Set(inner), Infinity];
  for (let n = 1; n < edges.length; n++) yield* between(stage, edges[n - 1]!, edges[n]!);
}
