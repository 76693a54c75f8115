import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { api } from '../api/request.ts';
import type { Device, Value } from '../api/types.ts';
import { Form, TextField } from '../ui/controls.tsx';
import { Failure, Notice } from '../ui/feedback.tsx';
import { Dialog } from '../ui/layout.tsx';
import { type Pair, Pairs } from '../ui/pairs.tsx';
import { useAction } from '../use-load.ts';
import { useSomeSeries } from '../use-some-series.ts';

/** What was not edited keeps its type. New text is a number or a boolean only if that is written the same, unlike 007. */
function valueOf(text: string, before: Value | undefined): Value {
  const same = [before, Number.isFinite(Number(text)) ? Number(text) : undefined, true, false];
  return same.find((value) => value?.toString() === text) ?? text;
}

interface Props {
  readonly db: string;
  readonly device?: Device;
  readonly devices: readonly Device[];
  readonly onClose: () => void;
  readonly onDone: () => void;
}

export function DeviceEditor({ db, device, devices, onClose, onDone }: Props): VNode {
  const before = new Map(Object.entries(device?.attributes ?? { name: '' }));
  const [tag, setTag] = useState(device?.tag ?? '');
  const [value, setValue] = useState(device?.value ?? '');
  const [pairs, setPairs] = useState([...before].map(([name, item]): Pair => [name, String(item)]));
  const [isRemoving, setRemoving] = useState(false);
  const action = useAction();
  const known = useSomeSeries(db).flatMap(({ tags }) => Object.entries(tags));
  const isTaken = !device && devices.some((other) => other.tag === tag && other.value === value);

  const save = async (): Promise<void> => {
    const twice = pairs.find(([name], n) => pairs.findIndex(([other]) => other === name) < n);
    if (twice) throw new Error(`The attribute “${twice[0]}” is there twice. Remove one.`);
    const attributes = Object.fromEntries(pairs.map(([name, text]) => [name, valueOf(text, before.get(name))]));
    await api('POST', 'devices', { query: { db }, body: { devices: [{ tag, value, attributes }] } });
    onDone();
  };
  const remove = (): Promise<void> =>
    api('DELETE', `devices/${encodeURIComponent(tag)}/${encodeURIComponent(value)}`, { query: { db } }).then(onDone);

  return (
    <Dialog title={device ? `Edit ${tag}=${value}` : 'Describe a device'} onClose={onClose}>
      <Form onSubmit={() => action.run(save)}>
        {!device && (
          <div class="fields">
            <TextField
              label="Tag"
              hint="The tag that tells your devices apart"
              required
              suggestions={[...new Set(known.map(([key]) => key))]}
              value={tag}
              onChange={setTag}
            />
            <TextField
              label="Tag value"
              hint="What it is for this device"
              required
              suggestions={[...new Set(known.filter(([key]) => key === tag).map(([, text]) => text))]}
              value={value}
              onChange={setValue}
            />
          </div>
        )}
        <Pairs noun="Attribute" pairs={pairs} onChange={setPairs} />
        {isTaken && <Notice tone="warn">This device is described already. Saving replaces its attributes.</Notice>}
        {isRemoving && (
          <Notice tone="warn">
            <span>Its attributes will be forgotten. Its readings stay.</span>
            <button type="button" class="danger" onClick={() => action.run(remove)}>
              Forget the device
            </button>
          </Notice>
        )}
        <Failure error={action.error} />
        <div class="row spread">
          <button class="primary" aria-busy={action.isBusy}>
            Save
          </button>
          {device && (
            <button type="button" class="quiet" onClick={() => setRemoving(true)}>
              Delete
            </button>
          )}
        </div>
      </Form>
    </Dialog>
  );
}
