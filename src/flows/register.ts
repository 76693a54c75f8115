import { randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import type { Change, Database } from '../engine/database.ts';
import type { Engine } from '../engine/engine.ts';
import { HOLDS_TABLE } from '../engine/records.ts';
import { NotFoundError } from '../model/errors.ts';
import { FLOW_PROGRESS } from '../retention/flow-progress.ts';
import {
  type FlowDefinition,
  FLOWS_TABLE,
  type FlowSpec,
  holdKey,
  lastingName,
  outputsTable,
  type Progress,
  type Recipe,
  REQUESTS_TABLE,
  WRITERS_TABLE,
} from './definition.ts';
import { needsOfAll } from './run.ts';

export function storedFlow(db: Database, name: string): FlowDefinition | undefined {
  return db.records<FlowDefinition>(FLOWS_TABLE).get(name);
}

/** Gives the stored definition itself if nothing changes. */
export function defineFlow(db: Database, name: string, spec: FlowSpec, target: Database): FlowDefinition {
  const old = storedFlow(db, name);
  const intoDb = target === db ? null : lastingName(target);
  const inputOf = ({ source }: FlowSpec): string => ('query' in source ? source.query.measurement : source.statement);
  const isSameRoute = old?.into === spec.into && old.intoDb === intoDb && inputOf(old) === inputOf(spec);
  if (isSameRoute && isDeepStrictEqual(old.source, spec.source)) return old;
  return { ...spec, intoDb, version: randomUUID(), lineage: isSameRoute ? old.lineage : randomUUID() };
}

/** Stores a flow together with the progress that makes expiry wait for it. */
export async function storeFlow(db: Database, name: string, definition: FlowDefinition, recipe: Recipe): Promise<void> {
  await db.commit(() => {
    const old = db.records<Progress>(FLOW_PROGRESS).get(name);
    const kept = storedFlow(db, name)?.lineage === definition.lineage ? old!.lanes : [];
    const progress: Progress = {
      version: definition.version,
      position: db.position + 1,
      needs: needsOfAll(recipe),
      lanes: kept.map(({ measurement, fields }) => ({
        measurement,
        fields,
        written: [],
        removed: [],
        backfill: [],
        sweep: [],
      })),
      answered: old?.answered ?? 0,
    };
    return {
      records: [
        [FLOWS_TABLE, name, definition],
        [FLOW_PROGRESS, name, progress],
        [HOLDS_TABLE, holdKey(name), progress.position],
      ],
    };
  });
}

export async function eraseFlow(db: Database, name: string): Promise<void> {
  const tables = [FLOWS_TABLE, FLOW_PROGRESS, REQUESTS_TABLE];
  const records: Change['records'] = [
    ...tables.map((table) => [table, name, null] as const),
    [HOLDS_TABLE, holdKey(name), null],
  ];
  await db.commit(() => ({ records }));
}

/** Stops a lineage from writing, and forgets which series were its own. The rows stay. */
export async function releaseOutput(engine: Engine, db: Database, { intoDb, lineage }: FlowDefinition): Promise<void> {
  try {
    const target = intoDb === null ? db : await engine.database(intoDb);
    const table = outputsTable(lineage);
    await target.commit(() => ({
      records: [
        [WRITERS_TABLE, lineage, null],
        ...[...target.records(table).keys()].map((key) => [table, key, null] as const),
      ],
    }));
  } catch (error) {
    if (!(error instanceof NotFoundError)) throw error;
  }
}
