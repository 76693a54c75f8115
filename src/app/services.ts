import type { Logger } from 'pino';
import type { Engine } from '../engine/engine.ts';
import type { Flows } from '../flows/flows.ts';
import type { Retention } from '../retention/retention.ts';
import type { Sources } from '../sources/sources.ts';
import type { Config } from './config.ts';

/** The running parts, as the front ends see them. */
export interface Services {
  readonly config: Config;
  readonly log: Logger;
  readonly engine: Engine;
  readonly retention: Retention;
  readonly flows: Flows;
  readonly sources: Sources;
}
