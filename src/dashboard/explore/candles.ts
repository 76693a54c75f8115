import uPlot from 'uplot';
import { colorOf } from '../theme.ts';
import type { Answer } from './answer.ts';
import { columnOf, PARTS } from './plot-data.ts';

const MAX_BODY_PX = 24;

/** A rising candle is hollow. One series is also green and red; several keep their colors, side by side. */
export function drawCandles(plot: uPlot, { chart: { lines }, step }: Answer): void {
  const { ctx, bbox, data } = plot;
  const pen = Math.round(uPlot.pxRatio);
  const slot = (plot.valToPos(step!.ms, 'x', true) - plot.valToPos(0, 'x', true)) / lines.length;
  const half = Math.floor(Math.min(0.32 * slot, (MAX_BODY_PX * pen) / 2));
  const surface = colorOf('surface');
  ctx.save();
  ctx.beginPath();
  ctx.rect(bbox.left, bbox.top, bbox.width, bbox.height);
  ctx.clip();
  for (const [line, { color }] of lines.entries()) {
    const [up, down] = (lines.length === 1 ? ['good', 'bad'] : [color, color]).map(colorOf);
    for (let n = 0; n < data[0].length; n++) {
      const values = PARTS.map((part) => data[columnOf(line, part)]![n]);
      if (values.some((value) => value == null)) continue;
      const [close, low, high, open] = values.map((value) => Math.round(plot.valToPos(value!, 'y', true)));
      const x = Math.round(plot.valToPos(data[0][n]!, 'x', true) + (line + 0.5) * slot);
      const [top, height] = [Math.min(open!, close!), Math.abs(open! - close!) + pen];
      const isUp = values[0]! >= values[3]!;
      ctx.fillStyle = isUp ? up! : down!;
      ctx.fillRect(x, high!, pen, low! - high!);
      ctx.fillRect(x - half, top, 2 * half + pen, height);
      if (!isUp || half < pen || height <= 2 * pen) continue;
      ctx.fillStyle = surface;
      ctx.fillRect(x - half + pen, top + pen, 2 * half - pen, height - 2 * pen);
    }
  }
  ctx.restore();
}
