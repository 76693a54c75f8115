import { type Command, Option } from 'commander';
import { addExamples } from './help.ts';

export function declare(command: Command): void {
  const flag = (flags: string, help: string, variable: string): Command =>
    command.addOption(new Option(flags, help).env(variable));
  flag('--data <dir>', 'the data folder', 'VARVE_DATA');
  flag('--port <port>', 'the port to listen on (default: 9000)', 'VARVE_PORT');
  flag('--host <host>', 'the address to listen on (default: 127.0.0.1)', 'VARVE_HOST');
  flag('--config <file>', 'a YAML file of pollers, MQTT, tokens and more', 'VARVE_CONFIG');
  flag('--store <url>', 'keep the data in Couchbase or MongoDB instead of the data folder', 'VARVE_STORE');
  flag('--log-level <level>', 'debug, info, warn, error or silent (default: info)', 'VARVE_LOG_LEVEL');
  addExamples(command, ['varve serve --data ./data', 'varve serve --host 0.0.0.0 --config varve.yaml']).action(
    async () => (await import('./serve.ts')).serve(command.opts()),
  );
}
