import path from 'node:path';
import type { Logger } from 'pino';
import { Engine } from '../engine/engine.ts';
import { Flows } from '../flows/flows.ts';
import { Retention } from '../retention/retention.ts';
import { Sources } from '../sources/sources.ts';
import { openStore } from '../store/open.ts';
import type { Config } from './config.ts';
import { createLog } from './log.ts';
import type { Services } from './services.ts';

/** Stand-ins for parts that would otherwise be built from the configuration. */
export type Parts = Partial<Pick<Parameters<typeof Engine.open>[0], 'store' | 'clock' | 'views' | 'tuning'>> & {
  readonly log?: Logger;
};

/** Worker threads cannot load TypeScript. */
const IS_COMPILED = import.meta.url.endsWith('.js');

/** Opens the store and builds the parts on it. No background job runs until `startJobs`. */
export async function openServices(config: Config, parts: Parts = {}): Promise<Services> {
  const { log = createLog(config.logLevel), ...engineParts } = parts;
  const dataDir = path.resolve(config.data);
  const store = parts.store ?? (await openStore({ url: config.store, dataDir }));
  const engine = await Engine.open({
    ...engineParts,
    store,
    logDirectory: parts.store || store.shared ? undefined : path.join(dataDir, 'log'),
    viewsDirectory: config.views,
    foldInWorker: IS_COMPILED,
    logger: log,
  }).catch(async (error: unknown) => {
    await store.close();
    throw error;
  });
  try {
    const retention = new Retention(engine, { ...config, dataDir }, log);
    const flows = new Flows(engine, log, async (text) =>
      (await import('../influxql/continuous.ts')).continuousRecipe(text),
    );
    return { config, log, engine, retention, flows, sources: new Sources(engine, config, log) };
  } catch (error) {
    await engine.close();
    throw error;
  }
}

export function startJobs({ retention, flows, sources }: Services): void {
  flows.start();
  retention.start();
  sources.start();
}

export async function closeServices({ engine, retention, flows, sources }: Services): Promise<void> {
  try {
    await Promise.all([sources.stop(), retention.stop(), flows.stop()]);
  } finally {
    await engine.close();
  }
}
