import escape from 'escape-html';
import type { JsonSchema, OpenApiDocument, Operation, Parameter } from './document.ts';

const STYLE = `
  :root { color-scheme: light dark; font: 16px/1.5 system-ui, sans-serif }
  body { max-width: 60rem; margin: 0 auto; padding: 1rem }
  nav a { margin-right: 1rem; white-space: nowrap }
  details { border-top: 1px solid #8884; padding: 0.5rem 0 }
  summary { cursor: pointer }
  summary code { font-weight: bold; margin-right: 0.75rem }
  table { border-collapse: collapse; width: 100%; table-layout: fixed; margin-bottom: 0.75rem }
  th:first-child { width: 20% }
  th, td { text-align: left; vertical-align: top; padding: 0.2rem 0.75rem 0.2rem 0 }
`;

function prose(markdown: string): string {
  return escape(markdown).replace(/`([^`]*)`/g, '<code>$1</code>');
}

function typeText(schema: JsonSchema): string {
  const choices = (schema.anyOf ?? schema.oneOf)?.map(typeText) ?? schema.enum?.map((value) => JSON.stringify(value));
  if (choices) return choices.join(' | ');
  if (schema.const !== undefined) return JSON.stringify(schema.const);
  if (schema.items) return `[${typeText(schema.items as JsonSchema)}, …]`;
  if (schema.properties) return `{ ${Object.keys(schema.properties).join(', ')} }`;
  const values = schema.additionalProperties;
  return values && values !== true ? `{ name: ${typeText(values)} }` : [schema.type ?? 'any'].flat().join(' | ');
}

function table(heading: string, rows: readonly Omit<Parameter, 'in'>[]): string {
  if (rows.length === 0) return '';
  const cells = rows.map(({ name, required, schema, description = '' }) => {
    const title = `<code>${escape(name)}</code>${required ? ' (required)' : ''}`;
    return `<tr><td>${title}<td><code>${escape(typeText(schema))}</code><td>${prose(description)}`;
  });
  return `<table><tr><th>${heading}<th>Type<th>Meaning${cells.join('')}</table>`;
}

function bodyTable({ requestBody }: Operation): string {
  if (!requestBody) return '';
  const whole = requestBody.content['application/json']?.schema;
  if (!whole) return '<p>The body is text or a file, and may be compressed.</p>';
  const { properties = {}, required = [] } = whole.anyOf?.[0] ?? whole;
  const keys = Object.entries(properties as Record<string, JsonSchema>);
  return table(
    'JSON key',
    keys.map(([name, schema]) => ({
      name,
      schema,
      required: required.includes(name),
      description: schema.description,
    })),
  );
}

/** One page without scripts or outside files, so that it works on a closed network. */
export function openApiPage({ info, paths }: OpenApiDocument): string {
  const sections = new Map<string, string>();
  for (const [path, methods] of Object.entries(paths)) {
    for (const [method, operation] of Object.entries(methods)) {
      const title = `<code>${method.toUpperCase()} ${escape(path)}</code> ${prose(operation.summary)}`;
      const tables = table('Parameter', operation.parameters) + bodyTable(operation);
      const entry = `<details><summary>${title}</summary><p>${escape(operation.description)}</p>${tables}</details>`;
      const group = escape(operation.tags[0]);
      sections.set(group, (sections.get(group) ?? '') + entry);
    }
  }
  const links = [...sections.keys()].map((group, n) => `<a href="#group-${n}">${group}</a>`);
  const bodies = [...sections].map(([group, entries], n) => `<h2 id="group-${n}">${group}</h2>${entries}`);
  return `<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<title>Varve API</title><style>${STYLE}</style>
<h1>Varve ${escape(info.version)} API</h1>
<p>${escape(info.description)} For tools, the same is in <a href="/openapi.json">openapi.json</a>.
A failure is 4xx or 5xx with <code>{"error": "cause and remedy", "code": "slug"}</code>.</p>
<nav>${links.join(' ')}</nav>${bodies.join('\n')}</html>`;
}
