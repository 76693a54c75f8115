import { z, type ZodType } from 'zod';
import { VERSION } from '../../app/version.ts';
import type { Route } from '../route.ts';
import { strictly } from '../validate.ts';

export type JsonSchema = z.core.JSONSchema.JSONSchema;

export interface Parameter {
  readonly name: string;
  readonly in: 'path' | 'query';
  readonly required: boolean;
  readonly description?: string;
  readonly schema: JsonSchema;
}

export interface Operation {
  readonly tags: readonly string[];
  readonly summary: string;
  readonly description: string;
  readonly security?: readonly object[];
  readonly parameters: readonly Parameter[];
  readonly requestBody?: { readonly content: Readonly<Record<string, { readonly schema: JsonSchema }>> };
  readonly responses: object;
}

/** A named part of a path in Express's syntax. */
const PATH_PARAMETER = /[:*](\w+)/g;

const RESPONSES = {
  '2XX': { description: 'Success.' },
  default: {
    description: 'A failure. A 503 is worth repeating.',
    content: { 'application/json': { schema: { $ref: '#/components/schemas/Error' } } },
  },
};

const errorSchema = z.object({
  error: z.string().describe('The cause and the remedy'),
  code: z.string().describe('A slug that clients can match'),
});

function jsonSchemaOf(schema: ZodType): JsonSchema {
  const { $schema: _, ...rest } = z.toJSONSchema(schema, { io: 'input', unrepresentable: 'any' });
  return rest;
}

function parametersOf({ path, query }: Route): Parameter[] {
  const { properties = {}, required = [] } = jsonSchemaOf(strictly(query));
  return [
    ...[...path.matchAll(PATH_PARAMETER)].map(([, name]): Parameter => ({
      name: name!,
      in: 'path',
      required: true,
      schema: { type: 'string' },
    })),
    ...Object.entries(properties as Record<string, JsonSchema>).map(
      ([name, { description, ...schema }]): Parameter => ({
        name,
        in: 'query',
        required: required.includes(name),
        description,
        schema,
      }),
    ),
  ];
}

function requestBodyOf({ body, bodyShape }: Route): Operation['requestBody'] {
  const schema = typeof body === 'object' ? strictly(body) : bodyShape;
  if (schema) return { content: { 'application/json': { schema: jsonSchemaOf(schema) } } };
  return body && { content: { '*/*': { schema: { type: 'string' } } } };
}

function operationOf(route: Route, group: string): Operation {
  const needs = { open: 'no token', any: 'a token' }[route.scope as string] ?? `the ${route.scope} scope`;
  return {
    tags: [group],
    summary: route.summary,
    description: `Where tokens are configured, this needs ${needs}.`,
    security: route.scope === 'open' ? [] : undefined,
    parameters: parametersOf(route),
    requestBody: requestBodyOf(route),
    responses: RESPONSES,
  };
}

export interface OpenApiDocument {
  readonly info: { readonly title: string; readonly version: string; readonly description: string };
  readonly paths: Record<string, Record<string, Operation>>;
  readonly [key: string]: unknown;
}

/** Describes the routes from the schemas that validate their requests. */
export function openApiDocument(groups: Readonly<Record<string, readonly Route[]>>): OpenApiDocument {
  const paths: OpenApiDocument['paths'] = {};
  for (const [group, routes] of Object.entries(groups)) {
    for (const route of routes) {
      const template = route.path.replace(/[{}]/g, '').replace(PATH_PARAMETER, '{$1}');
      (paths[template] ??= {})[route.method.toLowerCase()] = operationOf(route, group);
    }
  }
  return {
    openapi: '3.1.0',
    info: { title: 'Varve', version: VERSION, description: 'A time-series history service with automatic rollups.' },
    tags: Object.keys(groups).map((name) => ({ name })),
    paths,
    security: [{ bearer: [] }, { basic: [] }, { parameter: [] }, {}],
    components: {
      schemas: { Error: jsonSchemaOf(errorSchema) },
      securitySchemes: {
        bearer: { type: 'http', scheme: 'bearer' },
        basic: { type: 'http', scheme: 'basic', description: 'The token is the password.' },
        parameter: { type: 'apiKey', in: 'query', name: 'p' },
      },
    },
  };
}
