import type { ComponentChildren, VNode } from 'preact';
import { useId, useLayoutEffect, useRef } from 'preact/hooks';
import { IconButton } from './icon.tsx';

interface Titled {
  readonly title: string;
  readonly children?: ComponentChildren;
}

export function PageHead({ title, text, children }: Titled & { text: string }): VNode {
  return (
    <div class="page-head">
      <div>
        <h1>{title}</h1>
        <p class="muted">{text}</p>
      </div>
      <div class="row">{children}</div>
    </div>
  );
}

export function Card({ title, actions, children }: Titled & { actions?: ComponentChildren }): VNode {
  return (
    <section class="card stack" aria-label={title}>
      <div class="row spread">
        <h2>{title}</h2>
        {actions && <div class="row">{actions}</div>}
      </div>
      {children}
    </section>
  );
}

export function Empty({ title, children }: Titled): VNode {
  return (
    <div class="empty">
      <h2>{title}</h2>
      {children}
    </div>
  );
}

export function Figures({ items }: { items: readonly (readonly [label: string, value: string])[] }): VNode {
  return (
    <dl class="figures">
      {items.map(([label, value]) => (
        <div>
          <dt>{label}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

/** Modal for as long as it is drawn. The browser keeps the focus inside, and closes it on Escape. */
export function Dialog({ title, onClose, children }: Titled & { onClose: () => void }): VNode {
  const ref = useRef<HTMLDialogElement>(null);
  const id = useId();
  useLayoutEffect(() => {
    const opener = document.activeElement as HTMLElement | null;
    ref.current!.showModal();
    return () => queueMicrotask(() => opener?.focus());
  }, []);
  return (
    <dialog ref={ref} aria-labelledby={id} onClose={onClose}>
      <div class="stack">
        <h2 id={id}>{title}</h2>
        {children}
      </div>
      <IconButton icon="close" label="Close" onClick={onClose} />
    </dialog>
  );
}

/** As a `ref`, brings something that has just appeared into sight. */
export function reveal(element: Element | null): void {
  if (element) requestAnimationFrame(() => element.scrollIntoView({ block: 'nearest' }));
}
