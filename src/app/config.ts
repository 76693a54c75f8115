import { z } from 'zod';
import { InputError } from '../model/errors.ts';
import { LIMITS } from '../model/limits.ts';
import { retentionConfig } from '../retention/retention.ts';
import { sourcesConfig } from '../sources/sources.ts';
import { schemaProblem } from './schema-problem.ts';

export const SCOPES = ['read', 'write', 'admin'] as const;

const text = z.string().min(1, 'it must not be empty');

/** Flags and `${NAME}` give text, so digits count as a number. */
function wholeNumber(min: number, max = Number.MAX_SAFE_INTEGER): z.ZodType<number> {
  const fromDigits = (value: unknown): unknown =>
    typeof value === 'string' && /^\d+$/.test(value) ? Number(value) : value;
  return z.preprocess(fromDigits, z.int().min(min).max(max));
}

const token = z.strictObject({
  token: text.regex(/^[!-~]*$/, 'it must be printable ASCII without spaces, so that a header can carry it'),
  scopes: z.array(z.enum(SCOPES)).min(1),
  databases: z.array(text).min(1).optional(),
});

/** The longest string that V8 can hold, which a JSON body must fit into. */
const MAX_BODY_BYTES = 2 ** 29 - 24;
const MAX_TIMER_MS = 2 ** 31 - 1;

const limits = z
  .strictObject({
    bodyBytes: wholeNumber(1, MAX_BODY_BYTES).default(LIMITS.bodyBytes),
    bodyBytesInFlight: wholeNumber(1).default(LIMITS.bodyBytesInFlight),
    queryMs: wholeNumber(1).default(LIMITS.queryMs),
    concurrentRequests: wholeNumber(1).default(LIMITS.concurrentRequests),
    connections: wholeNumber(1).default(LIMITS.connections),
    stalledClientMs: wholeNumber(1, MAX_TIMER_MS).default(LIMITS.stalledClientMs),
  })
  .refine((given) => given.bodyBytes <= given.bodyBytesInFlight, 'bodyBytesInFlight must be at least bodyBytes');

const configSchema = z.strictObject({
  data: text.default('data'),
  store: text.optional(),
  host: text.default('127.0.0.1'),
  port: wholeNumber(0, 65535).default(9000),
  logLevel: z.enum(['debug', 'info', 'warn', 'error', 'silent']).default('info'),
  service: z.strictObject({ series: text.optional(), field: text.optional() }).default({}),
  views: text.optional(),
  tokens: z
    .array(token)
    .refine((all) => new Set(all.map((one) => one.token)).size === all.length, 'each token may be listed only once')
    .default([]),
  tls: z.strictObject({ cert: text, key: text, passphrase: text.optional() }).optional(),
  limits: limits.prefault({}),
  ...sourcesConfig.shape,
  ...retentionConfig.shape,
});

export type Config = z.output<typeof configSchema>;
export type ConfigInput = z.input<typeof configSchema>;

/** Checks settings and fills in the defaults. */
export function parseConfig(settings: unknown): Config {
  const parsed = configSchema.safeParse(settings);
  if (parsed.success) return parsed.data;
  const wording = { key: 'setting', whole: 'The configuration', secret: true };
  throw new InputError('bad_config', schemaProblem(configSchema, settings, wording));
}
