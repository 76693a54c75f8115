import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { startProcess, startVarve } from '../../test/support/process.ts';
import type { Dataset } from './dataset.ts';
import type { Question } from './expected.ts';
import { type Ask, type Listening, rowsOfSeries, Server } from './server.ts';

const MANIFEST = new URL('../../package.json', import.meta.url);
const PROGRAM = fileURLToPath(new URL(JSON.parse(readFileSync(MANIFEST, 'utf8')).bin.varve, MANIFEST));

export interface VarveOptions {
  readonly config?: object;
  readonly store?: string;
}

export class Varve extends Server {
  readonly name = 'Varve';

  constructor(
    folder: string,
    private readonly options: VarveOptions = {},
  ) {
    super(folder);
  }

  protected launch(): Promise<Listening> {
    const { config = {}, store } = this.options;
    const file = `${this.folder}.yaml`;
    writeFileSync(file, JSON.stringify(config));
    const args = ['--config', file, ...(store ? ['--store', store] : [])];
    return startVarve(this.folder, { launcher: [process.execPath, PROGRAM], args });
  }

  async flush(): Promise<number> {
    await this.send('POST', '/api/v1/flush');
    return 0;
  }

  ask(data: Dataset, { aggregate, everyMs, byRegion }: Question): Ask {
    const groupBy = byRegion ? ['region'] : undefined;
    return this.query(data, { aggregates: [aggregate], every: `${everyMs}ms`, groupBy });
  }

  /** Of the first field, unless `keys` say otherwise. */
  query({ measurement, shape }: Dataset, keys: object): Ask {
    const body = { measurement, fields: shape.fields.slice(0, 1), ...keys };
    return { send: () => this.send('POST', '/api/v1/query', body), read: ({ series }) => rowsOfSeries(series) };
  }

  /** Runs the command line, and gives its output. */
  async command(...args: string[]): Promise<string> {
    const command = startProcess(process.execPath, [PROGRAM, ...args], {
      env: { ...process.env, VARVE_URL: this.url },
    });
    assert.equal(await command.exited, 0, command.output());
    return command.output();
  }
}
