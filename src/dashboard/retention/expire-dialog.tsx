import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { api } from '../api/request.ts';
import { countOf } from '../format.ts';
import { Checkbox } from '../ui/controls.tsx';
import { Failure, Notice } from '../ui/feedback.tsx';
import { Dialog } from '../ui/layout.tsx';
import { useAction } from '../use-load.ts';

interface PassReport {
  readonly expired: { readonly values: number };
  readonly archivedFiles: number;
  readonly waitingDays: Readonly<Record<string, number>>;
  readonly blocked: readonly string[];
}

function Outcome({ expired, archivedFiles, waitingDays, blocked }: PassReport): VNode {
  const waiting = Object.values(waitingDays).reduce((sum, days) => sum + days, 0);
  return (
    <>
      <Notice tone="good">
        Removed {countOf(expired.values, 'value')} and wrote {countOf(archivedFiles, 'archive file')}.
        {waiting > 0 && ` Spared ${countOf(waiting, 'day')}: just written, restored, or still needed by a flow.`}
      </Notice>
      {blocked.map((reason) => (
        <Notice tone="warn">{reason}</Notice>
      ))}
    </>
  );
}

export function ExpireDialog({ db, onClose, onDone }: { db: string; onClose: () => void; onDone: () => void }): VNode {
  const [skipsGrace, setSkipsGrace] = useState(false);
  const [report, setReport] = useState<PassReport>();
  const action = useAction();
  const expire = async (): Promise<void> => {
    setReport(await api<PassReport>('POST', 'expire', { body: { db, grace: skipsGrace ? '0s' : undefined } }));
    onDone();
  };
  return (
    <Dialog title="Run expiry now?" onClose={onClose}>
      <p>This does at once what the schedule would: it archives finished days, and removes what the policies let go.</p>
      <Checkbox label="Include days that were just written or restored" value={skipsGrace} onChange={setSkipsGrace} />
      <Failure error={action.error} />
      {report && <Outcome {...report} />}
      <button class="danger" aria-busy={action.isBusy} onClick={() => action.run(expire)}>
        Remove what is due
      </button>
    </Dialog>
  );
}
