// Bundles the dashboard with its libraries, so that the installed package needs neither them nor a network.
import { readFile, writeFile } from 'node:fs/promises';
import { build } from 'esbuild';

const OUT = 'dist/dashboard';
const LICENSES = ['preact/LICENSE', 'uplot/LICENSE', 'luxon/LICENSE.md'];

await build({
  entryPoints: ['app.tsx', 'styles/app.css', 'index.html', 'icon.svg'].map((file) => `src/dashboard/${file}`),
  entryNames: '[name]',
  outdir: OUT,
  loader: { '.html': 'copy', '.svg': 'copy' },
  bundle: true,
  minify: true,
  format: 'esm',
  target: ['chrome123', 'firefox120', 'safari17.5'],
  logLevel: 'warning',
});

const notices = LICENSES.map(async (file) => `${file}\n\n${await readFile(`node_modules/${file}`, 'utf8')}`);
await writeFile(`${OUT}/LICENSES.txt`, (await Promise.all(notices)).join('\n\n'));
