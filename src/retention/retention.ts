import type { Logger } from 'pino';
import { z } from 'zod';
import type { Engine } from '../engine/engine.ts';

/** This part's keys of the configuration file. */
export const retentionConfig = z.object({});

export class Retention {
  constructor(
    readonly engine: Engine,
    readonly config: z.infer<typeof retentionConfig> & { dataDir: string },
    readonly log: Logger,
  ) {}
  start(): void {}
  async stop(): Promise<void> {}

  status(): unknown {
    return {};
  }
}
