import type { VNode } from 'preact';
import { TextField } from './controls.tsx';
import { Icon, IconButton } from './icon.tsx';

export type Pair = readonly [name: string, value: string];

/** Edits a list of names with values. `noun` says what a name is. */
export function Pairs(props: { noun: string; pairs: readonly Pair[]; onChange: (pairs: Pair[]) => void }): VNode {
  const { noun, pairs, onChange } = props;
  return (
    <div class="pairs">
      {pairs.map(([name, value], n) => (
        <div class="pair">
          <TextField label={noun} required value={name} onChange={(text) => onChange(pairs.with(n, [text, value]))} />
          <TextField label="Value" required value={value} onChange={(text) => onChange(pairs.with(n, [name, text]))} />
          <IconButton icon="close" label={`Remove ${name || noun}`} onClick={() => onChange(pairs.toSpliced(n, 1))} />
        </div>
      ))}
      <button type="button" class="quiet" onClick={() => onChange([...pairs, ['', '']])}>
        <Icon name="plus" /> Add {noun.toLowerCase()}
      </button>
    </div>
  );
}
