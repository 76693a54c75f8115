import type { MessagePort, Worker } from 'node:worker_threads';
import { messageOf, UnavailableError, VarveError } from '../../model/errors.ts';
import { Roster } from '../../model/roster.ts';

/** Errors lose their class between threads. */
interface Failure {
  readonly status: number;
  readonly code: string;
  readonly message: string;
}

type Message =
  { id: number; method: string; args: unknown[] } | { id: number; result: unknown } | { id: number; failure: Failure };

function failureOf(error: unknown): Failure {
  const { status, code } = error instanceof VarveError ? error : { status: 500, code: 'fold_failed' };
  return { status, code, message: messageOf(error) };
}

/** Calls in both directions between two threads. What is said in one turn of the event loop goes as one message. */
export class Channel {
  private readonly pending = new Roster<{ resolve(result: unknown): void; reject(error: unknown): void }>();
  private outbox: Message[] = [];

  constructor(
    private readonly port: MessagePort | Worker,
    private readonly serve: (method: string, args: unknown[]) => Promise<unknown>,
  ) {
    port.on('message', (messages: Message[]) => messages.forEach((message) => this.receive(message)));
  }

  call<T>(method: string, ...args: unknown[]): Promise<T> {
    return new Promise((resolve, reject) => {
      this.send({ id: this.pending.add({ resolve, reject }), method, args });
    });
  }

  /** Fails every call under way. The channel is of no use afterwards. */
  abort(error: unknown): void {
    for (const call of this.pending.all()) call.reject(error);
  }

  private send(message: Message): void {
    if (this.outbox.push(message) === 1) setImmediate(() => this.port.postMessage(this.outbox.splice(0), []));
  }

  private receive(message: Message): void {
    const { id } = message;
    if ('method' in message) {
      this.serve(message.method, message.args).then(
        (result) => this.send({ id, result }),
        (error: unknown) => this.send({ id, failure: failureOf(error) }),
      );
      return;
    }
    const call = this.pending.take(id);
    if ('result' in message) return call?.resolve(message.result);
    const { status, code, message: text } = message.failure;
    call?.reject(status === 503 ? new UnavailableError(code, text) : new VarveError(status, code, text));
  }
}
