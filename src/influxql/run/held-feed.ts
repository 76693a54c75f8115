import { lowerBound } from '../../model/column.ts';
import { compareText } from '../../model/compare.ts';
import type { Range } from '../../model/range.ts';
import type { Tags } from '../../model/series-key.ts';
import type { Group } from '../../query/model.ts';
import { columnFormula, compile, constant, type Formula } from '../plan/expression.ts';
import type { Plan } from '../plan/plan.ts';
import { TIME } from '../plan/time-range.ts';
import type { Ref } from '../syntax/ast.ts';
import { filterRows, mergeRows, type Piece, reverseRows, type Rows, sliceRows, type Values } from '../table.ts';
import { converted, converts, type Feed, type Page, type PageOptions } from './feed.ts';

/** Rows that are held in memory: those of subqueries, or of several sources with one name. */
export class HeldFeed implements Feed {
  groups: readonly Group[] = [];
  private readonly byTags = new Map<string, Group>();
  private readonly parts = new Map<Group, Rows[]>();

  constructor(
    readonly name: string,
    private readonly groupKeys: readonly string[],
    /** What was asked of the sources. A bucket of theirs may be labelled before it. */
    private readonly range: Range,
  ) {}

  /** Takes rising rows, with a column for each input. */
  add(tags: Tags, rows: Rows): void {
    const id = this.groupKeys.map((key) => tags[key]!.replaceAll('\0', '\0\x01')).join('\0\0');
    if (!this.byTags.has(id)) {
      const own = Object.assign(Object.create(null), Object.fromEntries(this.groupKeys.map((key) => [key, tags[key]])));
      this.byTags.set(id, { tags: own, series: [] });
      this.parts.set(this.byTags.get(id)!, []);
    }
    this.parts.get(this.byTags.get(id)!)!.push(rows);
  }

  close(descending: boolean, join = mergeRows): void {
    this.groups = [...this.byTags].toSorted(([a], [b]) => compareText(a, b)).map(([, group]) => group);
    for (const [group, parts] of this.parts) this.parts.set(group, [join(descending ? parts.toReversed() : parts)]);
  }

  *pages(groups: readonly Group[], { start, end }: Range, { descending }: PageOptions): Iterable<Page> {
    for (const group of groups) {
      const all = this.parts.get(group)![0]!;
      const from = start > this.range.start ? lowerBound(all.times, start) : 0;
      const rows = sliceRows(all, from, end < this.range.end ? lowerBound(all.times, end) : Infinity);
      if (rows.times.length > 0) yield { ...(descending ? reverseRows(rows) : rows), group };
    }
  }

  async extent(): Promise<Range | undefined> {
    let [start, end] = [Infinity, -Infinity];
    for (const [rows] of this.parts.values()) {
      start = Math.min(start, rows!.times[0]!);
      end = Math.max(end, rows!.times[rows!.times.length - 1]! + 1);
    }
    return start < end ? { start, end } : undefined;
  }

  async living(): Promise<readonly Group[]> {
    return this.groups;
  }
}

/** Turns a subquery's rows into rising rows of the outer plan's inputs, keeping those that its WHERE lets through. */
export function subqueryReader(outer: Plan, inner: Plan): (piece: Piece) => Rows {
  let current: Piece;
  const bind = (ref: Ref): Formula => {
    if (ref === TIME) return { type: 'float', at: (_, row) => current.times[row] };
    const column = inner.columns.findIndex(
      ({ name, type }) => name === ref.name && (ref.cast !== 'tag' || type === 'tag'),
    );
    const type = inner.columns[column]?.type;
    if (type === 'tag') return { type, at: (columns, row) => columns[column]![row] ?? '' };
    if (column >= 0) return columnFormula(column, type);
    return ref.cast === 'field' ? constant(NaN, undefined) : { type: 'tag', at: () => current.heading.tags[ref.name] };
  };
  const passes = compile({ kind: 'and', terms: outer.condition.terms }, (leaf) => bind(leaf as Ref)).at;
  const readers = outer.inputs.map(({ name, type }) => {
    const column = inner.columns.findIndex((each) => each.name === name && converts(each.type, type));
    return ({ times, columns }: Rows): Values => {
      if (column >= 0) return converted(columns[column]!, inner.columns[column]!.type, type);
      return type === 'tag' ? Array.from(times, () => current.heading.tags[name]) : [];
    };
  });
  return (piece) => {
    current = piece;
    const kept = filterRows(piece, (columns, row) => passes(columns, row) === 1);
    const rows = { times: kept.times, columns: readers.map((read) => read(kept)) };
    return outer.descending ? reverseRows(rows) : rows;
  };
}
