import { z } from 'zod';
import { messageOf, quote } from '../model/errors.ts';
import { http } from '../model/node-http.ts';
import { LIMITS } from '../model/limits.ts';
import { approximateMicros, parseDuration } from '../time/duration.ts';
import { HOUR } from '../time/units.ts';
import { Zone } from '../time/zone.ts';
import { loadCron } from './libraries.ts';
import { compileRows, compileValue } from './paths.ts';
import { checkTopicFilter } from './topics.ts';

/** Text that `check` does not throw on. */
function checked(check: (text: string) => unknown): z.ZodString {
  return z.string().superRefine((text, context) => {
    try {
      check(text);
    } catch (error) {
      context.addIssue({ code: 'custom', message: messageOf(error) });
    }
  });
}

/** The message does not quote the URL, which may hold a secret. */
function url(...schemes: string[]): z.ZodString {
  return checked((text) => {
    if (URL.canParse(text) && schemes.includes(new URL(text).protocol.slice(0, -1)) && new URL(text).host) return;
    throw new Error(`This is not a URL that starts with ${schemes.map((scheme) => `${scheme}://`).join(' or ')}.`);
  });
}

function duration(what: string, longest = Infinity): z.ZodString {
  return checked((text) => {
    const length = approximateMicros(parseDuration(text, what));
    if (length === 0) throw new Error(`The ${what} cannot be zero.`);
    if (length > longest) throw new Error(`The ${what} ${quote(text)} is longer than ${longest / HOUR}h.`);
  });
}

const name = z.string().min(1);
const pathOrText = checked(compileValue);
const value = z.union([pathOrText, z.number(), z.boolean()]);
const typedValue = z.strictObject({ path: pathOrText, type: z.enum(['number', 'string', 'boolean']) });

const mappingShape = {
  rows: checked(compileRows).optional(),
  measurement: pathOrText.min(1),
  tags: z.record(name, value).default({}),
  time: pathOrText.startsWith('$', 'The time must be a path, such as $.time.').optional(),
  timeUnit: z.enum(['s', 'ms', 'us', 'ns']).optional(),
  timeFormat: z.string().optional(),
  tz: checked((text) => Zone.named(text)).optional(),
  decimal: z.enum(['.', ',']).default('.'),
  fields: z
    .record(name, z.union([value, typedValue]))
    .refine((fields) => Object.keys(fields).length > 0, 'Name at least one field.'),
};

const poller = z
  .strictObject({
    name,
    db: name.default('default'),
    url: url('http', 'https'),
    headers: z
      .record(
        checked(http.validateHeaderName),
        checked((text) => http.validateHeaderValue('value', text.trim())),
      )
      .default({}),
    schedule: checked((text) => loadCron().parse(text)),
    timeout: duration('timeout', HOUR).default('10s'),
    maxBytes: z
      .int()
      .positive()
      .max(LIMITS.bodyBytes)
      .default(8 * 1024 * 1024),
    stripPrefix: z.string().optional(),
    ...mappingShape,
    slot: duration('slot').optional(),
    keep: z.enum(['last', 'mean']).default('last'),
  })
  .refine(({ slot, keep }) => slot || keep === 'last', '`keep: mean` needs a `slot`, such as 1m.');

const broker = z.strictObject({
  name: name.optional(),
  db: name.default('default'),
  url: url('mqtt', 'mqtts', 'ws', 'wss'),
  username: z.string().optional(),
  password: z.string().optional(),
  clientId: name.optional(),
  protocolVersion: z.literal([4, 5]).optional(),
  /** Paths of PEM files. */
  tls: z.strictObject({ ca: name.optional(), cert: name.optional(), key: name.optional() }).default({}),
  points: z.array(z.strictObject({ topic: checked(checkTopicFilter), ...mappingShape })).min(1),
});

/** Leases, slots and sessions are kept under a source's name. */
function distinctNames(sources: readonly { name?: string }[], context: z.RefinementCtx): void {
  const names = sources.flatMap((source) => source.name ?? []);
  const repeated = names.find((text, index) => names.indexOf(text) !== index);
  if (repeated) context.addIssue({ code: 'custom', message: `The name ${quote(repeated)} is used twice.` });
}

/** This part's keys of the configuration file. */
export const sourcesConfig = z.object({
  pollers: z.array(poller).superRefine(distinctNames).default([]),
  mqtt: z.array(broker).superRefine(distinctNames).default([]),
});

export type SourcesConfig = z.infer<typeof sourcesConfig>;
export type PollerConfig = z.infer<typeof poller>;
export type BrokerConfig = z.infer<typeof broker>;
export type MappingConfig = z.infer<z.ZodObject<typeof mappingShape>>;
