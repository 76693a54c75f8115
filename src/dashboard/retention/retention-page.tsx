import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { api, loadStatus } from '../api/request.ts';
import { type Database, LEVEL_NAMES, LEVELS, type Policy, type Retention } from '../api/types.ts';
import { formatAgo, formatBytes, formatCount, formatPairs } from '../format.ts';
import { Loaded, Notice, Spinner } from '../ui/feedback.tsx';
import { Icon } from '../ui/icon.tsx';
import { Card, Empty, PageHead } from '../ui/layout.tsx';
import { useLoad } from '../use-load.ts';
import { Archive } from './archive.tsx';
import { ExpireDialog } from './expire-dialog.tsx';
import { PolicyEditor, PolicyRemover } from './policy-editor.tsx';
import { Timeline } from './timeline.tsx';

type Task = { kind: 'edit'; policy?: Policy } | { kind: 'remove'; name: string } | { kind: 'expire' };

function SpaceBars({ levels, bytes }: Retention): VNode {
  return (
    <div class="bars space">
      {LEVELS.map((level) => (
        <>
          <span>{LEVEL_NAMES[level]}</span>
          <div class="track">
            <div class={`level-${level}`} style={{ width: `${(100 * levels[level].bytes) / (bytes || 1)}%` }} />
          </div>
          <span class="amount">{formatBytes(levels[level].bytes)}</span>
          <span class="amount muted">{formatCount(levels[level].rows)} rows</span>
        </>
      ))}
    </div>
  );
}

function PolicyCard({ policy, begin }: { policy: Policy; begin: (task: Task) => void }): VNode {
  const { name, measurement, where, keep, archive } = policy;
  const actions = (
    <>
      <button onClick={() => begin({ kind: 'edit', policy })}>Edit</button>
      <button class="quiet" onClick={() => begin({ kind: 'remove', name })}>
        Delete
      </button>
    </>
  );
  return (
    <Card title={name} actions={actions}>
      <p class="row">
        <span class="badge">{measurement ?? 'All measurements'}</span>
        {formatPairs(where) && <span class="badge">{formatPairs(where)}</span>}
        <span class={archive ? 'badge good' : 'badge'}>{archive ? 'Archived first' : 'No archive'}</span>
      </p>
      <Timeline keep={keep} />
    </Card>
  );
}

export function RetentionPage({ db: { name: db } }: { db: Database }): VNode {
  const query = { db };
  const policies = useLoad((signal) => api<{ policies: Policy[] }>('GET', 'policies', { query, signal }), []);
  const retention = useLoad((signal) => api<Retention>('GET', 'retention', { query, signal }), []);
  const status = useLoad(loadStatus, []);
  const [task, setTask] = useState<Task>();
  const reload = (): void => [policies, retention, status].forEach((part) => part.reload());
  const dialog = { db, onClose: () => setTask(undefined), onDone: () => (setTask(undefined), reload()) };
  const names = policies.data?.policies.map(({ name }) => name) ?? [];
  const { lastError, clockWarning, lastPassAt, archiveDir } = status.data?.retention ?? {};

  return (
    <div class="page stack">
      <PageHead title="Retention" text="Let old detail go, and keep the summaries that answer most questions.">
        {names.length > 0 && <button onClick={() => setTask({ kind: 'expire' })}>Run expiry now</button>}
        <button class="primary" onClick={() => setTask({ kind: 'edit' })}>
          <Icon name="plus" /> New policy
        </button>
      </PageHead>
      {lastError && <Notice tone="bad">The last expiry failed: {lastError}</Notice>}
      {clockWarning && <Notice tone="warn">{clockWarning}</Notice>}
      <Loaded from={policies}>
        {(list) =>
          list.policies.length === 0 ? (
            <Empty title="Everything is kept for ever">
              <p>A policy says how long each level stays. You see what it would remove before you save it.</p>
            </Empty>
          ) : (
            list.policies.map((policy) => <PolicyCard key={policy.name} policy={policy} begin={setTask} />)
          )
        }
      </Loaded>
      <div class="halves">
        <Card title="Space by level" actions={retention.data && <b>{formatBytes(retention.data.bytes)}</b>}>
          <Loaded from={retention}>{(data) => <SpaceBars {...data} />}</Loaded>
          <small>Where points are sparse, their summaries are worked out on reading and take no space.</small>
        </Card>
        <Card title="Archive" actions={lastPassAt && <span class="muted">Last run {formatAgo(lastPassAt)}</span>}>
          {retention.data ? (
            <Archive db={db} retention={retention.data} folder={archiveDir} onRestored={reload} />
          ) : (
            !retention.error && <Spinner />
          )}
        </Card>
      </div>
      {task?.kind === 'edit' && <PolicyEditor {...dialog} policy={task.policy} takenNames={names} />}
      {task?.kind === 'remove' && <PolicyRemover {...dialog} name={task.name} />}
      {task?.kind === 'expire' && <ExpireDialog {...dialog} onDone={reload} />}
    </div>
  );
}
