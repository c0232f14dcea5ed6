import * as z from 'zod';
import { NO_USAGE, type Usage } from '../../../../machines/shared/model.ts';
import type { Block } from '../../../../machines/shared/transcript.ts';

const tokens = z.number().nonnegative().nullish();
const usageSchema = z
  .object({
    input_tokens: tokens,
    cache_creation_input_tokens: tokens,
    cache_read_input_tokens: tokens,
    output_tokens: tokens,
  })
  .nullish();

const typed = z.object({ type: z.string() });
const blockStart = z.object({ index: z.number(), content_block: typed.loose() });
const blockDelta = z.object({
  index: z.number(),
  delta: z.object({
    text: z.string().optional(),
    thinking: z.string().optional(),
    signature: z.string().optional(),
    partial_json: z.string().optional(),
  }),
});
const blockStop = z.object({ index: z.number() });
const messageStart = z.object({ message: z.object({ usage: usageSchema }) });
const messageDelta = z.object({
  delta: z.object({
    stop_reason: z.string().nullish(),
    stop_details: z.object({ category: z.string().nullish() }).nullish(),
  }),
  usage: usageSchema,
});
const toolCall = z.object({
  id: z.string().min(1),
  name: z.string().min(1),
  input: z.record(z.string(), z.unknown()),
});

interface PartialBlock {
  block: Block & Record<string, unknown>;
  json: string;
  isWhole: boolean;
}

/** Puts a streamed reply together. Its methods throw on a stream that makes no sense. */
export class StreamedReply {
  usage: Usage = NO_USAGE;
  hasBegun = false;
  /** True once `message_stop` has come. The SDK ends a cut stream without a word. */
  hasEnded = false;
  stopReason: string | undefined;
  refusalCategory: string | undefined;

  readonly #blocks = new Map<number, PartialBlock>();
  readonly #onText: ((delta: string) => void) | undefined;

  constructor(onText?: (delta: string) => void) {
    this.#onText = onText;
  }

  /** Takes one event. Kinds of event that the API adds later are skipped. */
  take(event: unknown): void {
    switch (typed.parse(event).type) {
      case 'message_start':
        this.hasBegun = true;
        this.#count(messageStart.parse(event).message.usage);
        break;
      case 'content_block_start': {
        const { index, content_block } = blockStart.parse(event);
        // A stored block with this field would be read as another provider's.
        const { provider: _, ...block } = content_block;
        this.#blocks.set(index, { block, json: '', isWhole: false });
        break;
      }
      case 'content_block_delta':
        this.#extend(blockDelta.parse(event));
        break;
      case 'content_block_stop':
        this.#started(blockStop.parse(event).index).isWhole = true;
        break;
      case 'message_delta': {
        const { delta, usage } = messageDelta.parse(event);
        this.stopReason = delta.stop_reason ?? this.stopReason;
        this.refusalCategory = delta.stop_details?.category ?? undefined;
        this.#count(usage);
        break;
      }
      case 'message_stop':
        this.hasEnded = true;
    }
  }

  /** The blocks to store and send back. Thinking alone is no content. */
  content(): Block[] {
    const blocks = [...this.#blocks.values()]
      .map(finish)
      .filter((block) => block.type !== 'text' || String(block.text ?? '').trim());

    const ids = blocks.filter((block) => block.type === 'tool_use').map((block) => block.id);
    if (new Set(ids).size < ids.length) throw new Error('two tool calls have the same id');

    const isThought = ({ type }: Block) => type === 'thinking' || type === 'redacted_thinking';
    return blocks.every(isThought) ? [] : blocks;
  }

  #extend({ index, delta }: z.infer<typeof blockDelta>): void {
    const partial = this.#started(index);
    const { block } = partial;

    if (delta.partial_json) partial.json += delta.partial_json;
    if (delta.signature) block.signature = delta.signature;
    if (delta.thinking) block.thinking = (block.thinking ?? '') + delta.thinking;
    if (delta.text) {
      block.text = (block.text ?? '') + delta.text;
      this.#onText?.(delta.text);
    }
  }

  #started(index: number): PartialBlock {
    const partial = this.#blocks.get(index);
    if (!partial) throw new Error(`block ${index} never started`);
    return partial;
  }

  /** Counts are cumulative, and an event may leave any of them out. */
  #count(reported: z.infer<typeof usageSchema>): void {
    this.usage = {
      input: reported?.input_tokens ?? this.usage.input,
      cacheWrite: reported?.cache_creation_input_tokens ?? this.usage.cacheWrite,
      cacheRead: reported?.cache_read_input_tokens ?? this.usage.cacheRead,
      output: reported?.output_tokens ?? this.usage.output,
    };
  }
}

function finish({ block, json, isWhole }: PartialBlock): PartialBlock['block'] {
  if (!isWhole) throw new Error(`a ${block.type} block never ended`);

  const whole = json ? { ...block, input: JSON.parse(json) } : block;
  if (block.type === 'tool_use' && !toolCall.safeParse(whole).success) {
    throw new Error('a tool call lacks an id, a name or an object as input');
  }
  return whole;
}
