import * as z from 'zod';
import { NO_USAGE } from '../../../../machines/shared/model.ts';
import {
  absent,
  clientTool,
  count,
  FILE_LEFT_OUT,
  inline,
  type ModelApi,
  modelName,
  outputLimit,
  passed,
  pictureUrl,
  textOr,
  usageOf,
} from './api.ts';

/** Says that Codex gives its tools and instructions as input items. */
const LITE_HEADER = 'x-openai-internal-codex-responses-lite';

const plainTool = z.object({
  type: z.enum(['function', 'custom'], clientTool),
  ...passed('name', 'description', 'parameters', 'strict', 'format'),
});

const tools = z.array(
  z.discriminatedUnion(
    'type',
    [
      plainTool,
      z.object({
        type: z.literal('namespace'),
        tools: z.array(plainTool),
        ...passed('name', 'description'),
      }),
      z.object({
        type: z.literal('tool_search'),
        execution: z.literal('client', clientTool),
        ...passed('description', 'parameters'),
      }),
    ],
    clientTool,
  ),
);

const content = textOr(
  z.discriminatedUnion('type', [
    z.object({ type: z.enum(['input_text', 'output_text']), text: z.string() }),
    z.object({ type: z.literal('refusal'), refusal: z.string() }),
    z.object({ type: z.literal('input_image'), image_url: pictureUrl, ...passed('detail') }),
    z
      .object({ type: z.literal('input_file'), file_data: z.string(inline) })
      .transform(() => ({ type: 'input_text', text: FILE_LEFT_OUT })),
  ]),
);

const named = passed('id', 'call_id', 'name', 'namespace', 'status');

const item = z.discriminatedUnion('type', [
  z.object({
    type: z.literal('message').optional(),
    role: z.string(inline),
    content,
    ...passed('id', 'phase', 'status'),
  }),
  z.object({
    type: z.enum(['function_call', 'custom_tool_call', 'tool_search_call']),
    ...passed('arguments', 'input', 'execution'),
    ...named,
  }),
  z.object({
    type: z.enum(['function_call_output', 'custom_tool_call_output']),
    output: content,
    ...named,
  }),
  z.object({
    type: z.enum(['additional_tools', 'tool_search_output']),
    tools,
    ...passed('role', 'execution'),
    ...named,
  }),
  z
    .object({
      type: z.literal('reasoning'),
      ...passed('id', 'summary', 'content', 'encrypted_content'),
    })
    // An id alone would fetch stored reasoning of any length.
    .transform((thought) => (thought.encrypted_content ? thought : { ...thought, id: undefined })),
  z.object({
    type: z.literal('configuration_update'),
    reasoning: z.object(passed('effort')).optional(),
    ...passed('id', 'text'),
  }),
]);

const request = z.object({
  model: modelName,
  max_output_tokens: outputLimit,
  stream: z.boolean().nullish(),
  instructions: z.string().nullish(),
  input: textOr(item),
  tools: tools.nullish(),
  reasoning: z.object(passed('effort', 'summary', 'context')).nullish(),
  previous_response_id: absent,
  conversation: absent,
  prompt: absent,
  background: absent,
  ...passed('include', 'parallel_tool_calls', 'prompt_cache_key', 'temperature', 'text'),
  ...passed('tool_choice', 'top_p', 'truncation'),
});

const reply = z.object({
  usage: z
    .object({
      input_tokens: count,
      output_tokens: count,
      input_tokens_details: z.object({ cached_tokens: count, cache_write_tokens: count }).nullish(),
    })
    .nullish(),
});
const whole = reply.extend({ output: z.array(z.unknown()) });
const lastEvent = z.object({
  type: z.enum(['response.completed', 'response.incomplete', 'response.failed']),
  response: reply,
});

export const responses: ModelApi = {
  provider: 'openai',
  path: /^\/v1\/responses$/,

  read({ body: given, header }) {
    const body = request.parse(given);

    return {
      model: `openai:${body.model}`,
      path: '/responses',
      headers: header(LITE_HEADER) === 'true' ? { [LITE_HEADER]: 'true' } : undefined,
      body: { ...body, store: false },
      isStreamed: body.stream === true,
      maxTokens: body.max_output_tokens ?? null,
      limit: (max_output_tokens) => ({ max_output_tokens }),
    };
  },

  tally: () => ({
    usage: NO_USAGE,
    hasStopped: false,
    take(event) {
      const last = lastEvent.safeParse(event).data?.response ?? whole.safeParse(event).data;
      if (!last) return;

      this.hasStopped = true;
      if (!last.usage) return;

      const { input_tokens, output_tokens, input_tokens_details: cache } = last.usage;
      const { cached_tokens, cache_write_tokens } = cache ?? {};
      this.usage = usageOf(input_tokens, output_tokens, cached_tokens, cache_write_tokens);
    },
  }),
};
