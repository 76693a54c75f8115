import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Database } from '../engine/database.ts';
import type { Engine } from '../engine/engine.ts';
import { quote, VarveError } from '../model/errors.ts';
import { allows, forbidden, type Grant, NOTHING } from './access.ts';
import type { Call, Route, Scope } from './route.ts';

export const DEFAULT_DATABASE = 'default';

/** Never seen by the client; the status is nginx's, and shows in the metrics. */
export function clientGone(): VarveError {
  return new VarveError(499, 'client_gone', 'The client closed the connection.');
}

/** One request on its way through a route. */
export class Exchange implements Call {
  query: unknown;
  body: unknown;
  grant: Grant = NOTHING;
  heldBytes = 0;
  /** Among the requests under way, once it is let in. */
  number: number | undefined;
  readonly startedMs = performance.now();
  private controller?: AbortController;

  constructor(
    private readonly engine: Engine,
    readonly route: Route,
    readonly request: IncomingMessage,
    readonly response: ServerResponse,
    readonly params: Readonly<Record<string, string>>,
  ) {}

  /** Made on first use: a signal costs as much as the rest of a small write. */
  get signal(): AbortSignal {
    if (!this.controller) {
      this.controller = new AbortController();
      const { response, route } = this;
      // A stream may hold listeners until its signal aborts, however it ends.
      const onClose = (): unknown => (route.longRunning || !response.writableFinished) && this.abort(clientGone());
      if (response.destroyed) onClose();
      else response.on('close', onClose);
    }
    return this.controller.signal;
  }

  abort(reason: VarveError): void {
    (this.controller ??= new AbortController()).abort(reason);
  }

  // Arrow functions, so that handlers can destructure their call.
  readonly may = (scope: Scope, database?: string): boolean => allows(this.grant, scope, database);

  readonly authorize = (scope: Scope, database?: string): void => {
    if (this.may(scope, database)) return;
    throw forbidden(scope, database === undefined ? ' on all databases' : ` on the database ${quote(database)}`);
  };

  readonly database = (name: string | undefined, options?: { create?: boolean }): Promise<Database> => {
    const { scope } = this.route;
    this.authorize(scope === 'any' || scope === 'open' ? 'read' : scope, name || DEFAULT_DATABASE);
    return this.engine.database(name || DEFAULT_DATABASE, options);
  };
}
