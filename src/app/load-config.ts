import { readFile } from 'node:fs/promises';
import path from 'node:path';
import { InputError, messageOf, quote } from '../model/errors.ts';
import { type Config, parseConfig } from './config.ts';

export interface Flags {
  readonly config?: string;
  readonly data?: string;
  readonly store?: string;
  readonly host?: string;
  readonly port?: number | string;
  readonly logLevel?: string;
}

type Environment = Readonly<Record<string, string | undefined>>;

const VARIABLES = {
  data: 'VARVE_DATA',
  store: 'VARVE_STORE',
  host: 'VARVE_HOST',
  port: 'VARVE_PORT',
  logLevel: 'VARVE_LOG_LEVEL',
} as const;

/** The settings that name a file or folder. */
const PATH_SETTINGS = /^(data|views|(mqtt\[\d+\]\.)?tls\.(ca|cert|key)|archive\.dir)$/;

function substitute(text: string, place: string, env: Environment): string {
  return text.replace(/\$(\$?)\{([A-Za-z_]\w*)\}/g, (whole, escaped: string, name: string) => {
    if (escaped) return whole.slice(1);
    if (env[name] !== undefined) return env[name];
    throw new InputError('bad_config', `The setting ${quote(place)} needs the environment variable ${name}. Set it.`);
  });
}

/** Works on parsed values, so that a variable's text can never be taken for YAML. */
function expand(value: unknown, place: string, folder: string, env: Environment): unknown {
  if (typeof value === 'string') {
    const text = substitute(value, place, env);
    return text && PATH_SETTINGS.test(place) ? path.resolve(folder, text) : text;
  }
  if (Array.isArray(value)) return value.map((item, n) => expand(item, `${place}[${n}]`, folder, env));
  if (value === null || typeof value !== 'object') return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [key, expand(item, place ? `${place}.${key}` : key, folder, env)]),
  );
}

async function readSettings(file: string, env: Environment): Promise<object> {
  const refusal = (cause: string): InputError => new InputError('bad_config', `The configuration ${file} ${cause}.`);
  const source = await readFile(file, 'utf8').catch((error: unknown) => {
    throw refusal(`cannot be read: ${messageOf(error)}`);
  });
  const { LineCounter, parseDocument, visit } = await import('yaml');
  const lineCounter = new LineCounter();
  // The parser's own messages show the source, which may hold a secret.
  const refuseAt = (offset: number, cause: string): never => {
    const { line, col } = lineCounter.linePos(offset);
    throw refusal(`is not valid YAML at line ${line}, column ${col}: ${cause}. Put text with \${…} or * in quotes`);
  };
  const document = parseDocument(source, { merge: true, lineCounter });
  for (const { pos, code } of [...document.errors, ...document.warnings]) {
    refuseAt(pos[0], code.toLowerCase().replaceAll('_', ' '));
  }
  visit(document, {
    Alias(_key, alias) {
      if (!alias.resolve(document)) refuseAt(alias.range![0], 'unknown alias');
    },
  });
  const settings: unknown = document.toJS() ?? {};
  if (typeof settings !== 'object' || Array.isArray(settings)) throw refusal('must hold keys and values');
  return expand(settings, '', path.dirname(file), env) as object;
}

/** A flag wins over its variable, and that over the file. */
export async function loadConfig(flags: Flags, env: Environment = process.env): Promise<Config> {
  const file = flags.config ?? env.VARVE_CONFIG;
  const overrides = Object.entries(VARIABLES)
    .map(([key, variable]) => [key, flags[key as keyof Flags] ?? (env[variable] || undefined)])
    .filter(([, value]) => value !== undefined);
  const config = parseConfig({ ...(file && (await readSettings(file, env))), ...Object.fromEntries(overrides) });
  if (!env.VARVE_ADMIN_TOKEN) return config;
  const { tokens } = parseConfig({ tokens: [...config.tokens, { token: env.VARVE_ADMIN_TOKEN, scopes: ['admin'] }] });
  return { ...config, tokens };
}
