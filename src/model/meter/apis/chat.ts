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
  oneAnswer,
  outputLimit,
  passed,
  pictureUrl,
  textOr,
  usageOf,
} from './api.ts';

const part = z.discriminatedUnion('type', [
  z.object({ type: z.literal('text'), text: z.string() }),
  z.object({ type: z.literal('refusal'), refusal: z.string() }),
  z.object({
    type: z.literal('image_url'),
    image_url: z.object({ url: pictureUrl, ...passed('detail') }),
  }),
  z
    .object({ type: z.literal('file'), file: z.object({ file_data: z.string(inline) }) })
    .transform(() => ({ type: 'text', text: FILE_LEFT_OUT })),
]);

const message = z.object({
  role: z.string(),
  content: textOr(part).nullish(),
  ...passed('name', 'tool_calls', 'tool_call_id', 'reasoning_content', 'reasoning_details'),
});

const tool = z.object({
  type: z.enum(['function', 'custom'], clientTool),
  ...passed('function', 'custom'),
});

const request = z.object({
  model: modelName,
  max_tokens: outputLimit,
  max_completion_tokens: outputLimit,
  n: oneAnswer,
  stream: z.boolean().nullish(),
  messages: z.array(message),
  tools: z.array(tool).nullish(),
  web_search_options: z.null(clientTool).optional(),
  audio: absent,
  ...passed('frequency_penalty', 'parallel_tool_calls', 'presence_penalty', 'prompt_cache_key'),
  ...passed('reasoning_effort', 'response_format', 'seed', 'stop', 'temperature', 'tool_choice'),
  ...passed('top_p', 'verbosity'),
});

/** A chunk of a stream, or a whole reply. */
const reply = z.object({
  choices: z.array(z.object({ finish_reason: z.string().nullish() })).catch([]),
  usage: z
    .object({
      prompt_tokens: count,
      completion_tokens: count,
      prompt_tokens_details: z
        .object({ cached_tokens: count, cache_write_tokens: count })
        .nullish(),
    })
    .nullish(),
});

export const chat: ModelApi = {
  provider: 'openai',
  path: /^\/v1\/chat\/completions$/,

  read({ body: given, isOpenAi }) {
    const { max_tokens, max_completion_tokens, ...body } = request.parse(given);

    return {
      model: `openai-chat:${body.model}`,
      path: '/chat/completions',
      body: { ...body, ...(body.stream && { stream_options: { include_usage: true } }) },
      isStreamed: body.stream === true,
      maxTokens: max_completion_tokens ?? max_tokens ?? null,
      // Other servers know only the older name.
      limit: (most) => ({ [isOpenAi ? 'max_completion_tokens' : 'max_tokens']: most }),
    };
  },

  tally: () => ({
    usage: NO_USAGE,
    hasStopped: false,
    take(event) {
      const { choices = [], usage } = reply.safeParse(event).data ?? {};
      this.hasStopped ||= choices.some(({ finish_reason }) => finish_reason);
      if (!usage) return;

      const { prompt_tokens, completion_tokens, prompt_tokens_details: cache } = usage;
      const { cached_tokens, cache_write_tokens } = cache ?? {};
      this.usage = usageOf(prompt_tokens, completion_tokens, cached_tokens, cache_write_tokens);
    },
  }),
};
