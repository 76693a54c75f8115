import type { VNode } from 'preact';
import { useRef } from 'preact/hooks';
import { address, changeParams } from '../address.ts';
import { curlCommand } from '../api/curl.ts';
import { api, loadStatus } from '../api/request.ts';
import type { Place, Worker } from '../api/types.ts';
import { formatAgo, formatCount, formatLag, formatRate } from '../format.ts';
import { useStore } from '../store.ts';
import { Code } from '../ui/code.tsx';
import { Loaded, Notice } from '../ui/feedback.tsx';
import { Card, Empty, Figures, PageHead, reveal } from '../ui/layout.tsx';
import { type Column, Table } from '../ui/table.tsx';
import { useLoad } from '../use-load.ts';
import { Events } from './events.tsx';
import { Graph, KIND_NAMES, State } from './graph.tsx';
import { placeId } from './layout.ts';

const EVERY_MS = 2000;
/** The ingest rate is taken over this many readings of the counter. */
const READINGS = 6;

const EXAMPLE_FLOW = { query: { measurement: 'weather', aggregates: ['mean'], every: '1m' }, into: 'weather_1m' };

const COLUMNS: Column<Worker>[] = [
  { title: 'Name', cell: ({ name }) => <b>{name}</b> },
  { title: 'Kind', cell: ({ kind }) => KIND_NAMES[kind] },
  { title: 'Database', cell: ({ database }) => database },
  { title: 'State', cell: ({ state }) => <State state={state} /> },
  { title: 'Events in', isNumber: true, cell: ({ eventsIn }) => formatCount(eventsIn) },
  { title: 'Events out', isNumber: true, cell: ({ eventsOut }) => formatCount(eventsOut) },
  { title: 'Lag', isNumber: true, cell: ({ lagSeconds }) => formatLag(lagSeconds) },
  { title: 'Errors', isNumber: true, cell: ({ errors }) => formatCount(errors) },
  { title: 'Last error', cell: ({ lastError }) => lastError && `${formatAgo(lastError.at)}: ${lastError.message}` },
];

async function loadWorkers(signal: AbortSignal): Promise<Worker[]> {
  const [{ sources }, { flows }] = await Promise.all([
    api<{ sources: Worker[] }>('GET', 'sources', { signal }),
    api<{ flows: Worker[] }>('GET', 'flows', { signal }),
  ]);
  return [...sources, ...flows];
}

/** Points a second into the whole service, from whatever writer. */
function useIngestRate(): number | undefined {
  const readings = useRef<{ points: number; ms: number }[]>([]);
  const isAllowed = useRef(true);
  const load = async (signal: AbortSignal): Promise<number | undefined> => {
    const status = isAllowed.current ? await loadStatus(signal) : undefined;
    isAllowed.current = status !== undefined;
    if (!status) return undefined;
    const last = { points: status.engine.pointsWritten, ms: performance.now() };
    // The counter falls when the service restarts.
    readings.current = [...readings.current.filter(({ points }) => points <= last.points), last].slice(-READINGS);
    const first = readings.current[0]!;
    return first === last ? undefined : (1000 * (last.points - first.points)) / (last.ms - first.ms);
  };
  return useLoad(load, [], EVERY_MS).data;
}

function Totals({ workers }: { workers: readonly Worker[] }): VNode {
  const rate = useIngestRate();
  const flows = workers.filter(({ kind }) => kind === 'flow');
  return (
    <div class="card">
      <Figures
        items={[
          ['Points written', rate === undefined ? '–' : formatRate(rate)],
          ['Sources', formatCount(workers.length - flows.length)],
          ['Flows', formatCount(flows.length)],
          ['Errors', formatCount(workers.reduce((sum, { errors }) => sum + errors, 0))],
          ['Longest lag', formatLag(Math.max(0, ...workers.map(({ lagSeconds }) => lagSeconds)))],
        ]}
      />
    </div>
  );
}

function Watch({ workers }: { workers: readonly Worker[] }): VNode {
  const { params } = useStore(address);
  const watched = workers
    .flatMap(({ inputs, outputs }) => [...inputs, ...outputs])
    .find((place) => placeId(place) === params.get('watch'));
  const watch = (place?: Place): void => changeParams({ watch: place && placeId(place) });
  return (
    <div class={watched ? 'watching' : ''}>
      <Card title="Graph" actions={!watched && <span class="muted">Choose an edge to watch its events</span>}>
        <Graph workers={workers} watched={watched} onWatch={watch} />
      </Card>
      {watched && (
        <div class="events" key={placeId(watched)} ref={reveal}>
          <Events place={watched} onClose={() => watch()} />
        </div>
      )}
    </div>
  );
}

export function FlowsPage({ db }: { db?: string }): VNode {
  const loading = useLoad(loadWorkers, [], EVERY_MS);
  return (
    <div class="page wide stack">
      <PageHead title="Sources and flows" text="Where points come from, and what is made of them, in all databases." />
      <Loaded from={loading}>
        {(workers) => (
          <>
            <Totals workers={workers} />
            {workers.map(
              ({ name, state, lastError }) =>
                state === 'failing' && (
                  <Notice tone="bad">
                    <span>
                      <b>{name}</b> is failing. {lastError?.message}
                    </span>
                  </Notice>
                ),
            )}
            {workers.length === 0 ? (
              <Empty title="No sources or flows yet">
                <p>
                  Pollers and MQTT sources are named in the configuration file. A flow keeps a query's answer written
                  into another measurement:
                </p>
                <Code text={curlCommand('PUT', 'api/v1/flows/minutes', { db, ...EXAMPLE_FLOW })} />
              </Empty>
            ) : (
              <>
                <Watch workers={workers} />
                <Card title="Since the service started">
                  <Table label="Sources and flows" columns={COLUMNS} rows={workers} />
                </Card>
              </>
            )}
          </>
        )}
      </Loaded>
    </div>
  );
}
