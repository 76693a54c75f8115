import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { linesOf, send } from '../api/request.ts';
import type { Place, Point } from '../api/types.ts';
import { type Choice, Segments } from '../ui/controls.tsx';
import { Failure, Spinner } from '../ui/feedback.tsx';
import { IconButton } from '../ui/icon.tsx';
import { Card } from '../ui/layout.tsx';
import { PointsTable } from '../ui/table.tsx';

const KEPT_EVENTS = 50;
const DRAW_EVERY_MS = 200;
const RETRY_MS = 3000;
const DATA = 'data: ';
const SHAPES: Choice[] = Object.entries({ table: 'Table', json: 'JSON' });

interface Feed {
  /** Newest first. */
  readonly points: readonly Point[];
  readonly isListening: boolean;
  readonly error?: Error;
}

/** Read with fetch, since an EventSource cannot send a token. Only what is drawn is parsed, so any rate will do. */
function useFeed({ database, measurement }: Place, isPaused: boolean): Feed {
  const [feed, setFeed] = useState<Feed>({ points: [], isListening: false });
  useEffect(() => {
    if (isPaused) return;
    const controller = new AbortController();
    const { signal } = controller;
    let fresh: string[] = [];
    const listen = async (): Promise<void> => {
      const response = await send('GET', 'api/v1/stream', { query: { db: database, measurement }, signal });
      setFeed(({ points }) => ({ points, isListening: true }));
      for await (const lines of linesOf(response)) {
        fresh = [...fresh, ...lines.filter((line) => line.startsWith(DATA))].slice(-KEPT_EVENTS);
      }
      throw new Error('The stream has ended.');
    };
    const keepListening = (): void => {
      listen().catch((error: Error) => {
        if (signal.aborted) return;
        setFeed(({ points }) => ({ points, isListening: false, error }));
        setTimeout(keepListening, RETRY_MS);
      });
    };
    keepListening();
    const timer = setInterval(() => {
      const added = fresh.splice(0).map((line) => JSON.parse(line.slice(DATA.length)) as Point);
      if (added.length === 0) return;
      setFeed((before) => ({ ...before, points: [...added.toReversed(), ...before.points].slice(0, KEPT_EVENTS) }));
    }, DRAW_EVERY_MS);
    return () => {
      controller.abort();
      clearInterval(timer);
    };
  }, [database, measurement, isPaused]);
  return feed;
}

export function Events({ place, onClose }: { place: Place; onClose: () => void }): VNode {
  const [shape, setShape] = useState('table');
  const [isPaused, setPaused] = useState(false);
  const { points, isListening, error } = useFeed(place, isPaused);
  const actions = (
    <>
      <Segments label="Shape" choices={SHAPES} value={shape} onChange={setShape} />
      <button onClick={() => setPaused(!isPaused)}>{isPaused ? 'Resume' : 'Pause'}</button>
      <IconButton icon="close" label="Stop watching" onClick={onClose} />
    </>
  );
  return (
    <Card title={`Live events of ${place.measurement}`} actions={actions}>
      <Failure error={error} />
      {points.length === 0 ? (
        !error && !isPaused && <Spinner text={isListening ? 'Waiting for the next point…' : 'Connecting…'} />
      ) : shape === 'table' ? (
        <PointsTable label="Events" points={points} />
      ) : (
        <pre class="scroller" tabIndex={0}>
          {JSON.stringify(points, null, 2)}
        </pre>
      )}
    </Card>
  );
}
