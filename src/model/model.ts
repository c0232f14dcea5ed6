import type { Bill, Fault } from '../../machines/shared/model.ts';
import type { Block } from '../../machines/shared/transcript.ts';
import type { Conversation } from './conversation.ts';

export interface ModelRequest {
  model: string;
  maxTokens: number;
  conversation: Conversation;
  /** Sent after the conversation's last user content, for this request alone. */
  postscript?: string;
  /** Receives the reply's text as it streams. */
  onText?: (delta: string) => void;
}

export type ModelOutcome = Bill &
  (
    | {
        /** Safe to store and send back. Empty when the model said and called nothing. */
        content: Block[];
        /** True when the model paused its turn and expects to be called again. */
        continues: boolean;
      }
    | { fault: Fault }
  );

/** The port to a language model. `call` makes one attempt and never rejects. */
export interface Model {
  call(request: ModelRequest, signal: AbortSignal): Promise<ModelOutcome>;
  close(): void;
}
