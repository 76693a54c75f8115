import type { ComponentChildren, InputHTMLAttributes, VNode } from 'preact';
import { useId, useMemo } from 'preact/hooks';

export type Choice = readonly [value: string, label: string];

interface Control<T> {
  readonly label: string;
  readonly value: T;
  readonly onChange: (value: T) => void;
}

type InputProps = Pick<InputHTMLAttributes, 'placeholder' | 'required' | 'readOnly' | 'pattern' | 'autofocus'>;

export function TextField(
  props: Control<string> &
    InputProps & { type?: 'password' | 'date' | 'search'; hint?: string; suggestions?: readonly string[] },
): VNode {
  const { label, onChange, hint, suggestions, ...input } = props;
  const id = useId();
  return (
    <div class="field">
      <label for={id}>{label}</label>
      <input
        {...(input as InputProps)}
        id={id}
        list={suggestions && `${id}-list`}
        aria-describedby={hint && `${id}-hint`}
        autocomplete="off"
        autocapitalize="off"
        spellcheck={false}
        onInput={(event) => onChange(event.currentTarget.value)}
      />
      {suggestions && (
        <datalist id={`${id}-list`}>
          {suggestions.map((text) => (
            <option value={text} />
          ))}
        </datalist>
      )}
      {hint && <small id={`${id}-hint`}>{hint}</small>}
    </div>
  );
}

/** A value that is not among the choices, as an address may hold, is shown too. */
export function Select({ label, value, onChange, choices }: Control<string> & { choices: readonly Choice[] }): VNode {
  const id = useId();
  // There are some hundreds of time zones, and every zoom draws the toolbar again.
  const options = useMemo(() => {
    const all = choices.some(([choice]) => choice === value) ? choices : [[value, value], ...choices];
    return all.map(([choice, text]) => <option value={choice}>{text}</option>);
  }, [choices, value]);
  return (
    <div class="field">
      <label for={id}>{label}</label>
      <select id={id} value={value} onChange={(event) => onChange(event.currentTarget.value)}>
        {options}
      </select>
    </div>
  );
}

export function Segments({ label, value, onChange, choices }: Control<string> & { choices: readonly Choice[] }): VNode {
  return (
    <div class="segments" role="group" aria-label={label}>
      {choices.map(([choice, text]) => (
        <button type="button" aria-pressed={choice === value} onClick={() => onChange(choice)}>
          {text}
        </button>
      ))}
    </div>
  );
}

export function Checkbox({ label, value, onChange }: Control<boolean>): VNode {
  return (
    <label class="checkbox">
      <input type="checkbox" checked={value} onChange={(event) => onChange(event.currentTarget.checked)} />
      {label}
    </label>
  );
}

export function Form(props: { class?: string; onSubmit: () => void; children: ComponentChildren }): VNode {
  return (
    <form
      class={props.class ?? 'stack'}
      onSubmit={(event) => {
        event.preventDefault();
        props.onSubmit();
      }}
    >
      {props.children}
    </form>
  );
}
