import { messageOf } from '../../machines/shared/errors.ts';

/** A stored call must have an object as its input, so text that is none is wrapped in one. */
const MALFORMED = 'INVALID_JSON';

/** A call's input, from the text that the model wrote. Servers pass that on unchecked. */
export function parseArguments(text: string): Record<string, unknown> {
  try {
    return parseObject(text.trim() || '{}');
  } catch {
    return { [MALFORMED]: text };
  }
}

/** What to tell the model, if its arguments were no JSON object. */
export function faultOfArguments(input: Record<string, unknown>): string | undefined {
  try {
    if (typeof input[MALFORMED] === 'string') parseObject(input[MALFORMED]);
    return undefined;
  } catch (error) {
    return `Not run: the arguments are not a JSON object (${messageOf(error)}). Call again, and escape quotes, backslashes and line breaks inside strings.`;
  }
}

function parseObject(text: string): Record<string, unknown> {
  const value = JSON.parse(text);
  if (value === null || typeof value !== 'object' || Array.isArray(value)) {
    throw new Error('it is another kind of value');
  }
  return value;
}
