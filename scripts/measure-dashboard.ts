// Times zooms in Chromium over ten years of minute points, from the release of the mouse to the painted chart.
import { readFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import type { Page } from 'playwright-core';
import { drawnDetail, launchChromium, selectAcross } from '../test/support/browser.ts';
import { startVarve } from '../test/support/process.ts';
import { removeFolder, scratchFolder } from '../test/support/service.ts';

const START_SECONDS = Date.UTC(2015, 0) / 1000;
const POINTS = (Date.UTC(2025, 0) / 1000 - START_SECONDS) / 60;
const POINTS_PER_WRITE = 100_000;
/** Each dive goes to another part of the history, so that its documents are not yet cached. */
const DIVES = [0.05, 0.25, 0.45, 0.65, 0.8];
const ZOOM_SHARE = 0.15;
const ZOOMS_PER_DIVE = 6;

/** Runs in the page. A task that is queued in an animation frame runs once that frame is painted. */
const NEXT_REDRAW_MS = `new Promise((resolve) => addEventListener('mouseup', ({ timeStamp }) => {
  const chart = document.querySelector('.chart');
  new MutationObserver((_, observer) => {
    if (chart.ariaBusy !== 'false') return;
    observer.disconnect();
    requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - timeStamp)));
  }).observe(chart, { attributeFilter: ['aria-busy'] });
}, { once: true, capture: true }))`;

async function post(url: string, body?: string): Promise<void> {
  const response = await fetch(url, { method: 'POST', body });
  if (!response.ok) throw new Error(await response.text());
}

async function writeHistory(url: string): Promise<void> {
  let price = 100;
  for (let from = 0; from < POINTS; from += POINTS_PER_WRITE) {
    const lines = Array.from({ length: Math.min(POINTS_PER_WRITE, POINTS - from) }, (_, n) => {
      price *= 1 + (Math.random() - 0.5) / 1000;
      return `quote price=${price.toFixed(2)} ${START_SECONDS + 60 * (from + n)}`;
    });
    await post(`${url}/write?db=default&precision=s`, lines.join('\n'));
  }
  await post(`${url}/api/v1/flush`);
}

async function dive(page: Page, at: number): Promise<number[]> {
  await page.getByRole('button', { name: 'All', exact: true }).click();
  const times: number[] = [];
  for (let zoom = 0; zoom < ZOOMS_PER_DIVE; zoom++) {
    await drawnDetail(page);
    await selectAcross(page, at, at + ZOOM_SHARE);
    await page.evaluate(`void (window.redrawMs = ${NEXT_REDRAW_MS})`);
    await page.mouse.up();
    times.push(await page.evaluate<number>('window.redrawMs'));
    console.log(`${times.at(-1)!.toFixed(0).padStart(5)} ms  ${await drawnDetail(page)}`);
  }
  return times;
}

const folder = await scratchFolder();
const server = await startVarve(folder);
const browser = await launchChromium();
try {
  await writeHistory(server.url);
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
  await page.goto(server.url);
  const times: number[] = [];
  for (const at of DIVES) times.push(...(await dive(page, at)));
  times.sort((a, b) => a - b);
  const [median, slowest] = [times[times.length >> 1]!, times.at(-1)!].map(Math.round);
  console.log(`${times.length} zooms over ${POINTS} points: median ${median} ms, slowest ${slowest} ms`);
  console.log(`The script is ${gzipSync(readFileSync('dist/dashboard/app.js')).length} bytes gzipped`);
} finally {
  await browser.close();
  await server.stop();
  await removeFolder(folder);
}
