import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { api } from '../api/request.ts';
import { type DryRun, LEVEL_NAMES, LEVELS, type Policy } from '../api/types.ts';
import { Checkbox, Form, TextField } from '../ui/controls.tsx';
import { Failure, Loaded, Notice } from '../ui/feedback.tsx';
import { Dialog, reveal } from '../ui/layout.tsx';
import { type Pair, Pairs } from '../ui/pairs.tsx';
import { useSomeSeries } from '../use-some-series.ts';
import { useAction, useLoad } from '../use-load.ts';
import { Forecast, removesData } from './forecast.tsx';
import { Timeline } from './timeline.tsx';

interface Props {
  readonly db: string;
  readonly onClose: () => void;
  readonly onDone: () => void;
}

const pathOf = (name: string): string => `policies/${encodeURIComponent(name)}`;

/** A tag that is named twice may have either value. */
function whereOf(pairs: readonly Pair[]): Policy['where'] {
  const byTag = [...Map.groupBy(pairs, ([tag]) => tag)];
  return Object.fromEntries(byTag.map(([tag, same]) => [tag, same.map(([, value]) => value)]));
}

function pairsOf(where: Policy['where'] = {}): Pair[] {
  return Object.entries(where).flatMap(([tag, values]) => [values].flat().map((value): Pair => [tag, value]));
}

/** Saves only what has just had its dry run. */
export function PolicyEditor(props: Props & { policy?: Policy; takenNames: readonly string[] }): VNode {
  const { db, policy, takenNames, onClose, onDone } = props;
  const [name, setName] = useState(policy?.name ?? '');
  const [measurement, setMeasurement] = useState(policy?.measurement ?? '');
  const [pairs, setPairs] = useState(pairsOf(policy?.where));
  const [keep, setKeep] = useState(policy?.keep ?? { raw: '30d' });
  const [archive, setArchive] = useState(policy?.archive ?? true);
  const [tried, setTried] = useState<{ draft: string; dryRun: DryRun }>();
  const action = useAction();
  const measurements = [...new Set(useSomeSeries(db).map((series) => series.measurement))];

  const body = { db, measurement: measurement || undefined, where: whereOf(pairs), keep, archive };
  const draft = JSON.stringify([name, body]);
  const dryRun = tried?.draft === draft ? tried.dryRun : undefined;
  const preview = async (): Promise<void> =>
    setTried({ draft, dryRun: await api<DryRun>('PUT', pathOf(name), { query: { dry_run: 'true' }, body }) });
  const save = (): Promise<void> => api('PUT', pathOf(name), { body }).then(onDone);

  return (
    <Dialog title={policy ? `Edit “${policy.name}”` : 'New policy'} onClose={onClose}>
      <Form onSubmit={() => action.run(preview)}>
        <div class="fields">
          <TextField label="Name" required readOnly={policy !== undefined} value={name} onChange={setName} />
          <TextField
            label="Measurement"
            placeholder="All measurements"
            suggestions={measurements}
            value={measurement}
            onChange={setMeasurement}
          />
        </div>
        <Pairs noun="Tag filter" pairs={pairs} onChange={setPairs} />
        <fieldset>
          <legend>How long to keep each level</legend>
          <div class="fields five">
            {LEVELS.map((level) => (
              <TextField
                label={LEVEL_NAMES[level]}
                placeholder="for ever"
                value={keep[level] ?? ''}
                onChange={(text) => setKeep({ ...keep, [level]: text.trim() || undefined })}
              />
            ))}
          </div>
          <small>Such as 12h, 30d, 6mo or 2y. Summaries go on answering queries after their points are gone.</small>
        </fieldset>
        <Timeline keep={keep} />
        <Checkbox label="Archive points to files before they expire" value={archive} onChange={setArchive} />
        {!policy && takenNames.includes(name) && <Notice tone="warn">This replaces the policy of that name.</Notice>}
        <Failure error={action.error} />
        {dryRun && <Forecast dryRun={dryRun} isArchived={archive} />}
        {/* Saving is no submit button, so that neither a second Enter nor a double click can remove data. */}
        <div class="row spread">
          <button class={dryRun ? '' : 'primary'} aria-busy={action.isBusy}>
            Preview
          </button>
          {dryRun && (
            <button
              ref={reveal}
              type="button"
              class={removesData(dryRun) ? 'danger' : 'primary'}
              onClick={() => action.run(save)}
            >
              {removesData(dryRun) ? 'Save, and let this data expire' : 'Save'}
            </button>
          )}
        </div>
      </Form>
    </Dialog>
  );
}

/** Its series fall to another policy, which may keep less. */
export function PolicyRemover({ db, name, onClose, onDone }: Props & { name: string }): VNode {
  const trial = useLoad(
    (signal) => api<DryRun>('DELETE', pathOf(name), { query: { db, dry_run: 'true' }, signal }),
    [db, name],
  );
  const action = useAction();
  const remove = (): Promise<void> => api('DELETE', pathOf(name), { query: { db } }).then(onDone);
  return (
    <Dialog title={`Delete “${name}”?`} onClose={onClose}>
      <p>Its series then follow the next policy that matches them, or are kept for ever.</p>
      <Loaded from={trial}>
        {(dryRun) => (
          <>
            <Forecast dryRun={dryRun} />
            <Failure error={action.error} />
            <button class="danger" onClick={() => action.run(remove)}>
              Delete the policy
            </button>
          </>
        )}
      </Loaded>
    </Dialog>
  );
}
