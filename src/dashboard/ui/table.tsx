import type { ComponentChildren, VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { Point } from '../api/types.ts';
import { formatCount, wallClock } from '../format.ts';
import { IconButton } from './icon.tsx';

const PAGE_ROWS = 50;

export interface Column<Row> {
  readonly title: string;
  readonly cell: (row: Row) => ComponentChildren;
  readonly isNumber?: boolean;
}

export function Table<Row>(props: { label: string; columns: readonly Column<Row>[]; rows: readonly Row[] }): VNode {
  const { label, columns, rows } = props;
  const [wantedPage, setPage] = useState(0);
  const lastPage = Math.max(0, Math.ceil(rows.length / PAGE_ROWS) - 1);
  const page = Math.min(wantedPage, lastPage);
  const first = page * PAGE_ROWS;
  const shown = rows.slice(first, first + PAGE_ROWS);
  return (
    <div>
      <div class="scroller" tabIndex={0} role="group" aria-label={label}>
        <table>
          <thead>
            <tr>
              {columns.map(({ title, isNumber }) => (
                <th class={isNumber ? 'number' : ''}>{title}</th>
              ))}
            </tr>
          </thead>
          <tbody>
            {shown.map((row) => (
              <tr>
                {columns.map(({ cell, isNumber }) => (
                  <td class={isNumber ? 'number' : ''}>{cell(row)}</td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      {lastPage > 0 && (
        <div class="row pager">
          <span class="muted">
            {formatCount(first + 1)}–{formatCount(first + shown.length)} of {formatCount(rows.length)}
          </span>
          <IconButton icon="left" label="Previous rows" onClick={() => setPage(Math.max(0, page - 1))} />
          <IconButton icon="right" label="Next rows" onClick={() => setPage(Math.min(lastPage, page + 1))} />
        </div>
      )}
    </div>
  );
}

/** A column for each name that any row's record has. */
export function columnsOf<Row>(rows: readonly Row[], recordOf: (row: Row) => object): Column<Row>[] {
  const values = new Map(rows.map((row) => [row, new Map<string, unknown>(Object.entries(recordOf(row)))]));
  const samples = new Map([...values.values()].flatMap((entries) => [...entries]));
  return [...samples].map(([title, sample]) => ({
    title,
    isNumber: typeof sample === 'number',
    cell: (row) => values.get(row)!.get(title)?.toString(),
  }));
}

export function PointsTable({ label, points }: { label: string; points: readonly Point[] }): VNode {
  const columns: Column<Point>[] = [
    { title: 'Time', cell: ({ time }) => wallClock(time) },
    ...columnsOf(points, ({ tags }) => tags),
    ...columnsOf(points, ({ fields }) => fields),
  ];
  return <Table label={label} columns={columns} rows={points} />;
}
