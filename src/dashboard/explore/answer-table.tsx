import type { VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import type { Row } from '../api/types.ts';
import { formatNumber, wallClock } from '../format.ts';
import { parseTime } from '../steps.ts';
import { type Column, Table } from '../ui/table.tsx';
import type { Answer } from './answer.ts';

interface Entry {
  readonly label: string;
  readonly time: number;
  readonly row: Row;
}

/** Newest first. Points are shown as they are stored, and aggregates rounded. */
export function AnswerTable({ answer }: { answer: Answer }): VNode {
  const { chart, aggregates, step } = answer;
  const entries = useMemo(
    () =>
      chart.lines
        .flatMap(({ label }, n) => answer.rows[n]!.map((row): Entry => ({ label, row, time: parseTime(row[0]) })))
        .filter(({ row }) => row[1] !== null)
        .sort((a, b) => b.time - a.time),
    [answer],
  );
  const columns: Column<Entry>[] = [
    { title: 'Time', cell: ({ row }) => <span title={row[0]}>{wallClock(row[0])}</span> },
    { title: 'Series', cell: ({ label }) => label },
    ...(step ? aggregates : [chart.field]).map((title, n): Column<Entry> => ({
      title,
      isNumber: !chart.isText || n > 0,
      cell({ row }) {
        const value = row[n + 1];
        return step && typeof value === 'number' ? formatNumber(value) : value?.toString();
      },
    })),
  ];
  return <Table label={`Values of ${chart.field}`} columns={columns} rows={entries} />;
}
