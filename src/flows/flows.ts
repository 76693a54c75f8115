import type { Logger } from 'pino';
import { z } from 'zod';
import type { Engine } from '../engine/engine.ts';

/** This part's keys of the configuration file. */
export const flowsConfig = z.object({});

export class Flows {
  constructor(
    readonly engine: Engine,
    readonly config: z.infer<typeof flowsConfig>,
    readonly log: Logger,
  ) {}
  start(): void {}
  async stop(): Promise<void> {}
  async settle(): Promise<void> {}
  status(): unknown {
    return {};
  }
}
