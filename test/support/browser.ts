import { execFileSync } from 'node:child_process';
import { chromium, type Page } from 'playwright-core';

export function launchChromium() {
  return chromium.launch({ executablePath: execFileSync('which', ['chromium'], { encoding: 'utf8' }).trim() });
}

/** Presses the mouse on the first chart and moves it, between two shares of its width. Releasing it zooms. */
export async function selectAcross(page: Page, from: number, to: number) {
  const { x, y, width, height } = (await page.locator('.u-over').first().boundingBox())!;
  await page.mouse.move(x + from * width, y + height / 2);
  await page.mouse.down();
  await page.mouse.move(x + to * width, y + height / 2, { steps: 2 });
}

/** Waits until the first chart shows the answer to the present address, and gives what it says of its detail. */
export async function drawnDetail(page: Page) {
  return (await page.locator('.chart[aria-busy=false] .detail').first().textContent())!;
}
