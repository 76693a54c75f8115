/** Stored text must not move the cursor or recolour a terminal, so control characters are shown as escapes. */
export function printable(text: string): string {
  return text.replace(/\p{Cc}/gu, (control) =>
    control === '\n' ? '\\n' : `\\x${control.charCodeAt(0).toString(16).padStart(2, '0')}`,
  );
}

function cellText(cell: unknown): string {
  if (cell === null || cell === undefined) return '';
  return printable(typeof cell === 'object' ? JSON.stringify(cell) : `${cell as string | number | boolean}`);
}

/** Aligned columns under a ruled heading, with numbers to the right. No newline ends it. */
export function formatTable(head: readonly string[], rows: readonly (readonly unknown[])[]): string {
  const texts = [head, ...rows].map((row) => head.map((_, n) => cellText(row[n])));
  const widths = head.map((_, n) => texts.reduce((width, row) => Math.max(width, row[n]!.length), 0));
  const isNumeric = head.map((_, n) => rows.some((row) => typeof row[n] === 'number'));
  texts.splice(
    1,
    0,
    widths.map((width) => '-'.repeat(width)),
  );
  const lineOf = (row: string[]): string =>
    row
      .map((text, n) => (isNumeric[n] ? text.padStart(widths[n]!) : text.padEnd(widths[n]!)))
      .join('  ')
      .trimEnd();
  return texts.map(lineOf).join('\n');
}
