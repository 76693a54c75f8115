import type { Measurement } from '../../engine/catalog.ts';
import { ALL_TIME, overlaps, type Range } from '../../model/range.ts';
import type { Caveats } from '../../query/caveats.ts';
import { readEach, seriesOf } from '../../query/batches.ts';
import { extentOf, noteExpiredPoints } from '../../query/extent.ts';
import type { Group, Scan } from '../../query/model.ts';
import { readGroupRows, seriesAt } from '../../query/rows.ts';
import { selectGroups, tagValue } from '../../query/select.ts';
import type { Context } from '../context.ts';
import { filterOf } from '../plan/filter.ts';
import type { Plan } from '../plan/plan.ts';
import type { StoredSource } from '../plan/sources.ts';
import { indexesBetween, isNumeric, type Rows, type TableColumn, type Values } from '../table.ts';
import type { Budget } from './reducers.ts';

/** What the parts of one running SELECT share. */
export interface Run {
  readonly context: Context;
  readonly caveats: Caveats;
  readonly budget: Budget;
}

/** Some rows of a group, with a column for each input of the plan. */
export interface Page extends Rows {
  readonly group: Group;
}

export interface PageOptions {
  readonly descending?: boolean;
  /** The most rows of each group that will be used. */
  readonly limit?: number | undefined;
  /** The inputs that will be used, where not all. */
  readonly inputs?: readonly number[] | undefined;
}

/** The points of one measurement name as a plan sees them, whether stored or made by subqueries. */
export interface Feed {
  readonly name: string;
  readonly groups: readonly Group[];
  /** Group by group, in the order given. */
  pages(groups: readonly Group[], range: Range, options: PageOptions): AsyncIterable<Page> | Iterable<Page>;
  /** From the first point to just after the last. */
  extent(): Promise<Range | undefined>;
  /** The groups whose lifetime meets the range. */
  living(range: Range): Promise<readonly Group[]>;
}

/** Whether values of one type can stand for an input of another. */
export function converts(from: TableColumn['type'], to: TableColumn['type']): boolean {
  return from !== undefined && (from === to || (isNumeric(from) && isNumeric(to)));
}

export function converted(values: Values, from: TableColumn['type'], to: TableColumn['type']): Values {
  return from === 'float' && to === 'integer' ? Array.from(values, (value) => Math.trunc(value as number) + 0) : values;
}

export class StoredFeed implements Feed {
  readonly name: string;
  readonly groups: readonly Group[];
  readonly measurement: Measurement;

  constructor(
    readonly plan: Plan,
    source: StoredSource,
    readonly groupKeys: readonly string[],
    run: Run,
    readonly scan: Scan = scanOf(plan, source, run),
  ) {
    this.measurement = source.measurement;
    this.name = source.measurement.name;
    this.groups = selectGroups(source.db, source.measurement, scan.filter, groupKeys);
  }

  /** The field that an input is read from, if this measurement has one that fits. */
  fieldOf(input: number): string | undefined {
    const { name, type } = this.plan.inputs[input]!;
    return converts(this.measurement.fields.get(name), type) ? name : undefined;
  }

  /** Whether the stored values are the input's values, so that summaries can stand in for them. */
  isAsStored(input: number): boolean {
    const { name, type } = this.plan.inputs[input]!;
    return type !== 'integer' || this.measurement.fields.get(name) !== 'float';
  }

  async *pages(groups: readonly Group[], range: Range, options: PageOptions): AsyncIterable<Page> {
    const { inputs } = this.plan;
    const wanted = options.inputs ?? indexesBetween(0, inputs.length);
    const fields = this.fieldsOf(wanted);
    if (fields.length === 0) return;
    await noteExpiredPoints(this.scan, seriesOf(groups), fields, range);
    const places = inputs.map(({ name }, input) => (this.fieldOf(input) === undefined ? -1 : fields.indexOf(name)));
    // Read backwards, the points of one moment come in the reverse order of their series too.
    const read = options.descending ? groups.map((own) => ({ ...own, series: own.series.toReversed(), own })) : groups;
    for await (const batch of readGroupRows(this.scan, read, fields, range, options)) {
      for (const rows of batch) {
        const columns = inputs.map(({ name, type }, input): Values => {
          const place = places[input]!;
          if (place >= 0) return converted(rows.columns[place]!, this.measurement.fields.get(name), type);
          if (type !== 'tag') return [];
          const tags = [];
          for (let row = 0; row < rows.times.length; row++)
            tags.push(tagValue(this.scan.db, seriesAt(rows, row), name) || undefined);
          return tags;
        });
        yield { group: 'own' in rows.group ? (rows.group.own as Group) : rows.group, times: rows.times, columns };
      }
    }
  }

  extent(): Promise<Range | undefined> {
    const series = seriesOf(this.groups);
    return extentOf(this.scan, series, this.fieldsOf(indexesBetween(0, this.plan.inputs.length)), ALL_TIME);
  }

  async living(range: Range): Promise<readonly Group[]> {
    const all = seriesOf(this.groups);
    const extents = await readEach(this.scan, all, (reader, series) => reader.extent(series));
    const living = new Set(all.filter((_, n) => extents[n] && overlaps(extents[n], range)));
    return this.groups.filter(({ series }) => series.some((each) => living.has(each)));
  }

  private fieldsOf(inputs: readonly number[]): string[] {
    return [...new Set(inputs.map((input) => this.fieldOf(input)))].filter((field) => field !== undefined);
  }
}

function scanOf(plan: Plan, { db, measurement }: StoredSource, { context, caveats }: Run): Scan {
  return { db, caveats, filter: filterOf(db, measurement, plan.condition.terms), signal: context.signal };
}
