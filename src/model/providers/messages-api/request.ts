import type { ContentBlockParam } from '@anthropic-ai/sdk/resources/messages';
import type { CacheLifetime } from '../../../../machines/shared/model.ts';
import type { Conversation } from '../../conversation.ts';
import type { ModelRequest } from '../../model.ts';
import { blocksOf, isSendable } from './blocks.ts';
import { wellFormedJson } from './json.ts';
import { MessageLog } from './message-log.ts';

/** All markers of a request are alike, since a longer one may not follow a shorter. */
const MARKERS = {
  '5m': { cache_control: { type: 'ephemeral' } },
  '1h': { cache_control: { type: 'ephemeral', ttl: '1h' } },
} as const;

/** Agents of one kind share their `tools`, and so these bytes. */
const prefixes = {
  '5m': new WeakMap<Conversation['tools'], Buffer>(),
  '1h': new WeakMap<Conversation['tools'], Buffer>(),
};

/** A whole request, as pieces of JSON. */
export function requestBody(request: ModelRequest): Buffer[] {
  const { model, maxTokens, effort, showsThinking, conversation, postscript } = request;
  const head = JSON.stringify({
    model,
    max_tokens: maxTokens,
    stream: true,
    ...(showsThinking && { thinking: { type: 'adaptive', display: 'summarized' } }),
    ...(effort && { output_config: { effort } }),
  });

  const opening = Buffer.from(`${head.slice(0, -'}'.length)},`);
  const fields = requestFields(conversation, postscript, request.cacheLifetime);
  return [opening, ...fields, Buffer.from('}')];
}

/**
 * The `tools`, `system` and `messages` fields of a request, as pieces of JSON. Only the open turn
 * is serialised for each request, and the same conversation always gives the same bytes.
 */
export function requestFields(
  conversation: Conversation,
  postscript = '',
  lifetime: CacheLifetime = '5m',
): Buffer[] {
  const blocks = blocksOf(conversation.open);

  // The cache looks only 20 blocks back from a marker. Marking the first block as well finds the
  // previous request's entry however much mail came since.
  const marked = blocks.map((block, index) =>
    index === 0 || index === blocks.length - 1 ? { ...block, ...MARKERS[lifetime] } : block,
  );
  const open = { role: 'user', content: [...marked, ...textBlocks(postscript)] };

  return [
    prefixBytes(conversation, lifetime),
    conversation.keptIn(MessageLog).bytes,
    Buffer.from(`${wellFormedJson(open)}]`),
  ];
}

function prefixBytes(conversation: Conversation, lifetime: CacheLifetime): Buffer {
  const known = prefixes[lifetime].get(conversation.tools);
  if (known) return known;

  const bytes = Buffer.from(prefixJson(conversation, lifetime));
  prefixes[lifetime].set(conversation.tools, bytes);
  return bytes;
}

/** Ends with the opening of `messages`. The marker sits on the last block that agents share. */
function prefixJson(conversation: Conversation, lifetime: CacheLifetime): string {
  const marker = MARKERS[lifetime];
  const system = textBlocks(conversation.system).map((block) => ({ ...block, ...marker }));
  const tools = conversation.tools.map(({ name, description, inputSchema }, index, all) => ({
    name,
    description,
    input_schema: inputSchema,
    ...(system.length === 0 && index === all.length - 1 && marker),
  }));

  const fields = {
    ...(tools.length > 0 && { tools }),
    ...(system.length > 0 && { system }),
    messages: [],
  };
  return wellFormedJson(fields).slice('{'.length, -']}'.length);
}

function textBlocks(text: string): ContentBlockParam[] {
  return [{ type: 'text', text } as const].filter(isSendable);
}
