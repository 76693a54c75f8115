import type { Database } from '../../engine/database.ts';
import { BatchBuilder, checkedSeriesName, checkedShape, type FieldValue, type Layout } from '../../model/batch.ts';
import { type Context, openDatabase } from '../context.ts';
import type { Plan } from '../plan/plan.ts';
import type { Target } from '../syntax/ast.ts';
import { isNull, type Piece, type Table } from '../table.ts';
import { UTC } from '../../time/zone.ts';
import { runSelect } from './select.ts';

const ROWS_PER_WRITE = 20_000;

/** Collects rows as points. A column that `top` or `bottom` parts by becomes a tag, and a null no field. */
class PointWriter {
  written = 0;
  private builder = new BatchBuilder();
  private layouts = new Map<string, Layout>();

  constructor(
    private readonly plan: Plan,
    private readonly db: Database,
    private readonly name: string | undefined,
  ) {}

  async add(piece: Piece): Promise<void> {
    this.layouts = new Map();
    for (let row = 0; row < piece.times.length; row++) {
      this.addRow(piece, row);
      if (this.builder.rowCount >= ROWS_PER_WRITE) await this.flush();
    }
  }

  async flush(): Promise<void> {
    const batch = this.builder.finish();
    this.builder = new BatchBuilder();
    if (batch.rowCount > 0) await this.db.write(batch);
    this.written += batch.rowCount;
  }

  private addRow({ heading, times, columns }: Piece, row: number): void {
    const tags: [string, string][] = [];
    const fields = new Map<string, number>();
    this.plan.columns.forEach(({ name, type, isParting }, n) => {
      const value = columns[n]![row];
      if (isNull(value) || value === Infinity || value === -Infinity) return;
      if (isParting && type === 'tag') tags.push([name, value as string]);
      else fields.set(name, n);
    });
    if (fields.size === 0) return;
    const present = [...fields.values()];
    const key = JSON.stringify([tags, present]);
    if (!this.layouts.has(key)) {
      const grouped = Object.entries(heading.tags).filter(([, value]) => value !== '');
      const series = checkedSeriesName(this.name ?? heading.name, Object.fromEntries([...grouped, ...tags]));
      const types = present
        .map((n) => this.plan.columns[n]!.type ?? 'float')
        .map((type) => (type === 'tag' ? 'string' : type));
      this.layouts.set(key, { series, shape: checkedShape([...fields.keys()], types) });
    }
    const layout = this.layouts.get(key)!;
    const values = present.map((n, place): FieldValue => {
      const value = columns[n]![row]!;
      return layout.shape.types[place] === 'string' ? String(value) : value;
    });
    this.builder.addRow(layout, times[row]!, values);
  }
}

export async function selectInto(plan: Plan, target: Target, context: Context): Promise<Table> {
  const writer = new PointWriter(plan, await openDatabase(context, 'write', target), target.name);
  const table = runSelect(plan, context);
  for await (const batch of table.batches) for (const piece of batch) await writer.add(piece);
  await writer.flush();
  return {
    ...table,
    timeName: 'time',
    columns: [{ name: 'written', type: 'integer' }],
    zone: UTC,
    fineStart: undefined,
    batches: [[{ heading: { name: 'result', tags: {} }, times: [0], columns: [[writer.written]] }]],
  };
}
