/** An expected failure: its message names the cause and the remedy, and is safe to show to the caller. */
export class VarveError extends Error {
  constructor(
    /** The HTTP status that describes it. */
    readonly status: number,
    /** A slug that clients can match. */
    readonly code: string,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
    this.name = new.target.name;
  }
}

export class InputError extends VarveError {
  constructor(code: string, message: string) {
    super(400, code, message);
  }
}

export class NotFoundError extends VarveError {
  constructor(code: string, message: string) {
    super(404, code, message);
  }
}

export class ConflictError extends VarveError {
  constructor(code: string, message: string) {
    super(409, code, message);
  }
}

/** Worth retrying. A write that fails this way may or may not have been stored; a resend is harmless. */
export class UnavailableError extends VarveError {
  constructor(code: string, message: string, options?: ErrorOptions) {
    super(503, code, message, options);
  }
}

export class DamagedError extends VarveError {
  constructor(key: string, cause: string) {
    super(500, 'damaged', `The stored document ${key} is damaged: ${cause}. Restore it from a backup.`);
  }
}

const MAX_QUOTED_CHARS = 200;

/** A caller's value as it goes into a message: quoted, and cut so that it cannot flood a reply or a log. */
export function quote(value: unknown): string {
  const text = JSON.stringify(value) ?? String(value);
  return text.length > MAX_QUOTED_CHARS ? `${text.slice(0, MAX_QUOTED_CHARS)}…` : text;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
