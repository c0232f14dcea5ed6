import * as z from 'zod';
import { NO_USAGE, US_ONLY_PREMIUM } from '../../../../machines/shared/model.ts';
import { modelId, providerOf } from '../../../../machines/shared/model-ids.ts';
import { StreamedReply } from '../../providers/messages-api/streamed-reply.ts';
import {
  absent,
  clientTool,
  FILE_LEFT_OUT,
  inline,
  type ModelApi,
  modelName,
  outputLimit,
  passed,
  picture,
  type Tally,
  textOr,
  thinkingWithin,
} from './api.ts';

const LEAST_THINKING = 1_024;

/** Betas that change the price or the model, or that belong to another kind of key. */
const DEARER_BETA = /context-1m|fast-mode|fallback|oauth/i;

/** Without `ttl`, since a longer life costs more. */
const cached = { cache_control: z.object({ type: z.string() }).nullish() };

const text = z.object({ type: z.literal('text'), text: z.string(), ...cached });
const base64 = z.object({ type: z.literal('base64', inline), media_type: z.string() });
const media = [
  text,
  z.object({ type: z.literal('image'), source: base64.extend({ data: picture }), ...cached }),
  z
    .object({
      type: z.literal('document'),
      source: z.object({ type: z.enum(['base64', 'text'], inline), data: z.string() }),
    })
    .transform(({ source }) => ({
      type: 'text',
      text: source.type === 'text' ? source.data : FILE_LEFT_OUT,
    })),
] as const;

const block = z.discriminatedUnion('type', [
  ...media,
  z.object({ type: z.literal('thinking'), ...passed('thinking', 'signature') }),
  z.object({ type: z.literal('redacted_thinking'), ...passed('data') }),
  z.object({ type: z.literal('tool_use'), ...passed('id', 'name', 'input'), ...cached }),
  z.object({
    type: z.literal('tool_result'),
    content: textOr(z.discriminatedUnion('type', media)).optional(),
    ...passed('tool_use_id', 'is_error'),
    ...cached,
  }),
]);

const tool = z.object({
  type: z.literal('custom', clientTool).nullish(),
  ...passed('name', 'description', 'input_schema', 'strict', 'eager_input_streaming'),
  ...cached,
});

const request = z.object({
  // Otherwise it would be priced as another model than the one that answers.
  model: modelName.refine(
    (name) => providerOf(name) === 'anthropic' && modelId(name) === name,
    'give the whole id of a model at this provider',
  ),
  max_tokens: outputLimit,
  stream: z.boolean().optional(),
  system: textOr(text).optional(),
  messages: z.array(z.object({ role: z.string(), content: textOr(block) })),
  tools: z.array(tool).optional(),
  thinking: z
    .object({ budget_tokens: z.number().optional(), ...passed('type', 'display') })
    .optional(),
  output_config: z.object(passed('effort', 'format')).optional(),
  inference_geo: z.enum(['global', 'us']).nullish(),
  mcp_servers: z.array(z.never(clientTool)).optional(),
  container: absent,
  thread: absent,
  ...passed('metadata', 'stop_sequences', 'temperature', 'tool_choice', 'top_k', 'top_p'),
  ...cached,
});

const whole = z.object({ type: z.literal('message'), usage: z.unknown() });
const counting = z.object({ type: z.enum(['message_start', 'message_delta']) });

function tally(): Tally {
  const reply = new StreamedReply();

  return {
    usage: NO_USAGE,
    hasStopped: false,
    take(event) {
      const message = whole.safeParse(event).data;
      if (message) reply.take({ type: 'message_start', message });
      else if (counting.safeParse(event).success) reply.take(event);

      this.usage = reply.usage;
      this.premium = reply.premium;
      this.hasStopped = Boolean(message ?? reply.stopReason);
    },
  };
}

export const messages: ModelApi = {
  provider: 'anthropic',
  path: /^\/v1\/messages$/,
  tally,

  read({ body: given, header }) {
    const body = request.parse(given);
    const { model, thinking } = body;
    const version = header('anthropic-version');
    const betas = header('anthropic-beta')
      ?.split(',')
      .filter((beta) => !DEARER_BETA.test(beta))
      .join();

    return {
      model,
      path: '/v1/messages',
      headers: {
        ...(version && { 'anthropic-version': version }),
        ...(betas && { 'anthropic-beta': betas }),
      },
      body,
      isStreamed: body.stream === true,
      maxTokens: body.max_tokens ?? null,
      ...(body.inference_geo === 'us' && { premium: US_ONLY_PREMIUM }),

      limit(max_tokens) {
        if (thinking?.budget_tokens === undefined) return { max_tokens };

        const budget_tokens = thinkingWithin(max_tokens, thinking.budget_tokens);
        const fits = budget_tokens >= LEAST_THINKING;
        return { max_tokens, thinking: fits ? { ...thinking, budget_tokens } : undefined };
      },
    };
  },
};
