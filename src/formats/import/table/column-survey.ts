import { booleanOf, type DecimalMark, isMissing, isNoNumber, plainNumber, writtenNumber } from './cells.ts';

/** Past this, a column is known only to have many different words. */
export const MAX_DISTINCT_WORDS = 5000;
const MAX_UNITS = 8;

export interface Example {
  readonly text: string;
  readonly line: number;
}

/** Counts what kinds of cell one column holds, over the whole file. */
export class ColumnSurvey {
  /** Including those with a unit. */
  numbers = 0;
  booleans = 0;
  words = 0;
  /** Words such as "none" and "-". */
  noNumbers = 0;
  /** Numbers that allow only this decimal mark. */
  readonly marks = { '.': 0, ',': 0 };
  /** The first number whose value depends on the mark. */
  unclear: Example | undefined;
  unclears = 0;
  /** Whole numbers from 1 to 999, written without any mark. */
  smallIntegers = 0;
  firstWord: Example | undefined;
  isScaled = false;
  readonly units = new Map<string, number>();
  readonly distinctWords = new Set<string>();
  /** Stretches of rows with one word. */
  runs = 0;
  private lastWord = '';

  constructor(private readonly isMarker: (text: string) => boolean) {}

  get values(): number {
    return this.numbers + this.booleans + this.words + this.noNumbers;
  }

  add(text: string, line: number): void {
    if (text === '' || this.isMarker(text)) return;
    if (this.words > 0 && this.distinctWords.has(text)) return this.addWord(text, line);
    const mark: DecimalMark = this.marks[','] > this.marks['.'] ? ',' : '.';
    const plain = plainNumber(text, mark);
    if (!Number.isNaN(plain)) {
      const hasMark = text.includes(mark);
      if (!hasMark || this.marks[mark] > 0) {
        this.numbers++;
        if (hasMark) this.marks[mark]++;
        else if (plain > 0 && plain < 1000) this.smallIntegers++;
        return;
      }
    }
    if (isMissing(text)) return;
    const number = writtenNumber(text);
    if (number) {
      this.numbers++;
      this.isScaled ||= number.isScaled;
      if (Number.isNaN(number[','])) this.marks['.']++;
      else if (Number.isNaN(number['.'])) this.marks[',']++;
      else if (number['.'] !== number[','] && this.unclears++ === 0) this.unclear = { text, line };
      const seen = this.units.get(number.unit) ?? 0;
      if (number.unit && (seen || this.units.size < MAX_UNITS)) this.units.set(number.unit, seen + 1);
    } else if (booleanOf(text) !== undefined) this.booleans++;
    else if (isNoNumber(text)) this.noNumbers++;
    else {
      // A copy, since a slice would keep its whole chunk of the file alive.
      if (this.distinctWords.size < MAX_DISTINCT_WORDS) this.distinctWords.add(structuredClone(text.slice(0, 200)));
      this.addWord(text, line);
    }
  }

  private addWord(text: string, line: number): void {
    this.words++;
    this.firstWord ??= { text, line };
    if (text !== this.lastWord) this.runs++;
    this.lastWord = text;
  }
}
