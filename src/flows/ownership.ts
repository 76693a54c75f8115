import type { Engine } from '../engine/engine.ts';

/** A third of a lease's life, so that one slow renewal does not lose it. */
const RENEW_MS = 5000;

/** Keeps asking for a lease, so that one instance does a job and another takes it over when that one dies. */
export class Ownership {
  isHeld = false;
  private timer: NodeJS.Timeout | undefined;
  private renewal: Promise<boolean> | undefined;

  constructor(
    private readonly engine: Pick<Engine, 'lease'>,
    private readonly name: string,
    private readonly onError: (error: unknown) => void,
  ) {}

  start(): void {
    this.timer = setInterval(() => void this.renew(), RENEW_MS).unref();
    void this.renew();
  }

  renew(): Promise<boolean> {
    return (this.renewal ??= this.ask().finally(() => (this.renewal = undefined)));
  }

  async stop(): Promise<void> {
    clearInterval(this.timer);
    await this.renewal;
  }

  private async ask(): Promise<boolean> {
    try {
      this.isHeld = await this.engine.lease(this.name);
    } catch (error) {
      this.isHeld = false;
      this.onError(error);
    }
    return this.isHeld;
  }
}
