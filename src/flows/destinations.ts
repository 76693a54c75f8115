import type { Series } from '../engine/catalog.ts';
import type { Database } from '../engine/database.ts';
import { seriesName, type SeriesName } from '../model/series-key.ts';
import type { Group, Query } from '../query/model.ts';
import { selectGroups, tagValue } from '../query/select.ts';
import type { Output } from './output.ts';
import type { Destination } from './rework.ts';

export function groupsOf(db: Database, { measurement, filter, columns, groupBy = [] }: Query): readonly Group[] {
  const keys = columns.some(({ aggregate }) => !aggregate) ? ['*', ...groupBy] : groupBy;
  return selectGroups(db, db.catalog.measurements.get(measurement)!, filter, keys);
}

function nameOf(into: string, tags: [string, string][]): SeriesName {
  return seriesName(into, Object.fromEntries(tags.filter(([, value]) => value !== '')));
}

/** Which output series each input series goes to. It holds for as long as the groups do. */
export class Destinations {
  readonly live: readonly Destination[];
  readonly bySeries = new Map<number, { destination: Destination; series: Series }>();
  private readonly byKey: ReadonlyMap<string, Destination>;

  constructor(
    readonly groups: readonly Group[],
    private readonly into: string,
  ) {
    this.live = groups.map((group) => ({ name: nameOf(into, Object.entries(group.tags)), group }));
    this.byKey = new Map(this.live.map((destination) => [destination.name.key, destination]));
    for (const destination of this.live) {
      for (const series of destination.group!.series) this.bySeries.set(series.id, { destination, series });
    }
  }

  /** The series that the flow once wrote, and that no group goes to any more. */
  orphans(output: Output): Destination[] {
    return [...output.owned.keys()].flatMap((key) => {
      const name = this.byKey.has(key) ? undefined : output.db.catalog.byKey(key);
      return name?.measurement === this.into ? { name, group: undefined } : [];
    });
  }

  /** Gives a way to find where series went that may since have been dropped or renamed. */
  finder(db: Database, output: Output): (series: Series) => Destination | undefined {
    const orphans = new Map(this.orphans(output).map((orphan) => [orphan.name.key, orphan]));
    const tagged = [...this.groups.slice(0, 1), ...[...orphans.values()].map(({ name }) => name)];
    const keys = [...new Set(tagged.flatMap(({ tags }) => Object.keys(tags)))];
    return (series) => {
      const { key } = nameOf(
        this.into,
        keys.map((tag) => [tag, tagValue(db, series, tag)]),
      );
      return this.byKey.get(key) ?? orphans.get(key);
    };
  }
}
