import { RE2JS } from 're2js';
import { LIMITS } from '../model/limits.ts';

/** What expanding one class costs, in characters of a plain pattern. */
const CLASS_WEIGHT = 1000;

/** Compiles the regular expressions of one request. Matching takes linear time, but compiling needs a bound. */
export class PatternCompiler {
  private weight = 0;
  private readonly compiled = new Map<string, RE2JS>();

  /** Throws an error whose message is the cause alone, for the caller to place. */
  compile(source: string): RE2JS {
    return this.compiled.getOrInsertComputed(source, () => {
      // A Unicode class, or any class that ignores case, is expanded letter by letter.
      const classes = source.match(/\(\?[a-zA-Z]{0,4}i/.test(source) ? /\[|\\p/gi : /\\p/gi)?.length ?? 0;
      this.spend(source.length + classes * CLASS_WEIGHT);
      const pattern = RE2JS.compile(source);
      this.spend(Math.max(0, pattern.programSize() - source.length));
      return pattern;
    });
  }

  private spend(weight: number): void {
    if ((this.weight += weight) <= LIMITS.requestPatternChars) return;
    throw new Error(
      `the regular expressions, expanded, are past the limit of ${LIMITS.requestPatternChars} characters`,
    );
  }
}
