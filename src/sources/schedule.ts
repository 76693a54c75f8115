import type { ScheduledTask } from 'node-cron';
import { type Clock, floorTo, MINUTE, MS, SECOND } from '../time/units.ts';
import type { Zone } from '../time/zone.ts';
import { loadCron } from './libraries.ts';

/**
 * A cron expression on a zone's wall clock. node-cron reads and matches it, but does not keep the time: its own timer
 * sleeps through the repeated hour in autumn, drops a run that spring skips, and stalls when the clock is set back.
 */
export class Schedule {
  /** Never started. It is in UTC and is shown wall-clock readings. */
  private readonly matcher: ScheduledTask;
  private readonly seconds: ReadonlySet<number>;
  /** "Every so often", as opposed to "at these times of day". */
  private readonly isInterval: boolean;
  private timer: NodeJS.Timeout | undefined;

  constructor(expression: string) {
    const cron = loadCron();
    const { second, minute, hour } = cron.parse(expression);
    this.matcher = cron.createTask(expression, () => {}, { timezone: 'UTC' });
    this.seconds = new Set(second);
    this.isInterval = second.length > 1 || minute.length > 1 || hour.length === 24;
  }

  /** An interval keeps its pace through a clock change. A time of day comes once, right after the change if skipped. */
  isDue(second: number, zone: Zone): boolean {
    if (!this.seconds.has((second / SECOND) % 60)) return false;
    const wall = second + zone.offsetAt(second);
    if (this.isInterval) return this.matches(wall);
    if (zone.firstTimeFrom(wall) < second) return false;
    const wallBefore = second - MINUTE + zone.offsetAt(second - MINUTE);
    for (let passed = wall; passed > wallBefore; passed -= MINUTE) if (this.matches(passed)) return true;
    return false;
  }

  /** Runs that fall due while the process is busy become one run, up to a minute late. */
  start(clock: Clock, zone: () => Zone, run: () => void): void {
    let checked = floorTo(clock(), SECOND);
    const tick = (): void => {
      const now = floorTo(clock(), SECOND);
      let isDue = false;
      for (let second = now; second > Math.max(checked, now - MINUTE) && !isDue; second -= SECOND) {
        isDue = this.isDue(second, zone());
      }
      checked = now;
      this.timer = setTimeout(tick, (now + SECOND - clock()) / MS);
      if (isDue) run();
    };
    tick();
  }

  async stop(): Promise<void> {
    clearTimeout(this.timer);
    await this.matcher.destroy();
  }

  private matches(wall: number): boolean {
    return this.matcher.match(new Date(wall / MS));
  }
}
