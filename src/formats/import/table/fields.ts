import type { FieldType, FieldValue } from '../../../model/batch.ts';
import { InputError, quote } from '../../../model/errors.ts';
import type { Job } from '../job.ts';
import type { ColumnReport } from '../report.ts';
import { booleanOf, type DecimalMark, isMissing, isNoNumber, plainNumber, writtenNumber } from './cells.ts';
import type { ColumnSurvey } from './column-survey.ts';
import type { Survey } from './survey.ts';
import { addName, columnIndex, type Table } from './table.ts';

/** How one field gets its values from a column. */
export interface Field {
  readonly name: string;
  readonly index: number;
  readonly type: FieldType;
  /** Undefined where the cell holds no value for this field. Throws for a cell that cannot be read. */
  read(text: string): FieldValue | undefined;
}

/** Fewer words than this among numbers are mistakes; more are the way of the file, and get a field of their own. */
const HABITUAL_WORDS = 5;
/** The states of switches, and the codes of statistics and weather services: no data, missing, a trace, below a limit. */
const USUAL_WORD = /^(on|off|open|closed|home|not_home|idle|N\/?D|MM?|Tr?|[Tt]race|[Cc]alm|[<>] ?[\d.,]+)$/;
/** Under such a heading, 293K is not 293 thousand. */
const TEMPERATURE_NAME = /temp|kelvin|^T\b|[([]K[)\]]/i;
const MANY_GROUPS = 20;
/** Below this share of numbers, a column is text that sometimes looks like a number. */
const LEAST_NUMBERS = 0.2;

/** The one unit of a column's numbers: '' for none, and undefined if they have several and so cannot be compared. */
function unitOf({ units, numbers }: ColumnSurvey): string | undefined {
  const counts = [...units.values()];
  if (units.size === 1 && (counts[0]! * 2 >= numbers || /\p{Sc}|%/u.test([...units.keys()][0]!)))
    return [...units.keys()][0];
  return counts.reduce((sum, count) => sum + count, 0) * 2 > numbers ? undefined : '';
}

function hasOnlyUsualWords({ words, distinctWords }: ColumnSurvey): boolean {
  return words > 0 && [...distinctWords].every((word) => USUAL_WORD.test(word));
}

/** Decides what each column's cells are. */
export class FieldPlanner {
  private readonly texts: readonly number[];
  private readonly taken: Set<string>;

  constructor(
    private readonly table: Table,
    private readonly survey: Survey,
    private readonly job: Job,
  ) {
    this.texts = (job.options.text ?? []).map((name) => columnIndex(table, name, '--text'));
    this.taken = new Set([...table.names, 'time']);
  }

  typeOf(index: number): NonNullable<ColumnReport['type']> | undefined {
    const column = this.survey.columns[index]!;
    const { numbers, booleans, words, values } = column;
    const name = this.table.names[index]!;
    const existing = this.job.existing?.fields.get(name);
    if ((values > 0 && this.texts.includes(index)) || (existing === 'string' && values > numbers)) return 'text';
    if (numbers + booleans + words === 0) return undefined;
    if (numbers + words === 0) return 'boolean';
    if (existing === 'float' || existing === 'integer') return 'number';
    const others = words + booleans;
    const least =
      /^(state|_?value)$/i.test(name) || hasOnlyUsualWords(column)
        ? 1
        : this.hasHabitualWords(column)
          ? (numbers + others) * LEAST_NUMBERS
          : others;
    return numbers >= least && unitOf(column) !== undefined ? 'number' : 'text';
  }

  /** The fields of a column that holds values: one, or two where numbers and words alternate. */
  plan(index: number): { fields: Field[]; report: ColumnReport } {
    const column = this.survey.columns[index]!;
    const heading = this.table.names[index]!;
    const name = heading === 'time' ? addName(this.taken, heading) : heading;
    const type = this.typeOf(index)!;
    const missing = this.survey.rows - column.values + (type === 'text' ? 0 : column.noNumbers);
    const report = { name, role: 'field', type, missing } as const;
    if (type === 'boolean') return { report, fields: [{ name, index, type, read: booleanOf }] };
    if (type === 'text') {
      if (column.numbers > 0 && !this.texts.includes(index)) {
        const cause =
          unitOf(column) === undefined ? `mixes the units ${quote([...column.units.keys()])}` : 'holds words';
        this.job.notes.push(`${quote(name)} ${cause}, so its numbers are kept as text too.`);
      }
      return {
        report,
        fields: [{ name, index, type: 'string', read: (text) => (isMissing(text) ? undefined : text) }],
      };
    }

    const decimal = this.decimalOf(index);
    const unit = unitOf(column) ?? '';
    const fields = this.numberFields(name, index, decimal, unit);
    if (column.isScaled && TEMPERATURE_NAME.test(name)) {
      const inKelvin = fields.map((field) => ({
        ...field,
        read: (text: string) => field.read(text.replace(/(?<=\d)K$/, '')),
      }));
      return { fields: inKelvin, report: { ...report, decimal, unit: 'K' } };
    }
    if (column.isScaled)
      this.job.notes.push(`In ${quote(name)}, K, M, B and T are read as thousands, millions, billions and trillions.`);
    return { fields, report: { ...report, decimal, ...(unit && { unit }) } };
  }

