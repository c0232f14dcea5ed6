import * as z from 'zod';

type Schema = Record<string, unknown>;

const object = z.record(z.string(), z.unknown());
const distinct = (list: unknown[]) => new Set(list).size === list.length;
const typeName = z.enum(['array', 'boolean', 'integer', 'null', 'number', 'object', 'string']);
const one = z.union([z.boolean(), object]);
const several = z.array(z.unknown()).min(1);

/** What draft 2020-12 wants of each keyword's value. It ignores keywords that it does not know. */
const KEYWORDS: [RegExp, z.ZodType][] = [
  [/^(items|contains|not|if|then|else|propertyNames|contentSchema)$/, one],
  [/^(additionalProperties|unevaluated(Items|Properties))$/, one],
  [/^(prefixItems|(all|any|one)Of)$/, several],
  [/^(properties|patternProperties|dependentSchemas|\$defs|definitions)$/, object],
  [/^type$/, z.union([typeName, z.array(typeName).min(1).refine(distinct)])],
  [/^required$/, z.array(z.string()).refine(distinct)],
  [/^(enum|examples)$/, z.array(z.unknown())],
  [/^(m(in|ax)imum|exclusiveM(in|ax)imum)$/, z.number()],
  [/^multipleOf$/, z.number().positive()],
  [/^m(in|ax)(Length|Items|Properties|Contains)$/, z.int().nonnegative()],
  [/^(title|description|format|pattern|\$ref|\$comment)$/, z.string()],
  [/^(uniqueItems|deprecated|readOnly|writeOnly)$/, z.boolean()],
];

/**
 * A schema in JSON Schema 2020-12, the only draft that the API takes. Older forms are converted.
 * `onDrop` hears of each keyword that is valid in no draft, or has no newer form.
 */
export function modernSchema(schema: Schema, onDrop: (keyword: string) => void): Schema {
  const convert = (value: unknown) => {
    const inner = object.safeParse(value).data;
    if (inner) return modernSchema(inner, onDrop);
    if (typeof value === 'boolean') return value;

    onDrop(JSON.stringify(value));
    return {};
  };

  const entries = Object.entries(withNewerForms(schema)).flatMap(([keyword, value]) => {
    const [, wanted] = KEYWORDS.find(([names]) => names.test(keyword)) ?? [];
    if (value === undefined) return [];
    if (wanted && !wanted.safeParse(value).success) {
      onDrop(keyword);
      return [];
    }

    if (wanted === one) return [[keyword, convert(value)]];
    if (wanted === several) return [[keyword, several.parse(value).map(convert)]];
    if (wanted !== object) return [[keyword, value]];

    const named = Object.entries(object.parse(value)).map(([name, it]) => [name, convert(it)]);
    return [[keyword, Object.fromEntries(named)]];
  });
  return Object.fromEntries(entries);
}

function withNewerForms({ $schema: _draft, $id: _id, ...schema }: Schema): Schema {
  const { items, additionalItems, $ref } = schema;
  const bound = (plain: string, exclusive: string) =>
    typeof schema[exclusive] === 'boolean' && {
      [plain]: schema[exclusive] ? undefined : schema[plain],
      [exclusive]: schema[exclusive] ? schema[plain] : undefined,
    };

  return {
    ...schema,
    ...(Array.isArray(items) && {
      prefixItems: items.length > 0 ? items : undefined,
      items: additionalItems,
      additionalItems: undefined,
    }),
    ...(typeof $ref === 'string' && {
      $ref: $ref.replace(/\/items(?=\/\d+(\/|$))/g, '/prefixItems'),
    }),
    ...bound('minimum', 'exclusiveMinimum'),
    ...bound('maximum', 'exclusiveMaximum'),
  };
}
