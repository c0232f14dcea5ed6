import { createHash } from 'node:crypto';

const MAX_NAME_LENGTH = 64;
const PROPERTY_NAME = /^[\w.-]{1,64}$/;

type Properties = Record<string, unknown>;

export interface ObjectSchema {
  type: 'object';
  properties: Properties;
  [keyword: string]: unknown;
}

export function mcpNamePart(text: string): string {
  return text.replace(/[^\w-]/g, '_');
}

/** `mcp__server__tool` as the API takes it, ending in a hash where it is too long or `taken`. */
export function apiName(fullName: string, taken?: ReadonlyMap<string, unknown>): string {
  const plain = mcpNamePart(fullName);
  if (plain.length <= MAX_NAME_LENGTH && !taken?.has(plain)) return plain;

  const hash = createHash('sha256').update(fullName).digest('hex').slice(0, 8);
  return `${plain.slice(0, MAX_NAME_LENGTH - hash.length - 1)}_${hash}`;
}

/**
 * One schema that the API refuses would fail every request, so whatever it does not take at the
 * root moves into the description. The model still reads it there, and the server still checks it.
 */
export function apiSchema(schema: Properties): ObjectSchema {
  const { anyOf, oneOf, allOf, properties, required, ...rest } = schema;
  const all = Object.entries(properties ?? {});
  const plain = all.filter(([name]) => PROPERTY_NAME.test(name));
  const odd = all.filter(([name]) => !PROPERTY_NAME.test(name));

  const root: ObjectSchema = { ...rest, type: 'object', properties: Object.fromEntries(plain) };
  if (Array.isArray(required)) root.required = required;
  if (!anyOf && !oneOf && !allOf && odd.length === 0) return root;

  const moved = JSON.stringify({ anyOf, oneOf, allOf, properties: Object.fromEntries(odd) });
  const description = `${rest.description ?? ''} The input must also match: ${moved}`.trim();
  return { ...root, description, additionalProperties: true };
}
