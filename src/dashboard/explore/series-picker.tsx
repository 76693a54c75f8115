import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { changeParams } from '../address.ts';
import { api } from '../api/request.ts';
import type { Database, Series, SeriesList } from '../api/types.ts';
import { formatCount, formatPairs } from '../format.ts';
import { TextField } from '../ui/controls.tsx';
import { Loaded } from '../ui/feedback.tsx';
import { useLoad } from '../use-load.ts';
import { labelOf } from './charts.ts';
import { showTraces, type Trace, traceId } from './view.ts';

const PAGE_SERIES = 50;

function SeriesItem({ series, traces }: { series: Series; traces: readonly Trace[] }): VNode {
  const { measurement, tags, fields } = series;
  const { name, ...attributes } = series.attributes;
  const more = formatPairs({ ...(labelOf(series) === name && tags), ...attributes });
  return (
    <li aria-label={series.key}>
      {Object.keys(tags).length > 0 && <div class="name">{labelOf(series)}</div>}
      {more && <small title={more}>{more}</small>}
      <div class="chips">
        {fields.map((field) => {
          const trace = { measurement, field, tags };
          const others = traces.filter((other) => traceId(other) !== traceId(trace));
          const isShown = others.length < traces.length;
          return (
            <button aria-pressed={isShown} onClick={() => showTraces(isShown ? others : [...others, trace])}>
              {field}
            </button>
          );
        })}
      </div>
    </li>
  );
}

export function SeriesPicker(props: { db: Database; search: string; traces: readonly Trace[] }): VNode {
  const { db, search, traces } = props;
  const [limit, setLimit] = useState(PAGE_SERIES);
  const list = useLoad(
    (signal) => api<SeriesList>('GET', 'series', { query: { db: db.name, search, limit: `${limit}` }, signal }),
    [db, search, limit],
  );
  // A newcomer sees a chart at once. Whoever removes the last line is left alone.
  const [hasCharted, setCharted] = useState(false);
  useEffect(() => {
    const first = list.data?.series[0];
    if (hasCharted || !first) return;
    setCharted(true);
    const field = first.fields.find((name) => first.types[name] !== 'string') ?? first.fields[0];
    if (traces.length === 0 && field !== undefined) showTraces([{ ...first, field }], { replace: true });
  }, [list.data]);

  return (
    <aside class="card picker" aria-label="Series">
      <TextField
        label="Search series"
        type="search"
        placeholder="Measurement, tag or device"
        value={search}
        onChange={(text) => changeParams({ search: text || undefined }, { replace: true })}
      />
      <div class="list">
        <Loaded from={list}>
          {({ series, total }) => (
            <>
              {[...Map.groupBy(series, ({ measurement }) => measurement)].map(([measurement, group]) => (
                <div key={measurement}>
                  <h3>{measurement}</h3>
                  <ul>
                    {group.map((one) => (
                      <SeriesItem key={one.key} series={one} traces={traces} />
                    ))}
                  </ul>
                </div>
              ))}
              {total === 0 && <p class="muted">{search ? 'No series matches.' : 'There are no series yet.'}</p>}
              {total > series.length && (
                <button class="quiet" onClick={() => setLimit(2 * limit)}>
                  Show more of {formatCount(total)}
                </button>
              )}
            </>
          )}
        </Loaded>
      </div>
    </aside>
  );
}
