import { randomUUID } from 'node:crypto';
import type { Config } from '../app/config.ts';
import { type Flags, loadConfig } from '../app/load-config.ts';
import { closeServices, openServices, type Parts, startJobs } from '../app/open-services.ts';
import type { Services } from '../app/services.ts';
import { VERSION } from '../app/version.ts';
import { listen, listenAddress } from '../http/server.ts';
import { tuneV8 } from '../model/v8-tuning.ts';

export interface RunningServer {
  readonly url: string;
  readonly services: Services;
  /** Finishes the requests under way, stops the jobs and closes the store. May be called again. */
  stop(): Promise<void>;
}

/** Runs the service until it is stopped. `jobs` are the sources, flows and scheduled expiry. */
export async function runServer(config: Config, options: Parts & { jobs?: boolean } = {}): Promise<RunningServer> {
  const { jobs = true, ...parts } = options;
  const address = await listenAddress(config);
  const services = await openServices(config, parts);
  const listening = await listen(services, address).catch(async (error: unknown) => {
    await closeServices(services);
    throw error;
  });
  if (jobs) startJobs(services);
  let stopped: Promise<void> | undefined;
  return {
    url: listening.url,
    services,
    stop: () => (stopped ??= listening.close().then(() => closeServices(services))),
  };
}

/** Opens the data for one command: on a free loopback port, without jobs, and only to the holder of `token`. */
export async function startServer(flags: Flags): Promise<RunningServer & { token: string }> {
  tuneV8();
  const token = randomUUID();
  const config = await loadConfig({ logLevel: 'error', ...flags, host: '127.0.0.1', port: 0 });
  const server = await runServer(
    { ...config, tls: undefined, tokens: [{ token, scopes: ['admin'] }] },
    { jobs: false },
  );
  return { ...server, token };
}

/** Resolves at the first SIGTERM or SIGINT. A second one then ends the process at once, which loses nothing. */
export function stopSignal(): Promise<NodeJS.Signals> {
  return new Promise((resolve) => {
    const onSignal = (signal: NodeJS.Signals): void => {
      process.off('SIGTERM', onSignal).off('SIGINT', onSignal);
      resolve(signal);
    };
    process.on('SIGTERM', onSignal).on('SIGINT', onSignal);
  });
}

/** `varve serve`: resolves once the service has stopped. */
export async function serve(flags: Flags): Promise<void> {
  tuneV8();
  const signalled = stopSignal();
  const server = await runServer(await loadConfig(flags));
  const { log } = server.services;
  log.info({ url: server.url, version: VERSION }, `Varve is listening on ${server.url}`);
  log.info({ signal: await signalled }, 'Stopping');
  await server.stop();
  log.info('Stopped');
}
