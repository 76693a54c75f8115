import type { VNode } from 'preact';
import { useLayoutEffect, useMemo, useRef } from 'preact/hooks';
import uPlot from 'uplot';
import { Store, useStore } from '../store.ts';
import { colorOf, theme } from '../theme.ts';
import type { Answer } from './answer.ts';
import { axesOf } from './axes.ts';
import { drawCandles } from './candles.ts';
import { columnOf, lonePlaces, PARTS, plotData } from './plot-data.ts';
import { type Hover, Tooltip } from './tooltip.tsx';
import { showLast, showRange } from './view.ts';

/** A shorter drag is a slip of the hand. */
const MIN_DRAG_PX = 4;

interface Props {
  readonly answer: Answer;
  readonly width: number;
  readonly height: number;
}

function seriesOf({ chart, isCandles }: Answer): uPlot.Series[] {
  const unseen = { width: 0, points: { show: false } };
  return chart.lines.flatMap(({ color }) =>
    PARTS.map((part): uPlot.Series => {
      if (isCandles) return { ...unseen, paths: () => null };
      if (part !== 'value') return unseen;
      const filter: uPlot.Series.Points.Filter = (plot, n, areShown) => (areShown ? null : lonePlaces(plot.data[n]!));
      return { stroke: colorOf(color), width: 1.5, points: { size: 5, space: 12, fill: colorOf(color), filter } };
    }),
  );
}

function zoomToSelection(plot: uPlot): void {
  const { left, width } = plot.select;
  plot.setSelect({ left: 0, top: 0, width: 0, height: 0 }, false);
  if (width >= MIN_DRAG_PX) showRange({ start: plot.posToVal(left, 'x'), end: plot.posToVal(left + width, 'x') });
}

/** uPlot itself follows only a mouse. */
function dragByTouch(plot: uPlot): void {
  const { over } = plot;
  let from = 0;
  const on = (type: `pointer${'down' | 'move' | 'up' | 'cancel'}`, handle: (x: number) => void): void =>
    over.addEventListener(type, (event) => {
      if (event.pointerType === 'touch') handle(Math.max(0, Math.min(over.clientWidth, event.offsetX)));
    });
  const select = (to: number): void =>
    plot.setSelect({ left: Math.min(from, to), width: Math.abs(to - from), top: 0, height: over.clientHeight }, false);
  on('pointerdown', (x) => (from = x));
  on('pointermove', select);
  on('pointercancel', () => select(from));
  on('pointerup', () => zoomToSelection(plot));
}

function hoverOf(plot: uPlot, { chart, isCandles }: Answer): Hover | undefined {
  const { data, bbox } = plot;
  const { idx: nearest, left = 0 } = plot.cursor;
  if (nearest == null) return undefined;
  // A candle fills its bucket, whose start may not be the nearest.
  const idx = isCandles && nearest > 0 && data[0][nearest]! > plot.posToVal(left, 'x') ? nearest - 1 : nearest;
  const cells = chart.lines.map((_, line) => PARTS.map((part) => data[columnOf(line, part)]![idx]));
  return { time: data[0][idx]!, leftPx: left + bbox.left / uPlot.pxRatio, cells };
}

function createPlot(target: HTMLElement, props: () => Props, hover: Store<Hover | undefined>): uPlot {
  const { answer, width, height } = props();
  const { lines } = answer.chart;
  const options: uPlot.Options = {
    width,
    height,
    padding: [10, 18, 0, 0],
    legend: { show: false },
    scales: { x: { time: false, range: () => [props().answer.range.start, props().answer.range.end] } },
    axes: axesOf(() => props().answer.zone),
    series: [{}, ...seriesOf(answer)],
    bands: lines.map(({ color }, line) => ({
      series: [columnOf(line, 'max'), columnOf(line, 'min')],
      fill: `${colorOf(color)}${lines.length > 1 ? '22' : '33'}`,
    })),
    cursor: {
      y: false,
      drag: { x: true, y: false, setScale: false },
      points: { size: (plot, n) => (plot.series[n]!.width ? 8 : 0) },
      bind: { dblclick: () => () => (showLast(undefined), null) },
    },
    hooks: {
      setSelect: [zoomToSelection],
      setCursor: [(plot) => hover.set(hoverOf(plot, props().answer))],
      // The strip of levels lines up with the plotting area.
      setSize: [({ over }) => target.parentElement!.style.setProperty('--axis-width', over.style.left)],
      draw: answer.isCandles ? [(plot) => drawCandles(plot, props().answer)] : [],
    },
  };
  const plot = new uPlot(options, undefined, target);
  dragByTouch(plot);
  return plot;
}

export function Plot(props: Props): VNode {
  const { answer, width, height } = props;
  const target = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot>(null);
  const hover = useMemo(() => new Store<Hover | undefined>(undefined), []);
  const latest = useRef(props);
  latest.current = props;
  // New data goes into the same plot, so that a live update does not end a drag.
  const look = JSON.stringify([useStore(theme), answer.isCandles, answer.chart.lines, width, height]);
  useLayoutEffect(() => {
    const created = (plot.current = createPlot(target.current!, () => latest.current, hover));
    return () => created.destroy();
  }, [look]);
  useLayoutEffect(() => plot.current!.setData(plotData(answer)), [look, answer]);
  const label = `A chart of ${answer.chart.field}. The table view has the same values.`;
  return (
    <>
      <div class="plot" ref={target} role="img" aria-label={label} />
      <Tooltip answer={answer} width={width} hover={hover} />
    </>
  );
}
