import type { Transform } from '../plan/calls.ts';
import { isNull, type Rows } from '../table.ts';

/** Takes the next value of a series and gives the one to show at its time, or undefined for no row. */
type Step = (time: number, value: number) => number | undefined;

/** Of several points at one time, as from pooled series, only the first counts. */
function betweenNeighbours(change: (difference: number, elapsed: number) => number, dropsFalls: boolean): Step {
  let [previousTime, previous] = [NaN, NaN];
  return (time, value) => {
    if (time === previousTime) return undefined;
    const [difference, elapsed] = [value - previous, Math.abs(time - previousTime)];
    [previousTime, previous] = [time, value];
    return Number.isNaN(elapsed) || (dropsFalls && difference < 0) ? undefined : change(difference, elapsed);
  };
}

function movingAverage(size: number): Step {
  const window: number[] = [];
  let [sum, count] = [0, 0];
  return (_, value) => {
    sum += value - (window[count % size] ?? 0);
    window[count++ % size] = value;
    // Starting afresh once a round keeps a huge value that has left the window from blurring all later sums.
    if (count % size === 0) sum = window.reduce((total, each) => total + each);
    return count < size ? undefined : sum / size;
  };
}

function stepOf({ name, parameter, evenBucket }: Transform): Step {
  if (name === 'moving_average') return movingAverage(parameter);
  if (name === 'cumulative_sum') {
    let sum = 0;
    return (_, value) => (sum += value);
  }
  const evened = (elapsed: number): number => (evenBucket ? Math.round(elapsed / evenBucket) * evenBucket : elapsed);
  if (name === 'elapsed') {
    const unitNanos = Math.round(parameter * 1000);
    let previousTime: number | undefined;
    return (time) => {
      const since = previousTime;
      previousTime = time;
      return since === undefined ? undefined : Math.trunc((evened(time - since) * 1000) / unitNanos) + 0;
    };
  }
  return betweenNeighbours(
    name.endsWith('derivative')
      ? (difference, elapsed) => difference / (evened(elapsed) / parameter)
      : (difference) => difference,
    name.startsWith('non_negative'),
  );
}

/** Applies transforms to one column of a series, skipping nulls. It remembers, so the series may come in pages. */
export function transformer(transforms: readonly Transform[], column: number): (rows: Rows) => Rows {
  const steps = transforms.map(stepOf);
  return (rows) => {
    const times = [];
    const values = [];
    for (let row = 0; row < rows.times.length; row++) {
      const time = rows.times[row]!;
      let value = rows.columns[column]![row] as number | undefined;
      if (isNull(value)) continue;
      for (let n = 0; n < steps.length && value !== undefined; n++) value = steps[n]!(time, value);
      if (value === undefined) continue;
      times.push(time);
      values.push(value);
    }
    return { times, columns: [values] };
  };
}
