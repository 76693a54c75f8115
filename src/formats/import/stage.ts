import type { FileHandle } from 'node:fs/promises';
import { deserialize, serialize } from 'node:v8';
import { type Batch, checkedSeriesName, type FieldType, ROW_HEADER, type Shape } from '../../model/batch.ts';
import { InputError, quote } from '../../model/errors.ts';
import { LIMITS } from '../../model/limits.ts';
import type { SeriesName, Tags } from '../../model/series-key.ts';
import type { Origin, Piece } from './job.ts';
import { readPart } from './scratch-files.ts';

export function checkSeriesCount(count: number): void {
  if (count <= LIMITS.seriesPerDatabase) return;
  const cause = `The file has more series than the limit of ${LIMITS.seriesPerDatabase}`;
  throw new InputError('too_many_series', `${cause}. Use fewer --tags.`);
}

/** Integers and floats mix freely. */
export function kindOf(type: FieldType): string {
  return type === 'integer' || type === 'float' ? 'numbers' : `${type}s`;
}

interface StagedField {
  /** Its place among the fields of its measurement. */
  readonly index: number;
  readonly type: FieldType;
}

/** The rows that go into one database. */
export interface Section {
  readonly origin: Origin;
  readonly measurements: Map<string, Map<string, StagedField>>;
  /** By the key that the file gives. */
  readonly series: Map<string, StagedSeries>;
}

export interface StagedSeries {
  readonly id: number;
  readonly name: SeriesName;
  readonly fields: Map<string, StagedField>;
  rows: number;
  last: number;
  direction: number;
  /** While its times only rise or only fall, no row can overwrite another. */
  isOrdered: boolean;
}

interface Saved extends Omit<Batch, 'layouts'> {
  readonly seriesIds: readonly number[];
  readonly shapes: readonly Shape[];
}

/** Checked batches, kept on disk until the whole file is known to be good. */
export class Stage {
  readonly sections = new Map<string, Section>();
  readonly series: StagedSeries[] = [];
  readonly totals = { rows: 0, values: 0, turns: 0, first: Infinity, last: -Infinity };
  /** Of each batch: a sample of the file's times. */
  readonly firstTimes: number[] = [];
  private readonly parts: { section: Section; bytes: number }[] = [];
  private renamed: string | undefined;

  /** Every series gets `tags`, and `measurement` if it is given. */
  constructor(
    private readonly file: FileHandle,
    private readonly measurement: string | undefined,
    private readonly tags: Tags,
  ) {}

  async add({ batch, origin = {} }: Piece): Promise<void> {
    const { layouts, rows, rowCount, texts } = batch;
    if (rowCount === 0) return;
    const key = JSON.stringify([origin.database, origin.policy]);
    const section = this.sections.getOrInsertComputed(key, () => ({
      origin,
      measurements: new Map(),
      series: new Map(),
    }));
    const series = layouts.map((layout) => this.admit(section, layout.series, layout.shape));

    const { totals } = this;
    this.noteOrder(batch, series);
    this.firstTimes.push(rows[0]!);
    totals.rows += rowCount;
    totals.values += rows.length - rowCount * ROW_HEADER;

    const saved: Saved = {
      rows,
      rowCount,
      texts,
      seriesIds: series.map(({ id }) => id),
      shapes: layouts.map(({ shape }) => shape),
    };
    const bytes = serialize(saved);
    await this.file.appendFile(bytes);
    this.parts.push({ section, bytes: bytes.length });
  }

  /** The batches in the file's order. `series` follows each batch's layouts. */
  async *batches(): AsyncGenerator<{ section: Section; batch: Batch; series: StagedSeries[] }> {
    let position = 0;
    for (const { section, bytes } of this.parts) {
      const buffer = await readPart(this.file, position, bytes);
      position += bytes;
      const { seriesIds, shapes, ...rest } = deserialize(buffer) as Saved;
      const series = seriesIds.map((id) => this.series[id]!);
      yield {
        section,
        series,
        batch: { ...rest, layouts: shapes.map((shape, n) => ({ series: series[n]!.name, shape })) },
      };
    }
  }

  private noteOrder({ layouts, rows }: Batch, series: readonly StagedSeries[]): void {
    const { totals } = this;
    for (let at = 0; at < rows.length;) {
      const [time, layout] = [rows[at]!, rows[at + 1]!];
      const state = series[layout]!;
      const direction = Math.sign(time - state.last);
      if (direction === 0 || direction === -state.direction) state.isOrdered = false;
      if (direction * state.direction < 0) totals.turns++;
      state.direction = direction;
      state.last = time;
      state.rows++;
      if (time < totals.first) totals.first = time;
      if (time > totals.last) totals.last = time;
      at += ROW_HEADER + layouts[layout]!.shape.fields.length;
    }
  }

  private admit(section: Section, given: SeriesName, shape: Shape): StagedSeries {
    let series = section.series.get(given.key);
    if (!series) {
      if (this.measurement !== undefined && (this.renamed ??= given.measurement) !== given.measurement) {
        const cause = `The file holds several measurements, such as ${quote(this.renamed)} and ${quote(given.measurement)}`;
        throw new InputError('several_measurements', `${cause}. Leave out --measurement, which would merge them.`);
      }
      const clash = Object.keys(this.tags).find((key) => Object.hasOwn(given.tags, key));
      if (clash !== undefined)
        throw new InputError('bad_tag', `The file has a tag ${quote(clash)} already. Give --add-tags another key.`);
      const name = checkedSeriesName(this.measurement ?? given.measurement, { ...given.tags, ...this.tags });
      const fields = section.measurements.getOrInsertComputed(name.measurement, () => new Map());
      series = { id: this.series.length, name, fields, rows: 0, last: NaN, direction: NaN, isOrdered: true };
      checkSeriesCount(section.series.set(given.key, series).size);
      this.series.push(series);
    }
    for (const [n, field] of shape.fields.entries()) {
      const [type, known] = [shape.types[n]!, series.fields.get(field)];
      if (!known) series.fields.set(field, { index: series.fields.size, type });
      else if (known.type !== type && kindOf(known.type) !== kindOf(type)) {
        const cause = `The field ${quote(field)} of ${quote(given.key)} holds ${kindOf(type)}, and ${kindOf(known.type)} elsewhere in the file`;
        throw new InputError('type_conflict', `${cause}. A field has one type: rename one of them.`);
      }
    }
    return series;
  }
}
