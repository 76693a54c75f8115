import type { VNode } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { address, linkTo } from '../address.ts';
import type { Database } from '../api/types.ts';
import { formatPairs } from '../format.ts';

import { useStore } from '../store.ts';
import { Loaded, Notice } from '../ui/feedback.tsx';
import { Empty } from '../ui/layout.tsx';
import { useLoad } from '../use-load.ts';
import { ChartCard } from './chart-card.tsx';
import { findCharts, type Found } from './charts.ts';
import { SeriesPicker } from './series-picker.tsx';
import { Toolbar } from './toolbar.tsx';
import { rangeOf, showTraces, traceId, type View, viewOf } from './view.ts';

/** A card's padding and border, on both sides. */
const CARD_EDGES_PX = 34;

function Charts({ view, found, width }: { view: View; found: Found; width: number }): VNode {
  const { charts, missing, extent } = found;
  const height = charts.length === 1 && width > 600 ? 400 : 230;
  return (
    <>
      {charts.length > 0 && <Toolbar view={view} range={rangeOf(view, extent)} />}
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
        <ChartCard key={traceId({ ...chart, tags: {} })} {...{ chart, view, extent, width, height }} />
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
    (signal) => findCharts(view, signal),
    [view.traces, (view.fixed ?? view.last) ? 'part' : 'all'],
    view.refreshMs,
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
