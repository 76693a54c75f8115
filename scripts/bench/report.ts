export interface Target {
  readonly is: 'under' | 'at most' | 'at least';
  readonly value: number;
}

export interface Row {
  readonly name: string;
  readonly unit: string;
  /** By server. */
  readonly figures: Record<string, number>;
  target?: Target & { met: boolean };
}

export interface Report {
  readonly name: string;
  readonly about: string;
  readonly seconds: number;
  readonly rows: readonly Row[];
  readonly notes: readonly string[];
  readonly failures: readonly string[];
}

export function meets(figure: number, { is, value }: Target): boolean {
  return { under: figure < value, 'at most': figure <= value, 'at least': figure >= value }[is];
}

export function formatNumber(figure: number): string {
  return figure.toLocaleString(
    'en',
    Math.abs(figure) < 100 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 0 },
  );
}

export function formatTable({ name, about, seconds, rows, notes, failures }: Report): string {
  const servers = [...new Set(rows.flatMap(({ figures }) => Object.keys(figures)))];
  const cells = [
    ['', '', ...servers, rows.some(({ target }) => target) ? 'Target' : ''],
    ...rows.map(({ name: label, unit, figures, target }) => [
      label,
      unit,
      ...servers.map((server) => (server in figures ? formatNumber(figures[server]!) : '-')),
      target ? `${target.is} ${formatNumber(target.value)}: ${target.met ? 'met' : 'MISSED'}` : '',
    ]),
  ];
  const widths = cells[0]!.map((_, column) => Math.max(...cells.map((line) => line[column]!.length)));
  const pad = (cell: string, column: number): string =>
    column >= 2 && column < 2 + servers.length ? cell.padStart(widths[column]!) : cell.padEnd(widths[column]!);
  return [
    `${name} (${Math.round(seconds)} s): ${about}`,
    ...cells.map((line) => line.map(pad).join('  ').trimEnd()),
    ...notes,
    ...failures.map((failure) => `FAILED ${failure}`),
  ].join('\n');
}
