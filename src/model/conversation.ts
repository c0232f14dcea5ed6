import type { Block, Image } from '../../machines/shared/transcript.ts';

export interface ToolDefinition {
  name: string;
  description: string;
  /** A JSON Schema whose root is an object. */
  inputSchema: Record<string, unknown>;
}

export interface TextPart {
  type: 'text';
  text: string;
}

/** What the model shows of its reasoning, which may be nothing. */
export interface ThoughtPart {
  type: 'thought';
  text: string;
}

export interface CallPart {
  type: 'call';
  id: string;
  name: string;
  /** For arguments that came as text, what `parseArguments` makes of them, malformed or not. */
  input: Record<string, unknown>;
}

export interface ResultPart {
  type: 'result';
  /** The id of the call that it answers. */
  call: string;
  text: string;
  isError: boolean;
  /** Only for a model that can see. */
  images?: Image[];
}

export type ReplyPart = (TextPart | ThoughtPart | CallPart) & {
  /** Any JSON that the provider needs back, such as signed reasoning. Nobody else reads it. */
  native?: unknown;
};

export type UserPart = ResultPart | TextPart;

/** Never empty or blank. It opens with one result for each call before it, in their order. */
export interface UserTurn {
  role: 'user';
  parts: readonly UserPart[];
}

export interface ReplyTurn {
  role: 'assistant';
  /** Whose `native` state the parts hold. Absent for the Messages API. */
  provider?: string;
  parts: readonly ReplyPart[];
  /** The reply as it is stored. */
  blocks: readonly Block[];
}

export type Turn = UserTurn | ReplyTurn;

/** Keeps finished turns in some form, such as a provider's wire format, and can give them back. */
export interface TurnLog {
  append(turn: Turn): void;
  read(): readonly Turn[];
}

/** What a model is asked to continue, in no provider's format. */
export interface Conversation {
  readonly system: string;
  readonly tools: readonly ToolDefinition[];
  /** Equal for conversations with the same system prompt and tools, which can share a cache. */
  readonly prefix: string;
  /** User turns and replies, in pairs. */
  readonly finished: readonly Turn[];
  /** The turn that awaits a reply. */
  readonly open: UserTurn;
  /**
   * Moves the finished turns into a log of this class, unless they are in one. Later turns go
   * there too, so each is encoded once and held once.
   */
  keptIn<Log extends TurnLog>(kind: new () => Log): Log;

  /** The first text that the agent was told. It outlasts every restart. */
  readonly opening: string | undefined;
  /** About how large the prompt is. */
  readonly bytes: number;
  /** The input of a call in the last reply. */
  toolInput(callId: string): unknown;
  /** The user content since the last reply, as plain text. */
  unanswered(): string;
  /** The last `limit` characters at most of the conversation, as plain text without thoughts. */
  asText(limit: number): string;
  /** For a model that carries Messages API requests itself: their fields, as pieces of JSON. */
  fields(postscript?: string): Buffer[];
}