  private hasHabitualWords(column: ColumnSurvey): boolean {
    const flagged = unitOf(column) === '' ? [...column.units.values()].reduce((sum, count) => sum + count, 0) : 0;
    return hasOnlyUsualWords(column) || column.words + column.booleans + flagged >= HABITUAL_WORDS;
  }

  private numberFields(name: string, index: number, mark: DecimalMark, unit: string): Field[] {
    const column = this.survey.columns[index]!;
    const keepsWords = this.hasHabitualWords(column) || column.words > column.numbers;
    const refuse = (text: string, cause: string): never => {
      throw new InputError('bad_number', `${quote(text)} in column ${quote(name)} ${cause}.`);
    };
    /** A number, the text of a word, or undefined. */
    const read = (text: string): number | string | undefined => {
      const plain = plainNumber(text, mark);
      if (!Number.isNaN(plain)) return plain;
      if (isMissing(text) || isNoNumber(text)) return undefined;
      const number = writtenNumber(text);
      if (!number || (number.unit && number.unit !== unit)) {
        if (keepsWords) return text;
        const cause = /^-?\d+$/.test(text) ? 'is an integer past 2^53, which would lose digits' : 'is not a number';
        return refuse(text, `${cause}. Use --missing if it means no value, or --text to keep the column as text`);
      }
      return Number.isNaN(number[mark])
        ? refuse(text, `does not have the column's decimal mark ${quote(mark)} (--decimal)`)
        : number[mark];
    };
    if (!keepsWords) return [{ name, index, type: 'float', read }];

    const only = (type: string) => (text: string) => {
      const value = read(text);
      return typeof value === type ? value : undefined;
    };
    const textName = addName(this.taken, `${name}_text`);
    const { firstWord } = column;
    const example = firstWord
      ? ` (first ${quote(firstWord.text)}, ${this.table.placeOf(firstWord.line).toLowerCase()})`
      : '';
    this.job.notes.push(
      `${quote(name)} also holds words${example}. They go into the field ${quote(textName)}; --missing drops them.`,
    );
    return [
      { name, index, type: 'float', read: only('number') },
      { name: textName, index, type: 'string', read: only('string') },
    ];
  }

  /** By the column's own cells, else by the other columns of numbers. */
  private decimalOf(index: number): DecimalMark {
    const { decimal } = this.job.options;
    if (decimal) return decimal === ',' || decimal === 'comma' ? ',' : '.';
    const { marks, unclear, unclears, smallIntegers } = this.survey.columns[index]!;
    if (marks['.'] || marks[',']) return marks[','] > marks['.'] ? ',' : '.';
    if (!unclear) return '.';
    const numeric = this.survey.columns.filter((_, other) => this.typeOf(other) === 'number');
    const [hasPoint, hasComma] = (['.', ','] as const).map((mark) => numeric.some((column) => column.marks[mark] > 0));
    const isPointLikely = this.table.favoursPoint && unclear.text.includes('.');
    if (isPointLikely && this.table.inferred.format !== 'csv') return '.';
    if (hasPoint !== hasComma) return hasPoint ? '.' : ',';
    if (isPointLikely) return '.';
    // Decimals that drop their zeros would not all have three digits, and ones that keep them would never be whole.
    if (unclears >= MANY_GROUPS && smallIntegers >= MANY_GROUPS) return unclear.text.includes(',') ? '.' : ',';
    const cause = `${this.table.placeOf(unclear.line)}: ${quote(unclear.text)} in column ${quote(this.table.names[index])} is ambiguous`;
    throw new InputError(
      'ambiguous_decimal',
      `${cause}: no other cell shows whether that mark parts decimals or thousands. Give --decimal point or --decimal comma.`,
    );
  }
}
