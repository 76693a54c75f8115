import type { Entry } from './entry.ts';

/** One database's entries, at positions 1, 2, 3 and so on. */
export interface Log {
  /** The entries from `position` on, up to the first that is not there. */
  readFrom(position: number): AsyncIterable<Entry>;
  /** Durable once it resolves true; false if another entry has the position. After a failure the outcome is unknown. */
  append(position: number, entry: Entry): Promise<boolean>;
  /** Says that what has been appended so far is about to be folded, and so will be trimmed together. */
  seal?(): void;
  /** Removes entries in `(after, upTo]`. It may keep some. */
  trim(after: number, upTo: number): Promise<void>;
  /** Removes all of it, where that takes more than trimming. */
  erase?(): Promise<void>;
  close?(): Promise<void>;
}
