import type { Database } from '../engine/database.ts';
import type { Query } from '../query/model.ts';
import { UTC, Zone } from '../time/zone.ts';
import { filterOf } from './plan/filter.ts';
import { groupKeysOf, intervalOf } from './plan/grouping.ts';
import { splitCondition } from './plan/time-range.ts';
import type { Select } from './syntax/ast.ts';

/**
 * A SELECT's conditions, groups, buckets and fill in the query model, for one measurement as the catalog has it now.
 * The measurement need not exist yet.
 */
export function translateClauses(select: Select, db: Database, name: string, now: number): Omit<Query, 'columns'> {
  const { where, groupBy, fill } = select;
  const measurement = db.catalog.measurements.get(name);
  const zone = select.zone === undefined ? UTC : Zone.named(select.zone);
  const { range, terms } = splitCondition(where, zone, now);
  return {
    measurement: name,
    filter: filterOf(db, measurement, terms),
    range,
    zone,
    grid: intervalOf(groupBy, zone, now)?.grid,
    groupBy: groupKeysOf(groupBy, () => [...(measurement?.tags.keys() ?? [])]),
    fill: fill.kind === 'number' ? fill.value : fill.kind,
  };
}
