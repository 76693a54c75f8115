import type uPlot from 'uplot';
import { formatTime, type Step, stepFor, ticksOf } from '../steps.ts';
import { colorOf } from '../theme.ts';

/** Wide enough for most values, so that the time axes of several charts line up. */
const VALUE_AXIS_PX = 56;
const PIXELS_PER_TICK = 64;
/** Enough for the weeks of a month, even on a phone. */
const MIN_TICK_ROOM = 4.5;

/** Each tick's text, and beneath it what changes more rarely. */
const TICK_PATTERNS: Readonly<Record<Step['unit'], readonly [string, string]>> = {
  microsecond: [':ss.SSS', 'd MMM HH:mm'],
  millisecond: [':ss.SSS', 'd MMM HH:mm'],
  second: ['HH:mm:ss', 'd MMM yyyy'],
  minute: ['HH:mm', 'd MMM yyyy'],
  hour: ['HH:mm', 'd MMM'],
  day: ['d MMM', 'yyyy'],
  week: ['d MMM', 'yyyy'],
  month: ['MMM', 'yyyy'],
  year: ['yyyy', ''],
};

const plain = new Intl.NumberFormat('en', { maximumSignificantDigits: 12 });
const compact = new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 12 });
const scientific = new Intl.NumberFormat('en', { notation: 'scientific', maximumSignificantDigits: 12 });

/** The first notation in which all the values fit beside the chart. */
function valueTexts(values: number[]): string[] {
  const written = [plain, compact, scientific].map((notation) => values.map((value) => notation.format(value + 0)));
  return written.find((texts) => texts.every(({ length }) => length <= 7)) ?? written[0]!;
}

export function axesOf(zone: () => string): uPlot.Axis[] {
  const look = {
    stroke: colorOf('muted'),
    font: `12px ${getComputedStyle(document.body).fontFamily}`,
    grid: { stroke: colorOf('grid'), width: 1 },
    ticks: { show: false },
  };
  let step: Step;
  const time: uPlot.Axis = {
    ...look,
    size: 42,
    gap: 8,
    splits(plot, _axis, start, end) {
      step = stepFor({ start, end }, Math.max(MIN_TICK_ROOM, plot.bbox.width / devicePixelRatio / PIXELS_PER_TICK));
      return ticksOf({ start, end }, step, zone());
    },
    values(_plot, ticks) {
      const [own, beneath] = TICK_PATTERNS[step.unit].map((text) => ticks.map((at) => formatTime(at, zone(), text)));
      return own!.map((text, n) => (beneath![n] === beneath![n - 1] ? text : `${text}\n${beneath![n]}`));
    },
  };
  const value: uPlot.Axis = {
    ...look,
    gap: 8,
    space: 40,
    size: (_plot, texts) => Math.max(VALUE_AXIS_PX, ...(texts ?? []).map(({ length }) => 7 * length + 6)),
    values: (_plot, values) => valueTexts(values),
  };
  return [time, value];
}
