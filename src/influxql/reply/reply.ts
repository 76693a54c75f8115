import { VarveError } from '../../model/errors.ts';
import { pace } from '../../query/pace.ts';
import type { Context } from '../context.ts';
import { changesData, execute } from '../execute.ts';
import type { Statement } from '../syntax/ast.ts';
import type { Encoder } from './encoder.ts';

/** A reply up to this long goes out whole, and a failure within it can still set the status. */
const WHOLE_REPLY_BYTES = 1024 * 1024;
const STREAMED_BYTES = 64 * 1024;
/** What is printed between two looks at the length. A text can be thousands of times longer than a number. */
const CELLS_PER_STEP = { numbers: 8192, texts: 256 };

const CHANGE_BY_GET =
  'deprecated use of a changing statement in a read only context, please use a POST request instead';

/** A statement's own failure is part of a reply with status 200. A lacking right or a busy store fails the request. */
function isStatementError(error: unknown): error is VarveError {
  return error instanceof VarveError && [400, 404, 409, 413].includes(error.status);
}

/**
 * Runs the statements in turn and yields the reply's text as it grows long; the last of it is the return value.
 * Statements after one that fails are not run.
 */
export async function* replyText(
  statements: readonly Statement[],
  context: Context,
  encoder: Encoder,
  isGet: boolean,
): AsyncGenerator<Buffer, Buffer> {
  let most = WHOLE_REPLY_BYTES;
  const { output } = encoder;
  const take = (): Buffer => {
    most = STREAMED_BYTES;
    return output.take();
  };
  let failure: string | undefined;
  for (let id = 0; id < statements.length; id++) {
    encoder.startStatement(id);
    if (failure !== undefined) {
      encoder.endStatement([], 'not executed');
      continue;
    }
    if (id > 0) await pace(context);
    if (isGet && changesData(statements[id]!)) context.warnings.add(CHANGE_BY_GET);
    try {
      const answer = (await execute(statements[id]!, context)) ?? [];
      if ('batches' in answer) {
        const print = encoder.table(answer);
        const hasTexts = answer.columns.some(({ type }) => type === 'string');
        const step = Math.ceil(CELLS_PER_STEP[hasTexts ? 'texts' : 'numbers'] / (answer.columns.length || 1));
        for await (const batch of answer.batches) {
          for (const piece of batch) {
            for (let from = 0; from < piece.times.length; from += step) {
              print(piece, from, Math.min(from + step, piece.times.length));
              if (output.length < most) continue;
              yield take();
              await pace(context);
            }
          }
        }
        for (const note of answer.notes()) context.warnings.add(note);
      } else for (const listing of answer) encoder.listing(listing);
    } catch (error) {
      if (!isStatementError(error)) throw error;
      failure = error.message;
    }
    encoder.endStatement([...context.warnings], failure);
    context.warnings.clear();
    if (output.length >= most) yield take();
  }
  encoder.end();
  return output.take();
}
