import { DateTime } from 'luxon';
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { api } from '../api/request.ts';
import type { Retention } from '../api/types.ts';
import { countOf, formatCount } from '../format.ts';
import { Form, TextField } from '../ui/controls.tsx';
import { Failure, Notice } from '../ui/feedback.tsx';
import { Figures } from '../ui/layout.tsx';
import { useAction } from '../use-load.ts';

interface RestoreReport {
  readonly restored: { readonly values: number };
  readonly notArchived: readonly string[];
}

function Outcome({ restored: { values }, notArchived }: RestoreReport): VNode {
  return (
    <Notice tone={notArchived.length > 0 ? 'warn' : 'good'}>
      {values > 0 ? `Restored ${countOf(values, 'value')}, for seven days.` : 'Nothing was there to restore.'}
      {notArchived.length > 0 && ` Some expired without an archive, from ${notArchived[0]} on.`}
    </Notice>
  );
}

export function Archive(props: { db: string; retention: Retention; folder?: string; onRestored: () => void }): VNode {
  const { db, retention, folder } = props;
  const { days, firstDay, lastDay, pendingDays } = retention.archive;
  const [first, setFirst] = useState('');
  const [last, setLast] = useState('');
  const [report, setReport] = useState<RestoreReport>();
  const action = useAction();
  const restore = async (): Promise<void> => {
    setReport(undefined);
    const end = DateTime.fromISO(last || first, { zone: 'utc' }).plus({ days: 1 });
    setReport(await api<RestoreReport>('POST', 'restore', { body: { db, start: first, end: end.toISODate() } }));
    props.onRestored();
  };
  return (
    <>
      <Figures
        items={[
          ['Days archived', formatCount(days)],
          ['Days waiting', formatCount(pendingDays)],
          ['Days restored', formatCount(retention.restored.length)],
        ]}
      />
      <p class="muted">
        {days > 0 ? `From ${firstDay} to ${lastDay}` : 'A policy that archives writes a file for each finished day'}
        {folder && (
          <>
            , in <code>{folder}</code>
          </>
        )}
        .
      </p>
      {days > 0 && (
        <Form class="fields three" onSubmit={() => action.run(restore)}>
          <TextField label="First day" type="date" required value={first} onChange={setFirst} />
          <TextField label="Last day" type="date" value={last} onChange={setLast} />
          <button aria-busy={action.isBusy}>Restore</button>
        </Form>
      )}
      <Failure error={action.error} />
      {report && <Outcome {...report} />}
    </>
  );
}
