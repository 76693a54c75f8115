import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { linkTo } from '../address.ts';
import { linesOf, send } from '../api/request.ts';
import type { ImportReport } from '../api/types.ts';
import { countOf, wallClock } from '../format.ts';
import { Checkbox, Form, Select, TextField } from '../ui/controls.tsx';
import { Failure, Notice } from '../ui/feedback.tsx';
import { Dialog } from '../ui/layout.tsx';
import { PointsTable } from '../ui/table.tsx';
import { useAction, useLoad } from '../use-load.ts';

/** The import route's parameters. An empty one is left to the service. */
type Options = Readonly<Record<string, string>>;

interface Progress {
  readonly phase: string;
  readonly fraction: number;
}

const TEXT_OPTIONS = [
  ['db', 'Database', 'default'],
  ['measurement', 'Measurement', "The file's own name"],
  ['tags', 'Tag columns', 'Found by itself'],
  ['time', 'Time column', 'Found by itself'],
  ['time_format', 'Time format', 'Found by itself'],
  ['tz', 'Time zone', "The database's"],
  ['missing', 'Means “no value”', 'Such as -200'],
] as const;

const CHOICE_OPTIONS = [
  ['date_order', 'Order in dates', { dmy: 'Day first', mdy: 'Month first', ymd: 'Year first' }],
  ['decimal', 'Decimal mark', { point: 'Point', comma: 'Comma' }],
] as const;

async function importFile(
  file: File,
  options: Options,
  onProgress: (progress: Progress) => void,
  signal?: AbortSignal,
): Promise<ImportReport> {
  const given = Object.fromEntries(Object.entries(options).filter(([, value]) => value));
  const query = { ...given, filename: file.name, progress: 'true' };
  for await (const lines of linesOf(await send('POST', 'api/v1/import', { query, body: file, signal }))) {
    for (const line of lines) {
      const event = JSON.parse(line) as { progress?: Progress; report?: ImportReport; error?: string };
      if (event.report) return event.report;
      if (!event.progress) throw new Error(event.error);
      onProgress(event.progress);
    }
  }
  throw new Error('The connection ended before the import did. Importing the same file again is safe.');
}

function Preview({ report }: { report: ImportReport }): VNode {
  const { rows, series, first, last, measurements, databases, columns, notes, preview } = report;
  return (
    <>
      <p>
        <b>{countOf(rows, 'row')}</b> in {countOf(series, 'series', 'series')}, from {wallClock(first)} to{' '}
        {wallClock(last)}, for <b>{measurements.join(', ')}</b> in the database <b>{databases.join(', ')}</b>.
      </p>
      {columns && (
        <p class="row">
          {columns.map(({ name, role, type }) => (
            <span class="badge">
              <b>{name}</b> {role === 'field' ? (type ?? role) : role}
            </span>
          ))}
        </p>
      )}
      <PointsTable label="The first points" points={preview} />
      {notes.map((note) => (
        <Notice>{note}</Notice>
      ))}
    </>
  );
}

interface Props {
  readonly file: File;
  readonly db?: string;
  readonly onClose: () => void;
  readonly onDone: (link: string) => void;
}

/** Imports only with the options that were previewed. */
export function Upload({ file, db = '', onClose, onDone }: Props): VNode {
  const [draft, setDraft] = useState<Options>({ db });
  const [options, setOptions] = useState(draft);
  const [progress, setProgress] = useState<Progress>();
  const trial = useLoad((signal) => importFile(file, { ...options, dry_run: 'true' }, setProgress, signal), [options]);
  const action = useAction();
  const isBusy = trial.isBusy || action.isBusy;
  const report = trial.isBusy || trial.error ? undefined : trial.data;
  const set = (name: string, value: string): void => setDraft({ ...draft, [name]: value });
  const store = async (): Promise<void> => {
    setProgress(undefined);
    const { databases, measurements } = await importFile(file, options, setProgress);
    onDone(linkTo('explore', { db: databases[0], search: measurements.length === 1 ? measurements[0] : undefined }));
  };
  const submit = (): void => {
    if (isBusy) return;
    if (report && draft === options) return action.run(store);
    setProgress(undefined);
    setOptions(draft);
    trial.reload();
  };
  return (
    <Dialog title={`Import ${file.name}`} onClose={onClose}>
      <Form onSubmit={submit}>
        {report && <Preview report={report} />}
        <Failure error={trial.isBusy ? undefined : (trial.error ?? action.error)} />
        <details open={trial.error !== undefined || options !== draft || Object.keys(options).length > 1}>
          <summary>Options</summary>
          <div class="fields">
            {TEXT_OPTIONS.map(([name, label, placeholder]) => (
              <TextField {...{ label, placeholder }} value={draft[name] ?? ''} onChange={(text) => set(name, text)} />
            ))}
            {CHOICE_OPTIONS.map(([name, label, choices]) => (
              <Select
                label={label}
                choices={Object.entries({ '': 'Found by itself', ...choices })}
                value={draft[name] ?? ''}
                onChange={(choice) => set(name, choice)}
              />
            ))}
            <Checkbox
              label="Leave out bad rows"
              value={Boolean(draft.skip_bad_rows)}
              onChange={(isOn) => set('skip_bad_rows', isOn ? 'true' : '')}
            />
          </div>
        </details>
        {isBusy && <progress aria-label={progress?.phase ?? 'sending'} value={progress?.fraction} />}
        <button class="primary" aria-busy={isBusy}>
          {report && draft === options ? `Import ${countOf(report.rows, 'row')}` : 'Preview'}
        </button>
      </Form>
    </Dialog>
  );
}
