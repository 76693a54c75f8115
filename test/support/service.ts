import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import supertest from 'supertest';
import { type ConfigInput, parseConfig } from '../../src/app/config.ts';
import type { Parts } from '../../src/app/open-services.ts';
import { runServer } from '../../src/cli/serve.ts';

export function scratchFolder() {
  return mkdtemp(path.join(tmpdir(), 'varve-test-'));
}

export function removeFolder(folder: string) {
  return rm(folder, { recursive: true, force: true, maxRetries: 3 });
}

/** The whole service in this process, on the embedded store unless given another. `stop` removes a folder that it made. */
export async function startTestService(
  options: Parts & { config?: ConfigInput; dataDir?: string; jobs?: boolean } = {},
) {
  const { config, dataDir = await scratchFolder(), ...parts } = options;
  const cleanUp = async () => void (options.dataDir || (await removeFolder(dataDir)));
  try {
    const server = await runServer(parseConfig({ logLevel: 'error', port: 0, data: dataDir, ...config }), parts);
    const { url, services } = server;
    return { url, services, dataDir, request: supertest(url), stop: () => server.stop().finally(cleanUp) };
  } catch (error) {
    await cleanUp();
    throw error;
  }
}

export type TestService = Awaited<ReturnType<typeof startTestService>>;
