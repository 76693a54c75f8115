import type { VNode } from 'preact';
import { useRef, useState } from 'preact/hooks';

export function Code({ text }: { text: string }): VNode {
  const block = useRef<HTMLPreElement>(null);
  const [copied, setCopied] = useState<string>();
  // Browsers give the clipboard only to HTTPS and localhost. Elsewhere the text is left selected.
  const copy = (): void => {
    getSelection()?.selectAllChildren(block.current!);
    if (isSecureContext) void navigator.clipboard.writeText(text).then(() => setCopied(text));
  };
  return (
    <div class="code">
      <pre ref={block}>{text}</pre>
      <button type="button" onClick={copy}>
        {copied === text ? 'Copied' : isSecureContext ? 'Copy' : 'Select'}
      </button>
    </div>
  );
}
