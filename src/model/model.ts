import type { Bill, CacheLifetime, Effort, Fault } from '../../machines/shared/model.ts';
import type { Block } from '../../machines/shared/transcript.ts';
import type { Conversation, ReplyPart } from './conversation.ts';

export interface ModelRequest {
  model: string;
  maxTokens: number;
  conversation: Conversation;
  /** Sent after the conversation's open turn, for this request alone. */
  postscript?: string;
  /** Absent for the model's own default. */
  effort?: Effort;
  /** Asks for a summary of the model's thinking. */
  showsThinking?: boolean;
  /** How long the prompt should stay cached, where that can be chosen. Five minutes if absent. */
  cacheLifetime?: CacheLifetime;
  /** Receives the reply's text as it streams. */
  onText?: (delta: string) => void;
  /** Receives what the model shows of its thinking as it streams. */
  onThought?: (delta: string) => void;
}

export type Reply = {
  /** True when the model paused its turn and expects to be called again. */
  continues: boolean;
} & (
  | {
      /** Stored with the parts, so that a model can tell its own `native` state from another's. */
      provider: string;
      parts: ReplyPart[];
    }
  | {
      /** Blocks of the Messages API, stored as they are. Empty when nothing was said or called. */
      content: Block[];
    }
);

export type ModelResponse = Bill & (Reply | { fault: Fault });

/** The port to a language model. `call` makes one attempt and never rejects. */
export interface Model {
  call(request: ModelRequest, signal: AbortSignal): Promise<ModelResponse>;
  close(): void;
}
