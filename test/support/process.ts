import { type ChildProcess, spawn, type SpawnOptions } from 'node:child_process';
import { once } from 'node:events';
import net from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';

/** The built command. */
export const VARVE = fileURLToPath(new URL('../../dist/varve.js', import.meta.url));

const running = new Set<ChildProcess>();
process.on('exit', () => running.forEach((child) => child.kill('SIGKILL')));

export async function freePort() {
  const probe = net.createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = probe.address() as net.AddressInfo;
  await once(probe.close(), 'close');
  return port;
}

/** Repeats `check` until it does not throw, and gives its result. */
export async function eventually<T>(check: () => T | Promise<T>, timeoutMs = 30_000): Promise<T> {
  for (const deadline = Date.now() + timeoutMs; ; await sleep(25)) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}

/** Starts a program that ends with this process at the latest. `output` is both of its streams so far. */
export function startProcess(command: string, args: readonly string[], options: SpawnOptions = {}) {
  const child = spawn(command, args, { stdio: ['ignore', 'pipe', 'pipe'], ...options });
  running.add(child);
  let output = '';
  for (const stream of [child.stdout, child.stderr]) stream?.setEncoding('utf8').on('data', (text) => (output += text));
  child.on('error', (error) => (output += error.message));
  const exited = new Promise<number | null>((resolve) => child.on('close', resolve));
  void exited.then(() => running.delete(child));
  return {
    child,
    pid: child.pid!,
    /** The exit code; null after a signal that it did not handle. */
    exited,
    output: () => output,
    stop(signal: NodeJS.Signals = 'SIGTERM') {
      child.kill(signal);
      return exited;
    },
  };
}

/** Starts a server and waits until it accepts connections on `port`. */
export async function startListening(command: string, args: readonly string[], port: number, options?: SpawnOptions) {
  const server = startProcess(command, args, options);
  const isUp = await eventually(async () => {
    if (!running.has(server.child)) return false;
    const socket = net.connect(port, '127.0.0.1');
    await once(socket, 'connect').finally(() => socket.destroy());
    return true;
  }, 90_000).catch(() => false);
  if (isUp) return { ...server, port, url: `http://127.0.0.1:${port}` };
  await server.stop('SIGKILL');
  throw new Error(`${command} did not start: ${server.output().slice(-2000)}`);
}

/** Starts the built `varve serve` on a free port. `launcher` is the command line up to `serve`. */
export async function startVarve(
  dataDir: string,
  options: SpawnOptions & { args?: readonly string[]; launcher?: readonly string[] } = {},
) {
  const { args = [], launcher = [process.execPath, VARVE], ...spawnOptions } = options;
  const port = await freePort();
  const all = [...launcher.slice(1), 'serve', '--data', dataDir, '--port', String(port), ...args];
  return startListening(launcher[0]!, all, port, spawnOptions);
}
