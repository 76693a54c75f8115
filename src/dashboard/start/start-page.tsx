import type { VNode } from 'preact';
import { useRef, useState } from 'preact/hooks';
import { go, linkTo } from '../address.ts';
import { curlCommand } from '../api/curl.ts';
import { urlOf } from '../api/request.ts';
import type { Database } from '../api/types.ts';
import { Code } from '../ui/code.tsx';
import { Failure, Notice, Spinner } from '../ui/feedback.tsx';
import { Card, PageHead } from '../ui/layout.tsx';
import { useAction } from '../use-load.ts';
import { writeSample } from './sample.ts';
import { Upload } from './upload.tsx';

const FIRST_POINT = { measurement: 'room', tags: { name: 'kitchen' }, fields: { temperature: 21.5 } };

function DropZone({ onFile }: { onFile: (file: File | undefined) => void }): VNode {
  return (
    <label
      class="drop"
      onDragOver={(event) => event.preventDefault()}
      onDrop={(event) => {
        event.preventDefault();
        onFile(event.dataTransfer?.files[0]);
      }}
    >
      <input
        type="file"
        class="unseen"
        onChange={({ currentTarget }) => {
          onFile(currentTarget.files?.[0]);
          // Else the same file could not be chosen again.
          currentTarget.value = '';
        }}
      />
      <span>
        <b>Choose a file</b> or drop it here
      </span>
    </label>
  );
}

export function StartPage(props: { db?: string; databases: readonly Database[]; onAdded: () => void }): VNode {
  const { db, databases } = props;
  const [file, setFile] = useState<File>();
  const [fraction, setFraction] = useState(0);
  const sample = useAction();
  const filled = databases.find(({ series }) => series > 0);
  const wasEmpty = useRef(!filled).current;
  const show = (link: string): void => {
    props.onAdded();
    go(link);
  };
  return (
    <div class="page stack">
      <PageHead
        title={wasEmpty ? 'Welcome to Varve' : 'Add data'}
        text="Varve keeps the history of your measurements, with a summary of every hour, day, month and year."
      />
      <div class="halves">
        <Card title="Try sample data">
          <p class="muted grow">
            Two years of made-up weather from three stations, a month of prices, and a flow. They go into a database of
            their own, named sample.
          </p>
          {sample.isBusy && <progress aria-label="Writing the sample" value={fraction} />}
          <Failure error={sample.error} />
          <button
            class="primary"
            aria-busy={sample.isBusy}
            onClick={() => sample.run(() => writeSample(setFraction).then(show))}
          >
            Load sample data
          </button>
        </Card>
        <Card title="Upload a file">
          <p class="muted">
            CSV, JSON or line protocol, plain or gzipped. You see a preview before anything is stored.
          </p>
          <DropZone onFile={setFile} />
        </Card>
      </div>
      <Card title={wasEmpty ? 'Send your first point' : 'Send a point'}>
        <p class="muted">There is nothing to set up: the first write creates the database and the series.</p>
        <Code text={curlCommand('POST', 'api/v1/write', FIRST_POINT, { db })} />
        <p class="muted">
          Telegraf, Home Assistant and other InfluxDB clients can write to <code>{urlOf('.')}</code> as they are. The{' '}
          <a href="docs">API reference</a> lists every route.
        </p>
        {wasEmpty && !filled && <Spinner text="Waiting for the first point…" />}
        {wasEmpty && filled && !sample.isBusy && (
          <Notice tone="good">
            <span>The first point has arrived.</span>
            <a class="button primary" href={linkTo('explore', { db: filled.name })}>
              Explore it
            </a>
          </Notice>
        )}
      </Card>
      {file && <Upload file={file} db={db} onClose={() => setFile(undefined)} onDone={show} />}
    </div>
  );
}
