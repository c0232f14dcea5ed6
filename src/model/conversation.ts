import type { ContentBlockParam, ToolResultBlockParam } from '@anthropic-ai/sdk/resources/messages';
import type { Block, Entry } from '../../machines/shared/transcript.ts';
import { wellFormedJson } from './json.ts';
import { type Message, MessageLog } from './message-log.ts';

// Thinking signatures cover these three texts, so rewording one invalidates stored runs.
const FILLER = 'Continue.';
const NO_OUTPUT = '(no output)';
const NO_RESULT = 'This call has no result. Its outcome is unknown.';

const CACHED = { cache_control: { type: 'ephemeral' } } as const;

interface Call {
  input: unknown;
  result?: ToolResultBlockParam;
}

/**
 * Folds an agent's entries into API messages. The same entries always give the same bytes, and
 * whatever they are, the messages are ones that the API accepts.
 */
export class Conversation {
  /** The `tools` and `system` fields as JSON. Equal for conversations that share a cache entry. */
  readonly prefix: string;
  /** The first text that the agent was told. It outlasts every restart. */
  opening: string | undefined;

  readonly #prefixBytes: Buffer;
  #finished = new MessageLog();
  /** The last reply's calls, in its order. With `#texts`, they make the open user message. */
  #calls = new Map<string, Call>();
  #texts: string[] = [];

  constructor(profile: Profile) {
    this.prefix = prefixOf(profile);
    this.#prefixBytes = Buffer.from(this.prefix);
  }

  add(entry: Entry): void {
    switch (entry.kind) {
      case 'reply':
        this.#addReply(entry.content);
        break;
      case 'result':
        this.#addResult(entry);
        break;
      case 'restart':
        this.#finished = new MessageLog();
        this.#calls = new Map();
        this.#texts = [entry.text];
        break;
      default:
        this.opening ??= entry.text;
        this.#texts.push(entry.text);
    }
  }

  /** The input of a call in the last reply. */
  toolInput(callId: string): unknown {
    return this.#calls.get(callId)?.input;
  }

  /** The user content since the last reply, as plain text. */
  unanswered(): string {
    const results = [...this.#calls.values()].flatMap((call) => call.result ?? []);
    return readable([...results, ...textBlocks(this.#texts)]);
  }

  /** The last `limit` characters at most of the conversation, as plain text without thinking. */
  asText(limit: number): string {
    const open = this.unanswered();
    let text = open && `[user]\n${open}`;

    for (const { role, content } of this.#finished.newestFirst()) {
      if (text.length >= limit) break;
      text = `[${role}]\n${readable(content)}${text && `\n\n${text}`}`;
    }

    return text.slice(Math.max(0, text.length - limit)).toWellFormed();
  }

  /** The size of the prompt as it would be sent now. */
  get bytes(): number {
    return this.fields().reduce((sum, piece) => sum + piece.length, 0);
  }

  /** The `tools`, `system` and `messages` fields of a request, as pieces of JSON. */
  fields(postscript = ''): Buffer[] {
    const blocks = this.#openBlocks();

    // The cache looks only 20 blocks back from a marker. Marking the first block as well finds the
    // previous request's entry however much mail came since.
    const marked = blocks.map((block, index) =>
      index === 0 || index === blocks.length - 1 ? { ...block, ...CACHED } : block,
    );
    const open = { role: 'user', content: [...marked, ...textBlocks([postscript])] };

    return [this.#prefixBytes, this.#finished.bytes, Buffer.from(`${wellFormedJson(open)}]`)];
  }

  #addReply(blocks: Block[]): void {
    const content = (blocks as ContentBlockParam[]).filter(
      (block) => block.type !== 'text' || block.text.trim(),
    );
    if (content.length === 0) return;

    this.#finished.append({ role: 'user', content: this.#openBlocks() });
    this.#finished.append({ role: 'assistant', content });

    this.#texts = [];
    this.#calls = new Map();
    for (const block of content) {
      if (block.type === 'tool_use') this.#calls.set(block.id, { input: block.input });
    }
  }

  #addResult({ call: id, text, isError }: Entry & { kind: 'result' }): void {
    const call = this.#calls.get(id);

    // The API refuses a result that answers no open call, but its content may still matter.
    if (!call || call.result) this.#texts.push(`Result of the earlier call ${id}:\n${text}`);
    else call.result = resultBlock(id, text, isError);
  }

  #openBlocks(): Message['content'] {
    const results = [...this.#calls].map(
      ([id, call]) => call.result ?? resultBlock(id, NO_RESULT, true),
    );
    const blocks = [...results, ...textBlocks(this.#texts)];
    return blocks.length > 0 ? blocks : textBlocks([FILLER]);
  }
}

/** Ends with the opening of `messages`. The marker sits on the last block that agents share. */
function prefixOf(profile: Profile): string {
  const system = textBlocks([profile.system]).map((block) => ({ ...block, ...CACHED }));
  const tools = profile.tools.map((tool, index, all) =>
    system.length === 0 && index === all.length - 1 ? { ...tool, ...CACHED } : tool,
  );

  const fields = {
    ...(tools.length > 0 && { tools }),
    ...(system.length > 0 && { system }),
    messages: [],
  };
  return wellFormedJson(fields).slice('{'.length, -']}'.length);
}

function textBlocks(texts: string[]): ContentBlockParam[] {
  return texts.filter((text) => text.trim()).map((text) => ({ type: 'text', text }));
}

function resultBlock(id: string, text: string, isError: boolean): ToolResultBlockParam {
  return {
    type: 'tool_result',
    tool_use_id: id,
    content: text.trim() ? text : NO_OUTPUT,
    ...(isError && { is_error: true }),
  };
}

function readable(blocks: ContentBlockParam[]): string {
  const paragraphs = blocks.flatMap((block) => {
    switch (block.type) {
      case 'text':
        return block.text;
      case 'tool_use':
        return `[call ${block.name}] ${JSON.stringify(block.input)}`;
      case 'tool_result':
        return `[${block.is_error ? 'error' : 'result'}] ${block.content}`;
      default:
        return [];
    }
  });
  return paragraphs.join('\n\n').toWellFormed();
}

/** The frozen start of every request that one kind of agent makes. */
export interface Profile {
  system: string;
  tools: { name: string; description: string; input_schema: Record<string, unknown> }[];
}
