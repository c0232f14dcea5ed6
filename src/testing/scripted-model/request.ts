import * as z from 'zod';

const marker = z.object({ type: z.literal('ephemeral'), ttl: z.enum(['5m', '1h']).optional() });
const markable = { cache_control: marker.nullish() };

const text = z.looseObject({ type: z.literal('text'), text: z.string(), ...markable });
const media = z.looseObject({ type: z.enum(['image', 'document']), ...markable });

/** Wherever the API takes blocks, a string stands for one text block. */
function blocksOf<Item extends z.ZodType>(item: Item) {
  return z.preprocess(
    (value) => (typeof value === 'string' ? value && [{ type: 'text', text: value }] : value) || [],
    z.array(item),
  );
}

const block = z.discriminatedUnion('type', [
  text,
  media,
  z.strictObject({ type: z.literal('thinking'), thinking: z.string(), signature: z.string() }),
  z.strictObject({ type: z.literal('redacted_thinking'), data: z.string() }),
  z.looseObject({
    type: z.literal('tool_use'),
    id: z.string().min(1),
    name: z.string().min(1),
    input: z.record(z.string(), z.unknown()),
    ...markable,
  }),
  z.looseObject({
    type: z.literal('tool_result'),
    tool_use_id: z.string(),
    content: blocksOf(z.discriminatedUnion('type', [text, media])).default([]),
    is_error: z.boolean().optional(),
    ...markable,
  }),
]);

const absent = (why: string) => z.never(why).optional();
const noSampling = absent('sampling settings are not supported');
const noUnion = absent('the root of a schema cannot be a union or an intersection');

const tool = z.looseObject({
  name: z.string().regex(/^[a-zA-Z0-9_-]{1,64}$/),
  input_schema: z.looseObject({
    type: z.literal('object'),
    anyOf: noUnion,
    oneOf: noUnion,
    allOf: noUnion,
  }),
  ...markable,
});

/** The shape of a request. What a shape cannot express is in rules.ts. */
export const requestSchema = z.looseObject({
  model: z.string().min(1),
  max_tokens: z.int().min(1).max(128_000),
  stream: z.literal(true, 'the scripted model only streams'),
  system: blocksOf(text).default([]),
  tools: z.array(tool).default([]),
  messages: z
    .array(z.strictObject({ role: z.enum(['user', 'assistant']), content: blocksOf(block) }))
    .min(1)
    .max(100_000),
  tool_choice: z.looseObject({ type: z.enum(['auto', 'none']) }).optional(),
  thinking: z.looseObject({ type: z.literal('adaptive') }).optional(),
  temperature: noSampling,
  top_p: noSampling,
  top_k: noSampling,
  ...markable,
});

export type RequestBody = z.infer<typeof requestSchema>;
export type RequestBlock = z.infer<typeof block>;
export type Turn = RequestBody['messages'][number];

/** The API reads consecutive messages of one role as one turn. */
export function turnsOf({ messages }: RequestBody): Turn[] {
  const turns: Turn[] = [];

  for (const { role, content } of messages) {
    const last = turns.at(-1);
    if (last?.role === role) last.content.push(...content);
    else turns.push({ role, content: [...content] });
  }
  return turns;
}

/** The text blocks among `blocks`, as strings. */
export function textsOf(blocks: RequestBlock[]): string[] {
  return blocks.flatMap((each) => (each.type === 'text' ? each.text : []));
}
