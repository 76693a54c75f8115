// Takes each safety rule of docs/architecture.md out of a scratch copy of the source, and fails unless the simulation
// then does. Usage: node --import tsx scripts/check-rules.ts [--seeds 1000] [rule ...]
import { spawnSync } from 'node:child_process';
import { cpSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { parseArgs } from 'node:util';
import { type Removal, REMOVALS } from './rule-removals.ts';

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { seeds: { type: 'string', default: '1000' } },
});
const scratch = mkdtempSync(path.join(tmpdir(), 'varve-rules-'));

/** White space is free to differ, so that formatting does not break a patch. */
function patched(source: string, { rule, file, find, replace }: Removal): string {
  const words = find.split(/\s+/).map((word) => RegExp.escape(word));
  const pattern = new RegExp(words.join('\\s*'), 'g');
  const count = source.match(pattern)?.length ?? 0;
  if (count !== 1) throw new Error(`The patch for rule ${rule} matches ${file} ${count} times. Bring it up to date.`);
  return source.replace(pattern, () => replace);
}

/** The first failure of the runs with several instances, if there is one. */
function simulate(seeds: number, firstSeed = 1): string | undefined {
  const args = ['node_modules/mocha/bin/mocha.js', 'test/simulation/simulation.test.ts', '--fgrep', 'five instances'];
  const env = { ...process.env, SIMULATION_SEEDS: String(seeds), SIMULATION_FIRST_SEED: String(firstSeed) };
  const { status, stdout, stderr } = spawnSync(process.execPath, args, { cwd: scratch, env, encoding: 'utf8' });
  if (status === 0) return undefined;
  const failure = /Seed \d+.*/.exec(stdout)?.[0];
  if (!failure) throw new Error(`The simulation did not run:\n${stdout}${stderr}`);
  return failure;
}

function check(removal: Removal): boolean {
  const file = path.join(scratch, 'src', removal.file);
  const source = readFileSync(file, 'utf8');
  writeFileSync(file, patched(source, removal));
  const failure = simulate(Number(values.seeds));
  writeFileSync(file, source);
  if (failure && simulate(1, parseInt(failure.slice('Seed '.length))))
    throw new Error(`It fails with every rule in place: ${failure}`);
  console.log(
    `${failure ? 'caught' : 'MISSED'}  ${removal.rule.padEnd(4)}${removal.what}\n        ${failure?.slice(0, 140) ?? `${values.seeds} seeds pass`}`,
  );
  return failure !== undefined;
}

try {
  for (const name of ['src', 'test', 'views', 'package.json', 'tsconfig.json', '.mocharc.json'])
    cpSync(name, path.join(scratch, name), { recursive: true });
  symlinkSync(path.resolve('node_modules'), path.join(scratch, 'node_modules'));
  const chosen = REMOVALS.filter(
    ({ rule }) => positionals.length === 0 || positionals.some((name) => [rule, String(parseInt(rule))].includes(name)),
  );
  const missed = chosen.filter((removal) => !check(removal));
  console.log(`${chosen.length - missed.length} of ${chosen.length} removals were caught.`);
  if (missed.length > 0 || chosen.length === 0) process.exitCode = 1;
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
