import { readdir, readFile, writeFile } from 'node:fs/promises';
import path from 'node:path';

/** Saves, beside a bundle, the licence of each package that one of its source files comes from. */
export async function writeLicenses(directory: string, sources: readonly string[]): Promise<void> {
  const packages = new Set(
    sources.flatMap((file) => /^.*node_modules[/\\](@[^/\\]+[/\\])?[^/\\]+/.exec(file)?.[0] ?? []),
  );
  const notices = [...packages].toSorted().map(async (folder) => {
    const file = (await readdir(folder)).find((name) => /^licen[sc]e/i.test(name));
    if (!file) throw new Error(`${folder} has no licence file.`);
    return `${folder.replace(/^.*node_modules./, '')}\n\n${await readFile(path.join(folder, file), 'utf8')}`;
  });
  await writeFile(path.join(directory, 'LICENSES.txt'), (await Promise.all(notices)).join('\n\n'));
}
