import { randomUUID } from 'node:crypto';
import * as z from 'zod';
import { NO_USAGE, US_ONLY_PREMIUM, type Usage } from '../../../../machines/shared/model.ts';
import type { Block } from '../../../../machines/shared/transcript.ts';
import type { Phase } from '../../attempt.ts';
import { parseArguments } from '../../call-arguments.ts';
import type { ModelRequest } from '../../model.ts';

const tokens = z.number().nonnegative().nullish();
const usageSchema = z
  .object({
    input_tokens: tokens,
    cache_creation_input_tokens: tokens,
    cache_creation: z.object({ ephemeral_1h_input_tokens: tokens }).nullish(),
    cache_read_input_tokens: tokens,
    output_tokens: tokens,
    inference_geo: z.unknown().optional(),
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

interface PartialBlock {
  block: Block & Record<string, unknown>;
  json: string;
}

type Asked = Pick<ModelRequest, 'onText' | 'onThought' | 'cacheLifetime'>;

/** Puts a streamed reply together. Its methods throw on a stream that makes no sense. */
export class StreamedReply {
  usage: Usage = NO_USAGE;
  premium: number | undefined;
  hasBegun = false;
  stopReason: string | undefined;
  refusalCategory: string | undefined;

  readonly #blocks = new Map<number, PartialBlock>();
  readonly #open = new Set<number>();
  readonly #asked: Asked;
  #hasEnded = false;
  #isThinking = false;

  constructor(asked: Asked = {}) {
    this.#asked = asked;
  }

  /** The SDK ends a cut stream without a word, and some servers end a whole one the same way. */
  get isWhole(): boolean {
    return this.#hasEnded || (this.stopReason !== undefined && this.#open.size === 0);
  }

  get phase(): Phase {
    if (this.isWhole) return 'ending';
    return this.#isThinking ? 'thinking' : 'replying';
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
        this.#blocks.set(index, { block, json: '' });
        this.#open.add(index);
        this.#isThinking = isThought(block);
        break;
      }
      case 'content_block_delta':
        this.#extend(blockDelta.parse(event));
        break;
      case 'content_block_stop':
        this.#open.delete(blockStop.parse(event).index);
        this.#isThinking = false;
        break;
      case 'message_delta': {
        const { delta, usage } = messageDelta.parse(event);
        this.stopReason = delta.stop_reason ?? this.stopReason;
        this.refusalCategory = delta.stop_details?.category ?? this.refusalCategory;
        this.#count(usage);
        break;
      }
      case 'message_stop':
        this.#hasEnded = true;
    }
  }

  /** The blocks to store and send back. Thinking alone is no content. */
  content(): Block[] {
    const ids = new Set<unknown>();
    const blocks = [...this.#blocks.values()]
      .map((partial) => finish(partial, ids))
      .filter((block) => block.type !== 'text' || String(block.text ?? '').trim());

    return blocks.every(isThought) ? [] : blocks;
  }

  #extend({ index, delta }: z.infer<typeof blockDelta>): void {
    const partial = this.#started(index);
    const { block } = partial;

    if (delta.partial_json) partial.json += delta.partial_json;
    if (delta.signature) block.signature = delta.signature;
    if (delta.thinking) {
      block.thinking = (block.thinking ?? '') + delta.thinking;
      this.#asked.onThought?.(delta.thinking);
    }
    if (delta.text) {
      block.text = (block.text ?? '') + delta.text;
      this.#asked.onText?.(delta.text);
    }
  }

  #started(index: number): PartialBlock {
    const partial = this.#blocks.get(index);
    if (!partial) throw new Error(`block ${index} never started`);
    return partial;
  }

  /** Counts are cumulative, and an event may leave any of them out. */
  #count(reported: z.infer<typeof usageSchema>): void {
    if (reported?.inference_geo === 'us') this.premium = US_ONLY_PREMIUM;

    const cacheWrite1h =
      reported?.cache_creation?.ephemeral_1h_input_tokens ?? this.usage.cacheWrite1h;
    // Where the hour was asked for, a zero says that it was not given.
    const isSplit = cacheWrite1h === 0 ? this.#asked.cacheLifetime === '1h' : cacheWrite1h;

    this.usage = {
      ...(isSplit && { cacheWrite1h }),
      input: reported?.input_tokens ?? this.usage.input,
      cacheWrite: reported?.cache_creation_input_tokens ?? this.usage.cacheWrite,
      cacheRead: reported?.cache_read_input_tokens ?? this.usage.cacheRead,
      output: reported?.output_tokens ?? this.usage.output,
    };
  }
}

function isThought({ type }: Block): boolean {
  return type === 'thinking' || type === 'redacted_thinking';
}

/** Asking again would bring the same faulty call, so it is made fit to be answered with an error. */
function finish({ block, json }: PartialBlock, ids: Set<unknown>): PartialBlock['block'] {
  if (block.type !== 'tool_use') return json ? { ...block, input: parseArguments(json) } : block;

  const id = block.id && !ids.has(block.id) ? block.id : `call_${randomUUID()}`;
  ids.add(id);

  const input = parseArguments(json || JSON.stringify(block.input ?? {}));
  return { ...block, id, name: block.name || 'unnamed', input };
}
