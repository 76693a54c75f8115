// Bundles the dashboard with its libraries, so that the installed package needs neither them nor a network.
import { build } from 'esbuild';
import { writeLicenses } from './licenses.ts';

const OUT = 'dist/dashboard';

const { metafile } = await build({
  entryPoints: ['app.tsx', 'styles/app.css', 'index.html', 'icon.svg'].map((file) => `src/dashboard/${file}`),
  entryNames: '[name]',
  outdir: OUT,
  loader: { '.html': 'copy', '.svg': 'copy' },
  bundle: true,
  minify: true,
  metafile: true,
  format: 'esm',
  target: ['chrome123', 'firefox120', 'safari17.5'],
  logLevel: 'warning',
});

await writeLicenses(OUT, Object.keys(metafile.inputs));
