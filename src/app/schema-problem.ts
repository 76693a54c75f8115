import type { core, ZodType } from 'zod';
import { quote } from '../model/errors.ts';

const MAX_PROBLEMS = 3;

export interface Wording {
  /** What one key is called, such as `parameter`. */
  readonly key: string;
  /** What the whole value is called, such as `The body`. */
  readonly whole: string;
  /** Leaves values out, where they may be secrets. */
  readonly secret?: boolean;
}

function placeOf(path: readonly PropertyKey[]): string {
  return path.map((step, n) => (typeof step === 'number' ? `[${step}]` : `${n ? '.' : ''}${String(step)}`)).join('');
}

function describe(issue: core.$ZodIssue, { key, whole, secret }: Wording): string {
  if (issue.code === 'unrecognized_keys') {
    return `The ${key} ${quote(placeOf([...issue.path, issue.keys[0]!]))} is unknown. Correct or remove it.`;
  }
  const subject = issue.path.length ? `The ${key} ${quote(placeOf(issue.path))}` : whole;
  if (issue.input === undefined && issue.code !== 'custom') return `${subject} is required.`;
  const value = secret || issue.input === undefined ? '' : ` cannot be ${quote(issue.input)}`;
  const reason = issue.message.replace(/^Invalid (input|option): /, '').replace(/\.$/, '');
  return `${subject}${value}: ${reason}.`;
}

/** Says why `schema` refuses `value`. It parses again, so that the common, valid case need not collect its inputs. */
export function schemaProblem(schema: ZodType, value: unknown, wording: Wording): string {
  const issues = schema.safeParse(value, { reportInput: true }).error?.issues ?? [];
  return issues
    .slice(0, MAX_PROBLEMS)
    .map((issue) => describe(issue, wording))
    .join(' ');
}
