import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { isRefusal, token } from './api/request.ts';
import { useStore } from './store.ts';

export interface Loading<T> {
  /** The last answer, which stays while the next one is on its way. */
  readonly data?: T;
  readonly error?: Error;
  readonly isBusy: boolean;
  readonly reload: () => void;
}

/** Loads whenever `inputs` or the token change, and again `everyMs` after each answer while the page is visible. */
export function useLoad<T>(load: (signal: AbortSignal) => Promise<T>, inputs: unknown[], everyMs?: number): Loading<T> {
  const [round, setRound] = useState(0);
  const key = JSON.stringify([inputs, round, useStore(token)]);
  const [state, setState] = useState<{ key?: string; data?: T; error?: Error }>({});
  const latest = useRef(load);
  latest.current = load;

  // A plain effect would wait for the next paint before it asks.
  useLayoutEffect(() => {
    const controller = new AbortController();
    const { signal } = controller;
    let timer: number | undefined;
    const run = async (): Promise<void> => {
      const outcome = await latest.current(signal).then(
        (data) => ({ data, error: undefined }),
        (error: Error) => ({ error }),
      );
      if (signal.aborted) return;
      setState((before) => ({ ...before, ...outcome, key }));
      if (everyMs && !isRefusal(outcome.error)) wait();
    };
    const wait = (): void => {
      timer = setTimeout(() => (document.hidden ? wait() : void run()), everyMs);
    };
    void run();
    return () => {
      controller.abort();
      clearTimeout(timer);
    };
  }, [key, everyMs]);

  return { data: state.data, error: state.error, isBusy: state.key !== key, reload: () => setRound((n) => n + 1) };
}

export interface Action {
  readonly error?: Error;
  readonly isBusy: boolean;
  readonly run: (work: () => Promise<unknown>) => void;
}

/** The state of something that the user sets off. */
export function useAction(): Action {
  const [state, setState] = useState<{ isBusy: boolean; error?: Error }>({ isBusy: false });
  const run = (work: () => Promise<unknown>): void => {
    if (state.isBusy) return;
    setState({ isBusy: true });
    work().then(
      () => setState({ isBusy: false }),
      (error: Error) => setState({ isBusy: false, error }),
    );
  };
  return { ...state, run };
}
