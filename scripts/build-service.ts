// Bundles the program: Node takes three times as long, and twice the memory, to load it as a thousand modules.
// Rolldown and not esbuild, which turns top-level constants into variables that V8 cannot fold into the hot loops.
import { chmod } from 'node:fs/promises';
import { build } from 'rolldown';
import manifest from '../package.json' with { type: 'json' };
import { writeLicenses } from './licenses.ts';

/** These are installed with the package. What the source imports from devDependencies goes into the bundle. */
const INSTALLED = Object.keys({ ...manifest.dependencies, ...manifest.optionalDependencies });

const { output } = await build({
  input: { varve: 'src/cli/main.ts', worker: 'src/engine/fold/worker.ts', client: 'src/client/index.ts' },
  platform: 'node',
  external: (id) => INSTALLED.some((name) => id === name || id.startsWith(`${name}/`)),
  // A source with other than ASCII in its comments takes twice the memory.
  output: { dir: 'dist', cleanDir: true, comments: false },
});

await chmod(manifest.bin.varve, 0o755);
await writeLicenses(
  'dist',
  output.flatMap((file) => (file.type === 'chunk' ? file.moduleIds : [])),
);
