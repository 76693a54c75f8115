import type { Command } from 'commander';
import type { VerifyReport } from '../engine/verify.ts';
import { addConnectionFlags, connect, type ConnectionFlags } from './connection.ts';
import { EXIT } from './exit-codes.ts';
import { addExamples } from './help.ts';

export function declare(command: Command): void {
  command.option('--db <name>', 'only this database').option('--json', 'print the report as JSON');
  addConnectionFlags(command).action(async (flags: ConnectionFlags & { db?: string; json?: boolean }) => {
    const report = await connect(flags, (api) =>
      api.json<VerifyReport>('POST', '/api/v1/verify', { body: { db: flags.db } }),
    );
    const lines = report.problems.map(({ db, series, problem }) => `${db} ${series}: ${problem}`);
    lines.push(`Checked ${report.documents} documents of ${report.series} series. Problems: ${report.problemCount}.`);
    console.log(flags.json ? JSON.stringify(report, null, 2) : lines.join('\n'));
    if (report.problemCount > 0) process.exitCode = EXIT.failed;
  });
  addExamples(command, ['varve verify', 'varve verify --data ./data --db plant']);
}
