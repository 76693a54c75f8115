import type { VNode } from 'preact';
import { useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import { address, linkTo } from '../address.ts';
import type { Database } from '../api/types.ts';
import { formatPairs } from '../format.ts';
import type { Range } from '../steps.ts';
import { useStore } from '../store.ts';
import { Loaded, Notice } from '../ui/feedback.tsx';
import { Empty } from '../ui/layout.tsx';
import { useLoad } from '../use-load.ts';
import { ChartCard } from './chart-card.tsx';
import { findCharts, type Found } from './charts.ts';
import { SeriesPicker } from './series-picker.tsx';
import { Toolbar } from './toolbar.tsx';
import { showTraces, traceId, type View, viewOf } from './view.ts';

/** Asking again costs the same however fast points arrive, which a stream of them would not. */
const LIVE_EVERY_MS = 1000;
const HOUR_MS = 3_600_000;
/** A card's padding and border, on both sides. */
const CARD_EDGES_PX = 34;

function rangeOf({ fixed, last }: View, extent: Range | undefined, now: number): Range {
  return fixed ?? (last || !extent ? { start: Math.floor(now - (last?.ms ?? HOUR_MS)), end: now } : extent);
}

function Charts({ view, found, width }: { view: View; found: Found & { at: number }; width: number }): VNode {
  const { charts, missing, extent, at } = found;
  const now = useMemo(Date.now, [at, view.last?.text]);
  const range = rangeOf(view, extent, now);
  const height = charts.length === 1 && width > 600 ? 400 : 230;
  return (
    <>
      {charts.length > 0 && <Toolbar view={view} range={range} />}
      {missing.map((trace) => (
        <Notice tone="warn">
          <span>
            There is no {trace.field} of {trace.measurement} {formatPairs(trace.tags)} in this database.
          </span>
          <button onClick={() => showTraces(view.traces.filter((other) => traceId(other) !== traceId(trace)))}>
            Remove
          </button>
        </Notice>
      ))}
      {charts.map((chart) => (
        <ChartCard key={traceId({ ...chart, tags: {} })} round={at} {...{ chart, view, range, width, height }} />
      ))}
      {charts.length > 0 ? (
        !view.isTable && <p class="muted tip">Drag across a chart to zoom in. Double-click to see everything.</p>
      ) : (
        <Empty title="Choose a field to chart it">
          <p>Several series of one field share a chart.</p>
        </Empty>
      )}
    </>
  );
}

export function ExplorePage({ db }: { db: Database }): VNode {
  const { params } = useStore(address);
  const view = viewOf(db, params);
  const column = useRef<HTMLDivElement>(null);
  const [width, setWidth] = useState(0);
  useLayoutEffect(() => {
    const element = column.current!;
    const observer = new ResizeObserver(() => setWidth(element.clientWidth - CARD_EDGES_PX));
    observer.observe(element);
    return () => observer.disconnect();
  }, []);
  const found = useLoad(
    async (signal) => ({ ...(await findCharts(view, signal)), at: Date.now() }),
    [view.traces, (view.fixed ?? view.last) ? 'part' : 'all'],
    view.isLive ? LIVE_EVERY_MS : undefined,
  );
  return (
    <div class="explore">
      <h1 class="unseen">Explore</h1>
      <SeriesPicker db={db} search={params.get('search') ?? ''} traces={view.traces} />
      <div class="stack" ref={column}>
        {db.series === 0 ? (
          <Empty title="This database is empty">
            <a class="button primary" href={linkTo('start', { db: db.name })}>
              Add data
            </a>
          </Empty>
        ) : (
          <Loaded from={found}>{(data) => width > 0 && <Charts view={view} found={data} width={width} />}</Loaded>
        )}
      </div>
    </div>
  );
}
