import { Engine, type EngineOptions } from '../../src/engine/engine.ts';
import { MemoryStore } from './memory-store.ts';

/** An engine in memory that folds only when its head is full or it is asked to. */
export function openTestEngine(options: Partial<EngineOptions> = {}): Promise<Engine> {
  return Engine.open({ store: new MemoryStore(), ...options, tuning: { upkeepMs: 0, retryMs: 0, ...options.tuning } });
}
