import { randomBytes } from 'node:crypto';
import type {
  Api,
  AssistantMessage,
  Context,
  Message,
  Model,
  ToolCall,
} from '@earendil-works/pi-ai';
import { parseArguments } from '../../call-arguments.ts';
import type { ReplyPart, ReplyTurn, UserTurn } from '../../conversation.ts';
import type { ModelRequest } from '../../model.ts';

/** Between the neutral conversation and pi-ai's messages. */

type Content = AssistantMessage['content'][number];

/** The model that wrote a part, and the fields of pi-ai's block that the part has no place for. */
type Native = { model: string } & Record<string, unknown>;

/** Calls by their stored id, under the id and name that they go back with. */
type Calls = Map<string, Pick<ToolCall, 'id' | 'name'>>;

/** `argumentTexts` holds what the model wrote for each call, by its place in the content. */
export function partsOf(
  { content, model }: AssistantMessage,
  argumentTexts: Map<number, string>,
): ReplyPart[] {
  const ids = new Set(['']);

  return content.map((block, index) => {
    if (block.type === 'text') {
      const { type, text, ...state } = block;
      return { type, text, native: { ...state, model } };
    }
    if (block.type === 'thinking') {
      const { type: _, thinking: text, ...state } = block;
      return { type: 'thought', text, native: { ...state, model } };
    }

    // Servers leave ids out, repeat them, and use characters that other APIs refuse.
    const { id, name, arguments: parsed, thoughtSignature, namespace } = block;
    const own = ids.has(id) ? undefined : id;
    ids.add(id);

    return {
      type: 'call',
      id: `call_${randomBytes(12).toString('hex')}`,
      name: name || 'unnamed',
      input: parseArguments(argumentTexts.get(index) || JSON.stringify(parsed)),
      native: { id: own, thoughtSignature, namespace, model },
    };
  });
}

/** A model gets its own state back. Of another's reply it gets the text and the calls. */
function replyMessage(turn: ReplyTurn, model: Model<Api>, calls: Calls): AssistantMessage {
  const stateOf = (part: ReplyPart) => {
    const { model: author, ...state } = (part.native ?? {}) as Native;
    return turn.provider === model.provider && author === model.id ? state : undefined;
  };

  const content = turn.parts.flatMap((part): Content | [] => {
    const state = stateOf(part);
    if (part.type === 'thought') {
      return state ? { type: 'thinking', thinking: part.text, ...state } : [];
    }
    if (part.type === 'text') return { type: 'text', text: part.text, ...state };

    const { id, name, input } = part;
    const call = { type: 'toolCall', id, name, arguments: input, ...state } as ToolCall;
    calls.set(id, call);
    return call;
  });

  const none = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
  return {
    role: 'assistant',
    content,
    api: model.api,
    provider: model.provider,
    model: model.id,
    usage: { ...none, totalTokens: 0, cost: { ...none, total: 0 } },
    stopReason: 'stop',
    timestamp: 0,
  };
}

function userMessages({ parts }: UserTurn, calls: Calls): Message[] {
  const results = parts
    .filter((part) => part.type === 'result')
    .map(({ call, text, isError, images = [] }): Message => {
      const { id = call, name = '' } = calls.get(call) ?? {};
      const pictures = images.map(
        ({ mediaType: mimeType, data }) => ({ type: 'image', mimeType, data }) as const,
      );
      const content = [{ type: 'text', text } as const, ...pictures];
      return { role: 'toolResult', toolCallId: id, toolName: name, content, isError, timestamp: 0 };
    });

  // One message of plain text, since the chat templates of local models take no other form.
  const content = parts.flatMap((part) => (part.type === 'text' ? part.text : [])).join('\n\n');
  return content ? [...results, { role: 'user', content, timestamp: 0 }] : results;
}

export function contextOf({ conversation, postscript }: ModelRequest, model: Model<Api>): Context {
  const { system, tools, finished, open } = conversation;
  const last = postscript ? [{ type: 'text', text: postscript } as const] : [];
  const calls: Calls = new Map();

  return {
    systemPrompt: system,
    tools: tools.map(({ name, description, inputSchema: parameters }) => ({
      name,
      description,
      parameters,
    })),
    messages: [...finished, { ...open, parts: [...open.parts, ...last] }].flatMap((turn) =>
      turn.role === 'user' ? userMessages(turn, calls) : replyMessage(turn, model, calls),
    ),
  };
}

interface GeminiRequest {
  contents: { parts: { functionCall?: unknown; thoughtSignature?: string }[] }[];
}

/** Gemini refuses a call without a signature. Google gives this one for calls that it did not make. */
export function signForeignCalls(request: unknown): undefined {
  for (const { parts } of (request as GeminiRequest).contents) {
    const first = parts.find((part) => part.functionCall);
    if (first) first.thoughtSignature ??= 'skip_thought_signature_validator';
  }
}
