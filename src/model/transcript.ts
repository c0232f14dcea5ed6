import { inert } from '../../machines/shared/envelope.ts';
import { clip } from '../../machines/shared/text.ts';
import type { Block, Entry } from '../../machines/shared/transcript.ts';
import type {
  Conversation,
  ReplyPart,
  ResultPart,
  TextPart,
  ToolDefinition,
  Turn,
  TurnLog,
  UserPart,
  UserTurn,
} from './conversation.ts';
import { type Profile, readProfile } from './profile.ts';
import { requestFields } from './providers/messages-api/request.ts';
import { callsOf, readReply } from './reply.ts';

// Signed reasoning covers these texts, so rewording one invalidates stored runs.
const FILLER = 'Continue.';
const NO_OUTPUT = '(no output)';
const NO_RESULT = 'This call has no result. Its outcome is unknown.';
const EARLIER_RESULT = 'Result of a call in your last response:';

/** Its task is over, and the verdict on that is far shorter. */
const EARLIER_RESULT_CHARACTERS = 4_000;

interface Call {
  input: unknown;
  result?: ResultPart;
}

class PlainLog implements TurnLog {
  readonly #turns: Turn[] = [];

  append(turn: Turn): void {
    this.#turns.push(turn);
  }

  read(): readonly Turn[] {
    return this.#turns;
  }
}

/**
 * Folds an agent's entries into its conversation. The same entries always give the same turns,
 * and whatever they are, the turns alternate and every call has its result.
 */
export class Transcript implements Conversation {
  readonly system: string;
  readonly tools: readonly ToolDefinition[];
  readonly prefix: string;
  opening: string | undefined;

  #finished: TurnLog = new PlainLog();
  /** The last reply's calls, in its order. With `#texts`, they make the open turn. */
  #calls = new Map<string, Call>();
  #texts: string[] = [];

  constructor(profile: Profile) {
    ({ system: this.system, tools: this.tools, prefix: this.prefix } = readProfile(profile));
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
        this.#texts = [entry.text, ...(entry.keepsUnanswered ? this.#unansweredTexts() : [])];
        this.#finished = new PlainLog();
        this.#calls = new Map();
        break;
      default:
        this.opening ??= entry.text;
        this.#texts.push(entry.text);
    }
  }

  get finished(): readonly Turn[] {
    return this.#finished.read();
  }

  get open(): UserTurn {
    const results = [...this.#calls].map(
      ([id, call]) => call.result ?? resultPart(id, NO_RESULT, true),
    );
    const parts = [...results, ...textParts(this.#texts)];
    return { role: 'user', parts: parts.length > 0 ? parts : textParts([FILLER]) };
  }

  keptIn<Log extends TurnLog>(kind: new () => Log): Log {
    if (this.#finished instanceof kind) return this.#finished;

    const log = new kind();
    for (const turn of this.finished) log.append(turn);
    this.#finished = log;
    return log;
  }

  get bytes(): number {
    return [...this.finished, this.open]
      .map((turn) => JSON.stringify(turn.role === 'user' ? turn.parts : turn.blocks))
      .reduce((sum, json) => sum + Buffer.byteLength(json), Buffer.byteLength(this.prefix));
  }

  toolInput(callId: string): unknown {
    // A tool may change what it is given, and the call must go back to the model as it came.
    const call = this.#calls.get(callId);
    return call && JSON.parse(JSON.stringify(call.input));
  }

  unanswered(): string {
    const results = [...this.#calls.values()].flatMap((call) => call.result ?? []);
    return readable([...results, ...textParts(this.#texts)]);
  }

  asText(limit: number): string {
    const open = this.unanswered();
    let text = open && `[user]\n${open}`;

    for (const { role, parts } of this.finished.toReversed()) {
      if (text.length >= limit) break;
      text = `[${role}]\n${readable(parts)}${text && `\n\n${text}`}`;
    }

    return text.slice(Math.max(0, text.length - limit)).toWellFormed();
  }

  fields(postscript?: string): Buffer[] {
    return requestFields(this, postscript);
  }

  /** A result cannot be sent as one without its call. As text, it must not pass for mail. */
  #unansweredTexts(): string[] {
    const results = [...this.#calls.values()].flatMap(({ result }) =>
      result
        ? `${EARLIER_RESULT}\n${inert(clip(readable([result]), EARLIER_RESULT_CHARACTERS))}`
        : [],
    );
    return [...results, ...this.#texts];
  }

  #addReply(blocks: Block[]): void {
    const reply = readReply(blocks);
    if (reply.blocks.length === 0) return;

    this.#finished.append(this.open);
    this.#finished.append(reply);
    this.#texts = [];
    this.#calls = new Map(callsOf(reply).map(({ id, input }) => [id, { input }]));
  }

  #addResult({ call: id, text, isError, images }: Entry & { kind: 'result' }): void {
    const call = this.#calls.get(id);

    // Providers refuse a result that answers no open call, but its content may still matter.
    if (!call || call.result) this.#texts.push(`Result of the earlier call ${id}:\n${text}`);
    else call.result = { ...resultPart(id, text, isError), ...(images && { images }) };
  }
}

function textParts(texts: string[]): TextPart[] {
  return texts.filter((text) => text.trim()).map((text) => ({ type: 'text', text }));
}

function resultPart(call: string, text: string, isError: boolean): ResultPart {
  return { type: 'result', call, text: text.trim() ? text : NO_OUTPUT, isError };
}

function readable(parts: readonly (UserPart | ReplyPart)[]): string {
  const paragraphs = parts.flatMap((part) => {
    switch (part.type) {
      case 'text':
        return part.text;
      case 'call':
        return `[call ${part.name}] ${JSON.stringify(part.input)}`;
      case 'result':
        return `[${part.isError ? 'error' : 'result'}] ${part.text}`;
      default:
        return [];
    }
  });
  return paragraphs.join('\n\n').toWellFormed();
}
