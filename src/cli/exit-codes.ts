import { VarveError } from '../model/errors.ts';

export const EXIT = { failed: 1, usage: 2, unavailable: 3, denied: 4 } as const;

export const EXIT_CODES_HELP = `Exit codes:
  0  done
  ${EXIT.failed}  the input or the request was refused, or the work failed
  ${EXIT.usage}  the command line is wrong
  ${EXIT.unavailable}  the service cannot be reached, or is too busy; worth another try
  ${EXIT.denied}  the token is missing, wrong, or lacks the scope`;

export function exitCodeOf(error: unknown): number {
  if (!(error instanceof VarveError)) return EXIT.failed;
  if (error.code === 'usage' || error.code === 'bad_url') return EXIT.usage;
  if (error.status === 401 || error.status === 403) return EXIT.denied;
  return error.status === 503 ? EXIT.unavailable : EXIT.failed;
}
