import type { VNode } from 'preact';
import { linkTo } from '../address.ts';
import type { Place, Worker } from '../api/types.ts';
import { countOf, formatLag, formatRate } from '../format.ts';
import { type Edge, layOut, type Node, NODE_WIDTH, placeId } from './layout.ts';

export const KIND_NAMES: Readonly<Record<Worker['kind'], string>> = { poller: 'Poller', mqtt: 'MQTT', flow: 'Flow' };

export function State({ state }: Pick<Worker, 'state'>): VNode {
  return <span class={`badge ${state === 'running' ? 'good' : state === 'failing' ? 'bad' : ''}`}>{state}</span>;
}

function Box({ node: { worker, place, x, y, height } }: { node: Node }): VNode {
  const style = { left: `${x}px`, top: `${y}px`, width: `${NODE_WIDTH}px`, height: `${height}px` };
  if (place) {
    const link = linkTo('explore', { db: place.database, search: place.measurement });
    return (
      <a class="node place" style={style} href={link} title={`Explore ${place.measurement}`}>
        <span class="muted">{place.database} /</span> {place.measurement}
      </a>
    );
  }
  const { name, kind, origin, state, errors, lagSeconds, lastError } = worker!;
  return (
    <div class={state === 'failing' ? 'node worker failing' : 'node worker'} style={style} title={lastError?.message}>
      <div class="row spread">
        <b title={name}>{name}</b>
        <State state={state} />
      </div>
      <small>{[KIND_NAMES[kind], origin].filter(Boolean).join(' · ')}</small>
      <small>
        <span class={errors > 0 ? 'bad' : ''}>{countOf(errors, 'error')}</span> · lag {formatLag(lagSeconds)}
      </small>
    </div>
  );
}

function endsOf({ from, to }: Edge): [x1: number, y1: number, x2: number, y2: number] {
  return [from.x + NODE_WIDTH / 2, from.y + from.height, to.x + NODE_WIDTH / 2, to.y];
}

interface Props {
  readonly workers: readonly Worker[];
  readonly watched?: Place;
  readonly onWatch: (place: Place) => void;
}

export function Graph({ workers, watched, onWatch }: Props): VNode {
  const { nodes, edges, width, height } = layOut(workers);
  const isWatched = ({ place }: Edge): boolean => watched !== undefined && placeId(watched) === placeId(place);
  return (
    <div class="scroller">
      <div class="graph" style={{ width: `${width}px`, height: `${height}px` }}>
        <svg width={width} height={height} aria-hidden="true">
          {edges.map((edge) => {
            const [x1, y1, x2, y2] = endsOf(edge);
            const middle = (y1 + y2) / 2;
            const line = `M${x1} ${y1}C${x1} ${middle} ${x2} ${middle} ${x2} ${y2 - 6}v5m-4-5 4 5 4-5`;
            return (
              <g class={isWatched(edge) ? 'edge watched' : 'edge'} onClick={() => onWatch(edge.place)}>
                <path class="reach" d={line} />
                <path d={line} />
              </g>
            );
          })}
        </svg>
        {nodes.map((node) => (
          <Box node={node} />
        ))}
        {edges.map((edge) => {
          const { worker, place, isInput } = edge;
          const [x1, y1, x2, y2] = endsOf(edge);
          const ends = isInput ? [place.measurement, worker.name] : [worker.name, place.measurement];
          const rate = formatRate(isInput ? worker.inPerSecond : worker.outPerSecond);
          // A worker counts all its inputs together, and all its outputs.
          const isShared = (isInput ? worker.inputs : worker.outputs).length > 1;
          return (
            <button
              class="rate"
              style={{ left: `${(x1 + x2) / 2}px`, top: `${(y1 + y2) / 2 - 2}px` }}
              aria-label={`Watch ${ends.join(' to ')}`}
              aria-pressed={isWatched(edge)}
              onClick={() => onWatch(place)}
            >
              {isShared ? `of ${rate}` : rate}
            </button>
          );
        })}
      </div>
    </div>
  );
}
