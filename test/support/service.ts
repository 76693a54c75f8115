import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import supertest from 'supertest';
import { type ConfigInput, parseConfig } from '../../src/app/config.ts';
import type { Parts } from '../../src/app/open-services.ts';
import { runServer } from '../../src/cli/serve.ts';
import { WireServer } from './couchbase/server.ts';

export function scratchFolder() {
  return mkdtemp(path.join(tmpdir(), 'varve-test-'));
}

export function removeFolder(folder: string) {
  return rm(folder, { recursive: true, force: true, maxRetries: 3 });
}

/**
 * The whole service in this process. Unless given a store or a folder, it runs on the embedded store, or through the
 * Couchbase SDK with VARVE_TEST_STORE=couchbase. `stop` removes a folder that it made.
 */
export async function startTestService(
  options: Parts & { config?: ConfigInput; dataDir?: string; jobs?: boolean } = {},
) {
  const { config, dataDir = await scratchFolder(), ...parts } = options;
  const isAnyStoreGood = !options.dataDir && !options.store && !config?.store;
  const wire = isAnyStoreGood && process.env.VARVE_TEST_STORE === 'couchbase' ? await WireServer.start() : undefined;
  const cleanUp = async () => {
    await wire?.stop();
    if (!options.dataDir) await removeFolder(dataDir);
  };
  try {
    const server = await runServer(
      parseConfig({ logLevel: 'error', port: 0, data: dataDir, store: wire?.url(), ...config }),
      parts,
    );
    const { url, services } = server;
    return { url, services, dataDir, request: supertest(url), stop: () => server.stop().finally(cleanUp) };
  } catch (error) {
    await cleanUp();
    throw error;
  }
}

export type TestService = Awaited<ReturnType<typeof startTestService>>;
