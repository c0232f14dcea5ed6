import * as z from 'zod';

/** What a model adds to say why it calls. Any other unknown field may be meant to change the call. */
const REMARKS = ['description', 'explanation', 'justification'];

/** The part of JSON Schema that says what a value is. A server's schema may hold anything. */
const shapeSchema = z.looseObject({
  $ref: z.string().optional(),
  type: z.union([z.string(), z.array(z.string())]).optional(),
  anyOf: z.array(z.unknown()).optional(),
  oneOf: z.array(z.unknown()).optional(),
  properties: z.record(z.string(), z.unknown()).optional(),
  required: z.array(z.string()).optional(),
});

type Shape = z.output<typeof shapeSchema>;

/**
 * A model's arguments, with each slip mended whose meaning is plain: null or empty for an optional
 * field, a value in the wrong type, a remark. All else stays, for the tool's own check to refuse.
 */
export function mendArguments(input: unknown, root: Record<string, unknown>): unknown {
  /** The alternatives that a schema allows. None if that is unclear. */
  function shapesOf(schema: unknown, depth = 0): Shape[] {
    const shape = shapeSchema.safeParse(schema).data;
    if (!shape || depth > 8) return [];
    if (shape.type) return [shape.type].flat().map((type) => ({ ...shape, type }));

    const target = shape.$ref?.split('/').slice(1).reduce(fieldOf, root);
    const branches = (shape.anyOf ?? shape.oneOf ?? [target]).map((b) => shapesOf(b, depth + 1));
    return branches.some((branch) => branch.length === 0) ? [] : branches.flat();
  }

  function mend(given: unknown, shapes: Shape[]): unknown {
    const value = readingsOf(given).find((reading) => shapes.some((one) => fits(reading, one)));
    const [shape, rival] = shapes.filter((one) => fits(value, one));
    if (!shape) return given;
    if (rival) return value;

    if (!Array.isArray(value)) return isObject(value) ? mendFields(value, shape) : value;

    const items = shape.prefixItems ? [] : shapesOf(shape.items);
    return value.map((item) => mend(item, items));
  }

  function mendFields(value: Record<string, unknown>, shape: Shape) {
    const { properties = {}, required = [], additionalProperties, patternProperties } = shape;

    const fields = Object.entries(value).flatMap(([name, field]) => {
      if (!Object.hasOwn(properties, name)) {
        const isRefused = additionalProperties === false && !patternProperties;
        const isHarmless = field === null || field === '' || REMARKS.includes(name);
        return isRefused && isHarmless ? [] : [[name, field]];
      }

      const shapes = shapesOf(properties[name]);
      const isLeftOut =
        !required.includes(name) && shapes.length > 0 && shapes.every((one) => isBlank(field, one));
      return isLeftOut ? [] : [[name, mend(field, shapes)]];
    });
    return Object.fromEntries(fields);
  }

  return isObject(input) ? mend(input, shapesOf(root)) : input;
}

/** The value itself, and then what else it plainly stands for. */
function readingsOf(value: unknown): unknown[] {
  if (Number.isSafeInteger(value)) return [value, String(value)];
  if (typeof value !== 'string') return [value];

  // Text with a comma or a space could be one item or several.
  const asList = /^[^\s,[]+$/.test(value) ? [[value]] : [];
  try {
    const parsed: unknown = JSON.parse(/^(true|false)$/i.test(value) ? value.toLowerCase() : value);
    const isRounded = typeof parsed === 'number' && Math.abs(parsed) > Number.MAX_SAFE_INTEGER;
    return parsed === null || isRounded ? [value] : [value, parsed, ...asList];
  } catch {
    return [value, ...asList];
  }
}

function fits(value: unknown, { type }: Shape): boolean {
  if (type === 'integer') return Number.isInteger(value);
  return type === (value === null ? 'null' : Array.isArray(value) ? 'array' : typeof value);
}

/** Whether the value says nothing, and is not one that the field could have. */
function isBlank(value: unknown, shape: Shape): boolean {
  const isEmpty = value === null || value === '' || (Array.isArray(value) && value.length === 0);
  if (!isEmpty || !fits(value, shape)) return isEmpty;

  const { minLength, minItems, format, pattern, enum: choices } = shape;
  if (Array.isArray(choices)) return !choices.includes(value);
  return value !== null && Boolean(minLength || minItems || format || refusesEmpty(pattern));
}

function refusesEmpty(pattern: unknown): boolean {
  try {
    return typeof pattern === 'string' && !new RegExp(pattern).test('');
  } catch {
    return false;
  }
}

function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

function fieldOf(value: unknown, name: string): unknown {
  return isObject(value) ? value[name] : undefined;
}
