/** A cell's time, before any zone is applied. */
export interface Moment {
  /** The time itself, or the wall clock's reading where `isLocal`. */
  readonly time: number;
  readonly isLocal: boolean;
  /** A date alone means the start of that day, even where the clocks skip midnight. */
  readonly isDate?: boolean;
  /** The digits below a microsecond. */
  readonly finer?: string;
}

export interface TimeFormat {
  readonly description: string;
  /** Whether some times need a zone. */
  readonly hasLocalTimes: boolean;
  read(text: string): Moment | undefined;
}

/** Sees a whole time column, and then says how to read it. */
export interface TimeSurvey {
  /** A number that equal times share, or undefined if the text is no time under any reading. */
  add(text: string, line: number): number | undefined;
  /** Throws, naming the flag, if the column leaves more than one reading. */
  settle(): TimeFormat;
}
