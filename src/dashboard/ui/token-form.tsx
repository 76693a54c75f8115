import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { setToken } from '../api/request.ts';
import { Checkbox, Form, TextField } from './controls.tsx';

export function TokenForm({ onDone }: { onDone: () => void }): VNode {
  const [text, setText] = useState('');
  const [remember, setRemember] = useState(false);
  const submit = (): void => {
    setToken(text.trim(), remember);
    onDone();
  };
  return (
    <Form onSubmit={submit}>
      <TextField
        label="Token"
        type="password"
        hint="One of the tokens in the configuration, or the value of VARVE_ADMIN_TOKEN."
        pattern="\s*[!-~]+\s*"
        required
        autofocus
        value={text}
        onChange={setText}
      />
      <Checkbox label="Remember it on this device" value={remember} onChange={setRemember} />
      <button class="primary">Sign in</button>
    </Form>
  );
}
