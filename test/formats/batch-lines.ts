import { formatValue } from '../../src/formats/line-protocol/format.ts';
import { type Batch, ROW_HEADER } from '../../src/model/batch.ts';
import { escapeName } from '../../src/model/series-key.ts';

/** A line for each row, with all its fields. */
export function linesOfBatch({ layouts, rows, texts }: Batch): string {
  const prefixes = layouts.map(({ series, shape }) =>
    shape.fields.map((field, n) => `${n === 0 ? `${series.key} ` : ','}${escapeName('field', field)}=`),
  );
  let lines = '';
  for (let at = 0; at < rows.length;) {
    const layout = rows[at + 1]!;
    const { types } = layouts[layout]!.shape;
    for (let n = 0; n < types.length; n++) {
      const stored = rows[at + ROW_HEADER + n]!;
      lines += prefixes[layout]![n]! + formatValue(types[n]!, types[n] === 'string' ? texts[stored]! : stored);
    }
    lines += ` ${BigInt(rows[at]!) * 1000n}\n`;
    at += ROW_HEADER + types.length;
  }
  return lines;
}
