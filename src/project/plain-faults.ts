import type { z } from 'zod';

const KINDS: Record<string, string> = {
  string: 'text',
  number: 'a number',
  int: 'a whole number',
  boolean: 'true or false',
  array: 'a list',
  tuple: 'a list',
  object: 'an object',
  record: 'an object',
  function: 'a function',
};

const UNITS: Record<string, string> = { string: 'character', array: 'item' };

function kindOf(value: unknown): string {
  if (value === null || ['number', 'boolean'].includes(typeof value)) return String(value);
  return KINDS[Array.isArray(value) ? 'array' : typeof value] ?? typeof value;
}

function bound(origin: string, words: string, limit: number | bigint): string {
  const unit = UNITS[origin];
  return unit
    ? `must have ${words} ${limit} ${unit}${limit === 1 ? '' : 's'}`
    : `must be ${words} ${limit}`;
}

function either(values: readonly unknown[]): string {
  const texts = values.map((value) => JSON.stringify(value));
  return new Intl.ListFormat('en', { type: 'disjunction' }).format(texts);
}

/** What is wrong with a value, for a person, where the schema has no words of its own. It quotes no text, which may be secret. */
export const plainFault: z.core.$ZodErrorMap = (issue) => {
  if (issue.input === undefined) return 'is missing';

  switch (issue.code) {
    case 'invalid_type':
      return `must be ${KINDS[issue.expected] ?? issue.expected}, not ${kindOf(issue.input)}`;
    case 'too_small':
      return bound(issue.origin, issue.inclusive ? 'at least' : 'more than', issue.minimum);
    case 'too_big':
      return bound(issue.origin, issue.inclusive ? 'at most' : 'less than', issue.maximum);
    case 'invalid_value':
      return `must be ${either(issue.values)}`;
    case 'unrecognized_keys':
      return `has no field ${either(issue.keys)}. Check its spelling, or remove it`;
    case 'invalid_key':
      return `has a wrong name: ${issue.issues[0]?.message}`;
    case 'invalid_format':
      return issue.format === 'regex'
        ? `must match ${issue.pattern}`
        : `is no valid ${issue.format}`;
    case 'invalid_union':
      return Array.isArray(issue.options)
        ? `must be ${either(issue.options)}`
        : 'has none of the forms that it may have';
    default:
      return 'is not allowed here';
  }
};
