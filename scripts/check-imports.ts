// Fails unless every folder of src imports only from the folders before it.
import { readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';

const ORDER =
  'model time store rollup documents engine query formats retention flows sources influxql app http client cli';
const LAYERS = ORDER.split(' ');
const RELATIVE_IMPORT = /\b(?:from|import)\s*\(?\s*'(\.[^']*)'/g;

const folderOf = (file: string): string => path.relative('src', file).split(path.sep)[0]!;

function isAllowed(file: string, target: string): boolean {
  const [from, to] = [folderOf(file), folderOf(target)];
  if (from === to) return true;
  // The dashboard runs in a browser, and knows the service only through HTTP.
  if (from === 'dashboard') return false;
  // The built-in views stand on the view interface.
  const rank = LAYERS.indexOf(target.startsWith(`views${path.sep}`) ? 'rollup' : to);
  return rank >= 0 && rank <= LAYERS.indexOf(from);
}

const sources = readdirSync('src', { recursive: true, encoding: 'utf8' }).filter((name) => /\.tsx?$/.test(name));
for (const file of sources.map((name) => path.join('src', name))) {
  for (const [, specifier] of readFileSync(file, 'utf8').matchAll(RELATIVE_IMPORT)) {
    const target = path.join(path.dirname(file), specifier!);
    if (isAllowed(file, target)) continue;
    console.error(`${file} may not import ${target}. The order is: ${ORDER}.`);
    process.exitCode = 1;
  }
}
