import type { Logger } from 'pino';
import { messageOf } from '../model/errors.ts';
import { formatTime } from '../time/format-time.ts';
import { type Clock, MINUTE, SECOND } from '../time/units.ts';
import { UTC } from '../time/zone.ts';

/** Long enough to show a steady rate for something that runs once a minute. */
const RATE_SECONDS = 60;

export interface Place {
  readonly database: string;
  readonly measurement: string;
}

interface Figures {
  /** Since this process started. */
  readonly eventsIn: number;
  readonly eventsOut: number;
  /** Over the last minute. */
  readonly inPerSecond: number;
  readonly outPerSecond: number;
  readonly errors: number;
  readonly lastError: { readonly at: string; readonly message: string } | null;
}

/** A poller, an MQTT source or a flow, as a node in the graph of what is flowing. */
export interface NodeStatus extends Figures {
  readonly name: string;
  readonly kind: 'poller' | 'mqtt' | 'flow';
  readonly database: string;
  /** The scheme, host and port of a feed or a broker. The rest of a URL may hold secrets. */
  readonly origin?: string;
  readonly inputs: readonly Place[];
  readonly outputs: readonly Place[];
  /** `standby` means that another instance owns it. */
  readonly state: 'running' | 'failing' | 'standby' | 'connecting' | 'backfilling';
  /** How long the oldest work that is due has been waiting. */
  readonly lagSeconds: number;
}

class Rate {
  total = 0;
  private readonly seconds = new Float64Array(RATE_SECONDS);
  private readonly counts = new Float64Array(RATE_SECONDS);
  private readonly startedAt: number;

  constructor(private readonly clock: Clock) {
    this.startedAt = clock();
  }

  add(count: number): void {
    const second = Math.floor(this.clock() / SECOND);
    const slot = second % RATE_SECONDS;
    if (this.seconds[slot] !== second) this.counts[slot] = 0;
    this.seconds[slot] = second;
    this.counts[slot]! += count;
    this.total += count;
  }

  perSecond(): number {
    const now = this.clock();
    const oldest = Math.floor(now / SECOND) - RATE_SECONDS;
    const recent = this.counts.reduce((sum, count, slot) => (this.seconds[slot]! > oldest ? sum + count : sum), 0);
    const span = Math.min(RATE_SECONDS, Math.max(1, (now - this.startedAt) / SECOND));
    return Math.round((recent / span) * 1000) / 1000;
  }
}

/** Counts what goes into and out of one node, and what goes wrong there. */
export class Meter {
  readonly in: Rate;
  readonly out: Rate;
  private errors = 0;
  private lastError: { at: number; message: string } | undefined;
  private loggedAt = -Infinity;

  constructor(
    private readonly clock: Clock,
    private readonly log: Logger,
  ) {
    this.in = new Rate(clock);
    this.out = new Rate(clock);
  }

  /** Only the message is kept: the error objects of HTTP and MQTT libraries carry URLs and credentials. */
  fail(error: unknown, count = 1): void {
    this.errors += count;
    this.lastError = { at: this.clock(), message: messageOf(error) };
    // A sensor that sends nonsense a thousand times a second must not fill the disk with log lines.
    if (Math.abs(this.lastError.at - this.loggedAt) < MINUTE) return;
    this.loggedAt = this.lastError.at;
    this.log.warn({ errors: this.errors }, this.lastError.message);
  }

  figures(): Figures {
    const { lastError } = this;
    return {
      eventsIn: this.in.total,
      eventsOut: this.out.total,
      inPerSecond: this.in.perSecond(),
      outPerSecond: this.out.perSecond(),
      errors: this.errors,
      lastError: lastError ? { at: formatTime(lastError.at, UTC), message: lastError.message } : null,
    };
  }

  /** For `lagSeconds`. */
  secondsSince(time: number | undefined): number {
    return time === undefined ? 0 : Math.max(0, this.clock() - time) / SECOND;
  }
}
