import { DURATION_PATTERN } from '../../src/project/duration.ts';
import { code } from './markdown.js';

/** A JSON Schema's type, in a few words. */
export function typeOf(schema) {
  if (schema.enum) return schema.enum.map(code).join(', ');
  if (schema.anyOf) return schema.anyOf.map(typeOf).join(' or ');
  if (schema.pattern === DURATION_PATTERN.source) return 'duration';
  if (schema.type === 'array') return `list of ${typeOf(schema.items)}s`;
  return schema.type;
}

/** Each field of an object, followed by the fields of the objects inside it. */
export function fieldsOf({ properties = {}, required = [] }, prefix = '') {
  return Object.entries(properties).flatMap(([name, schema]) => [
    { path: prefix + name, schema, isRequired: required.includes(name) },
    ...fieldsOf(schema, `${prefix}${name}.`),
    ...fieldsOf(schema.items ?? {}, `${prefix}${name}[].`),
    ...fieldsOf(schema.additionalProperties ?? {}, `${prefix}${name}.NAME.`),
  ]);
}
