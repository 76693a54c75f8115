import { readdirSync, readFileSync, statSync } from 'node:fs';
import path from 'node:path';

export const MIB = 2 ** 20;
/** /proc counts in hundredths of a second. */
const MS_PER_TICK = 10;
const REPEAT_MS = 400;
const LEAST_REPEATS = 3;

export async function timed<T>(work: () => Promise<T>): Promise<{ ms: number; result: T }> {
  const began = performance.now();
  const result = await work();
  return { ms: performance.now() - began, result };
}

/** The median time of each piece of work. They take turns, so that a ratio between them survives a noisy machine. */
export async function medianMs(...works: (() => Promise<unknown>)[]): Promise<number[]> {
  const samples = works.map((): number[] => []);
  const deadline = performance.now() + REPEAT_MS * works.length;
  while (samples[0]!.length < LEAST_REPEATS || performance.now() < deadline) {
    for (const [index, work] of works.entries()) samples[index]!.push((await timed(work)).ms);
  }
  return samples.map((times) => times.sort((a, b) => a - b)[times.length >> 1]!);
}

/** User and system time of all threads. */
export function cpuMsOf(pid: number): number {
  const [user, system] = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ').at(-1)!.split(' ').slice(11, 13);
  return (Number(user) + Number(system)) * MS_PER_TICK;
}

export function peakMibOf(pid: number): number {
  return Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))![1]) / 1024;
}

/** Counts neither the holes of sparse files nor the unused ends of blocks. */
export function bytesIn(folder: string): number {
  let bytes = 0;
  for (const name of readdirSync(folder, { recursive: true, encoding: 'utf8' })) {
    const stats = statSync(path.join(folder, name), { throwIfNoEntry: false });
    if (stats?.isFile()) bytes += Math.min(stats.size, stats.blocks * 512);
  }
  return bytes;
}
