import type { Command } from 'commander';
import { addExamples } from './help.ts';

export function declare(command: Command): void {
  command.option('--port <port>', 'the port to listen on', '9000');
  addExamples(command, ['varve demo', 'varve demo --port 9001']).action(async () =>
    (await import('./demo/run.ts')).runDemo(command.opts<{ port: string }>().port),
  );
}
