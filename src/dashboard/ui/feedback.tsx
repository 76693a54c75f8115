import type { ComponentChildren, VNode } from 'preact';
import { useState } from 'preact/hooks';
import { isRefusal } from '../api/request.ts';
import type { Loading } from '../use-load.ts';
import { Dialog } from './layout.tsx';
import { TokenForm } from './token-form.tsx';

export function Notice(props: { tone?: 'good' | 'warn' | 'bad'; children: ComponentChildren }): VNode {
  return (
    <div class={`notice ${props.tone ?? ''}`} role={props.tone === 'bad' ? 'alert' : 'status'}>
      {props.children}
    </div>
  );
}

export function Spinner({ text = 'Loading…' }: { text?: string }): VNode {
  return (
    <p class="spinner" role="status">
      {text}
    </p>
  );
}

export function Failure({ error, retry }: { error: Error | undefined; retry?: () => void }): VNode | null {
  const [isAsking, setAsking] = useState(false);
  if (!error) return null;
  return (
    <Notice tone="bad">
      <span>{error.message}</span>
      {isRefusal(error) && (
        <button type="button" onClick={() => setAsking(true)}>
          Use another token
        </button>
      )}
      {retry && (
        <button type="button" onClick={retry}>
          Try again
        </button>
      )}
      {isAsking && (
        <Dialog title="Use another token" onClose={() => setAsking(false)}>
          <TokenForm onDone={() => setAsking(false)} />
        </Dialog>
      )}
    </Notice>
  );
}

/** Draws what has loaded, or says that it is loading or has failed. */
export function Loaded<T>({ from, children }: { from: Loading<T>; children: (data: T) => ComponentChildren }): VNode {
  return (
    <>
      <Failure error={from.error} retry={from.reload} />
      {from.data === undefined ? !from.error && <Spinner /> : children(from.data)}
    </>
  );
}
