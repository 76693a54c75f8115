import type { Logger } from 'pino';
import { z } from 'zod';
import type { Engine } from '../engine/engine.ts';

/** This part's keys of the configuration file. */
export const sourcesConfig = z.object({});

export class Sources {
  constructor(
    readonly engine: Engine,
    readonly config: z.infer<typeof sourcesConfig>,
    readonly log: Logger,
  ) {}
  start(): void {}
  async stop(): Promise<void> {}

  status(): unknown {
    return {};
  }
}
