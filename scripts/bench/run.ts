import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { meets, type Report, type Row, type Target } from './report.ts';
import type { Server } from './server.ts';
import { createPeer, type PeerName } from './peers.ts';
import { Varve, type VarveOptions } from './varve.ts';

export interface Suite {
  readonly about: string;
  perform(run: Run): Promise<void>;
}

interface Settings {
  readonly scale: number;
  readonly seed: number;
  readonly peers: readonly PeerName[];
}

const FAILURE_CHARACTERS = 1000;

/** One suite's figures, folders and servers. */
export class Run {
  readonly notes: string[] = [];
  private readonly rows = new Map<string, Row>();
  private readonly failures: string[] = [];
  private readonly servers: Server[] = [];
  private readonly root = mkdtempSync(path.join(tmpdir(), 'varve-bench-'));

  constructor(readonly settings: Settings) {
    process.on('exit', () => this.removeFolders());
  }

  async perform(name: string, suite: Suite): Promise<Report> {
    const began = performance.now();
    await this.step(name, () => suite.perform(this));
    this.removeFolders();
    const { notes, failures } = this;
    const seconds = (performance.now() - began) / 1000;
    return { name, about: suite.about, seconds, rows: [...this.rows.values()], notes, failures };
  }

  /** A failure is reported and the suite goes on. Servers that the step started end with it. */
  async step(name: string, work: () => Promise<unknown>): Promise<void> {
    const earlier = this.servers.length;
    await work().catch((error) => this.failures.push(`${name}: ${String(error).slice(0, FAILURE_CHARACTERS)}`));
    await Promise.all(this.servers.splice(earlier).map((server) => server.stop('SIGKILL')));
  }

  scaled(count: number): number {
    return Math.max(1, Math.round(count * this.settings.scale));
  }

  folder(): string {
    return mkdtempSync(this.root + path.sep);
  }

  varve(options?: VarveOptions): Promise<Varve> {
    return this.start(new Varve(this.folder(), options));
  }

  /** Starts the installed peers one after the other, so that none competes with another. */
  async onPeers(name: string, work: (server: Server) => Promise<unknown>, only?: PeerName): Promise<void> {
    for (const peer of this.settings.peers.filter((installed) => installed === (only ?? installed))) {
      await this.step(`${name}, ${peer}`, async () => work(await this.start(createPeer(peer, this.folder()))));
    }
  }

  /** Only Varve is held to the target. */
  record(server: Server, name: string, unit: string, figure: number, target?: Target): void {
    const key = `${name} ${unit}`;
    const row = this.rows.get(key) ?? { name, unit, figures: {} };
    this.rows.set(key, row);
    row.figures[server.name] = figure;
    if (target && server instanceof Varve) row.target = { ...target, met: meets(figure, target) };
  }

  private async start<S extends Server>(server: S): Promise<S> {
    this.servers.push(server);
    await server.start();
    return server;
  }

  private removeFolders(): void {
    rmSync(this.root, { recursive: true, force: true, maxRetries: 3 });
  }
}
